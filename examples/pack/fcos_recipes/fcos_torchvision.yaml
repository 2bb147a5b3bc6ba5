format: 1
name: fcos_torchvision
version: "1.1.0"
summary: torchvision's FCOS for one image, from the legacy exporter.
description: >
  A pair's score is the geometric mean of its class score and its box's centreness. The input keeps its RGB
  values from 0 to 1. Boxes are x1, y1, x2, y2 in the input's pixels.
priority: 10
applies_to:
  - match: NonZero(Sqrt(Sigmoid() * Sigmoid()) > _)
    through: [Reshape, Flatten, Cast]
patterns:
  clamped(value, high): Min(Max(value, 0), high)
steps:
  - include: lib/prepare

  # ---- Heads. On each pyramid level, the scores above a threshold are ranked, and the best `top_k` go on.
  - id: level
    match: |
      logits = Concat(axis=1)
      centreness = Concat(axis=1)
      scores = Sqrt(Sigmoid(Slice(logits)) * Sigmoid(Slice(centreness)))
      passed = GatherND(scores, upstream(NonZero(scores > threshold)))
      ranked, best = TopK(passed, ReduceMin(Concat(top_k, _)))
    where: shape(centreness)[2] == 1
    read: {logits: tensor, centreness: tensor, threshold: float, top_k: int}
    through: [Reshape]
    expect: 1+

  # ---- Decode and clip. The head gives the distance from the anchor's centre to each side, in anchor sizes:
  #
  #   corners = centre - (left, top) * anchor size, centre + (right, bottom) * anchor size
  - id: decode
    for_each: {best: level.best}
    downstream_of: best
    within: 24
    match: |
      anchor = Gather(anchors, upstream(best))
      left = Gather(anchor, 0)
      top = Gather(anchor, 1)
      x = (left + Gather(anchor, 2)) * 0.5
      y = (top + Gather(anchor, 3)) * 0.5
      deltas = Concat(axis=1)
      reach = Gather(Slice(deltas)) * Concat(_ - left, _ - top, _ - left, _ - top)
      corners = Concat(x - Gather(reach, 0), y - Gather(reach, 1), x + Gather(reach, 2), y + Gather(reach, 3))
      Concat(clamped(Slice(corners, 0), right), clamped(Slice(corners, 1), bottom))
    where: is_constant(anchors)
    read: {deltas: tensor, right: float, bottom: float}
    through: [Reshape, Unsqueeze]

  # ---- NMS. One node serves all classes: each class's boxes are first shifted to a region of their own.
  - id: nms
    match: NonMaxSuppression(_ + Mul(), _, _, iou, None)
    read: {iou: float}
    through: [Reshape, Unsqueeze, Slice]
    inside: any_graph

  # ---- Outputs: the best `most` detections, with boxes scaled back to the size of the input.
  - id: rescale
    match: |
      x0, y0, _, _ = Split(Gather(_, Slice(_, 0, most)))
      boxes = Concat(x0 * across, y0 * down, _, _, axis=1)
    where: is_output(boxes)
    read: {most: int, across: float, down: float}
    through: [Squeeze, Unsqueeze]

  # ---- The replacement decodes and scores all boxes, and `detect` selects from them.
  - id: decoded
    rewrite: |
      anchors = reshape(concat(decode.anchors), [1, -1, 4])
      centre = tile((anchors[:, :, :2] + anchors[:, :, 2:]) / 2, [1, 1, 2])
      extent = anchors[:, :, 2:] - anchors[:, :, :2]
      corners = decode.deltas * concat([-extent, extent], 2) + centre
      scores = Sqrt(Sigmoid(level.logits) * Sigmoid(level.centreness))

  - use: detect
    with:
      raw_boxes: decode.deltas
      raw_scores: level.logits
      boxes: decoded.corners
      scores: decoded.scores
      score_threshold: level.threshold
      level_sizes: "[shape(anchors)[0] for anchors in decode.anchors]"
      level_top_k: level.top_k
      clip_before: [0, 0, decode.right, decode.bottom]
      iou_threshold: nms.iou
      max_detections: rescale.most
      box_scale: [rescale.across, rescale.down, rescale.across, rescale.down]
      box_order: xyxy
      box_units: pixels
  - include: generic

tests:
  - name: converts a small export
    model_file: tests/fcos.onnx.xz
    target: "7.1 || 8.5 || rtx"
    expect: {applies: true, matches: {level: 5, decode: 5}}
