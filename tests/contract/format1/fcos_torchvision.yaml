format: 1
name: fcos_torchvision
version: "1.0.0"
summary: torchvision's FCOS for one image, from the legacy exporter.
description: >
  A pair's score is the geometric mean of its class score and its box's centreness. The input keeps its RGB
  values from 0 to 1. Boxes are x1, y1, x2, y2 in the input's pixels.
priority: 10
applies_to:
  - match: NonZero(Greater(Sqrt(Mul(Sigmoid(), Sigmoid()))))
    through: [Reshape, Flatten, Cast]
steps:
  - include: lib/prepare

  - id: level
    match: |
      logits = Concat(axis=1)
      centreness = Concat(axis=1)
      scores = Sqrt(Mul(Sigmoid(Slice(logits)), Sigmoid(Slice(centreness))))
      passed = GatherND(scores, upstream(NonZero(Greater(scores, threshold))))
      ranked, best = TopK(passed, ReduceMin(Concat(top_k, _)))
    where: shape(centreness)[2] == 1
    through: [Reshape]
    expect: 1+

  - id: decode
    for_each: {best: level.best}
    downstream_of: best
    within: 24
    match: |
      anchor = Gather(anchors, upstream(best))
      left = Gather(anchor, 0)
      top = Gather(anchor, 1)
      x = Mul(Add(left, Gather(anchor, 2)), 0.5)
      y = Mul(Add(top, Gather(anchor, 3)), 0.5)
      deltas = Concat(axis=1)
      reach = Mul(Gather(Slice(deltas)), Concat(Sub(_, left), Sub(_, top), Sub(_, left), Sub(_, top)))
      corners = Concat(
        Sub(x, Gather(reach, 0)), Sub(y, Gather(reach, 1)), Add(x, Gather(reach, 2)), Add(y, Gather(reach, 3)))
      Concat(Min(Max(Slice(corners, 0), 0), right), Min(Max(Slice(corners, 1), 0), bottom))
    where: is_constant(anchors)
    through: [Reshape, Unsqueeze]

  - id: nms
    match: NonMaxSuppression(Add(_, Mul()), _, _, iou, None)
    through: [Reshape, Unsqueeze, Slice]
    inside: any_graph

  - id: rescale
    match: |
      x0, y0, _, _ = Split(Gather(_, Slice(_, 0, most)))
      boxes = Concat(Mul(x0, across), Mul(y0, down), _, _, axis=1)
    where: is_output(boxes)
    through: [Squeeze, Unsqueeze]

  - id: decoded
    rewrite: |
      anchors = reshape(concat(decode.anchors), [1, -1, 4])
      centre = tile((anchors[:, :, :2] + anchors[:, :, 2:]) / 2, [1, 1, 2])
      extent = anchors[:, :, 2:] - anchors[:, :, :2]
      corners = Add(Mul(same(decode.deltas), concat([-extent, extent], 2)), centre)
      scores = Sqrt(Mul(Sigmoid(same(level.logits)), Sigmoid(same(level.centreness))))

  - use: detect
    with:
      raw_boxes: same(decode.deltas)
      raw_scores: same(level.logits)
      boxes: decoded.corners
      scores: decoded.scores
      score_threshold: same(scalar(level.threshold))
      level_sizes: "[shape(anchors)[0] for anchors in decode.anchors]"
      level_top_k: same(scalar(level.top_k))
      clip_before: "[0, 0, same(scalar(decode.right)), same(scalar(decode.bottom))]"
      iou_threshold: scalar(nms.iou)
      max_detections: rescale.most
      box_scale: "[scalar(rescale.across), scalar(rescale.down)] * 2"
      box_order: xyxy
      box_units: pixels
  - include: generic

tests:
  - name: converts a small export
    model_file: tests/fcos.onnx.xz
    target: "7.1 || 8.5 || rtx"
    expect: {applies: true, matches: {level: 5, decode: 5}}
