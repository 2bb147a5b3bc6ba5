format: 1
name: retinanet_torchvision
version: "1.0.0"
summary: torchvision's RetinaNet, v1 and v2, from the legacy or the dynamo exporter.
description: >
  Each pyramid level puts its best box and class pairs forward; those are decoded, clipped, and suppressed class
  by class. The input keeps its RGB values from 0 to 1. Boxes are x1, y1, x2, y2 in the input's pixels.
priority: 10
applies_to:
  - match: NonMaxSuppression()
    inside: any_graph
  - match: NonZero(Greater(Sigmoid()))
    through: [Reshape, Flatten, Cast]
  - match: Exp(Clip() | Min())
steps:
  - include: lib/prepare

  - id: level
    help: Each level must rank the sigmoid of its logits alone, as RetinaNet does and FCOS does not.
    match: |
      logits = Concat(axis=1)
      scores = Sigmoid(upstream(logits, within=4))
      passed = GatherND(scores, upstream(NonZero(Greater(scores, threshold))))
      ranked, best = TopK(passed, Min(top_k, Shape() | Gather()) | ReduceMin(Concat(top_k, _)), largest=1)
    where: is_constant(top_k)
    through: [Reshape, Cast, Squeeze, Unsqueeze]
    expect: 1+

  - id: decode
    for_each: {best: level.best}
    downstream_of: best
    within: 24
    match: |
      anchor = (Gather | GatherND)(anchors, upstream(best))
      width = Sub(Gather(anchor, 2), Gather(anchor, 0))
      height = Sub(Gather(anchor, 3), Gather(anchor, 1))
      deltas = Concat(axis=1)
      delta = (Gather | GatherND)(upstream(deltas, within=4), upstream(best))
      x = Add(Mul(Div(Slice(delta, 0), wx) | Slice(delta, 0), width), Add(Gather(anchor, 0), Mul(width, 0.5)))
      y = Add(Mul(Div(Slice(delta, 1), wy) | Slice(delta, 1), height), Add(Gather(anchor, 1), Mul(height, 0.5)))
      w = Mul(0.5, Mul(Exp(Clip(Div(Slice(delta, 2), ww) | Slice(delta, 2), None, limit)), width))
      h = Mul(0.5, Mul(Exp(Clip(Div(Slice(delta, 3), wh) | Slice(delta, 3), None, limit)), height))
      corners = Concat(Sub(x, w), Sub(y, h), Add(x, w), Add(y, h))
      Concat(
        Clip(Slice(corners, 0), 0, right) | Min(Max(Slice(corners, 0), 0), right),
        Clip(Slice(corners, 1), 0, bottom) | Min(Max(Slice(corners, 1), 0), bottom))
    where: is_constant(anchors)
    through: [Reshape, Flatten, Cast, Squeeze, Unsqueeze]

  - let:
      logits: same(level.logits)
      images: shape(logits)[0]
      levels: len(level) // images

  - id: nms
    help: Boxes must be suppressed class by class, as torchvision's batched_nms does.
    match: |
      boxes = Concat(axis=0)
      shifted = Add(boxes, Mul(Concat(axis=0), Add(ReduceMax(boxes), 1)))
      NonMaxSuppression(shifted, Concat(*ranked), cap, iou, None, center_point_box=0)
    where:
      - scalar(cap) >= 2**31 - 1
      - all([scores in level.ranked for scores in ranked])
    through: [Reshape, Cast, Squeeze, Unsqueeze, Slice]
    inside: any_graph
    expect: 1+

  - id: rescale
    match: |
      kept = (Gather | GatherND)(Concat(axis=0), Slice(_, 0, most, 0))
      boxes = Concat(
        Mul(upstream(kept, within=2), across) | upstream(kept, within=3),
        Mul(upstream(kept, within=2), down) | upstream(kept, within=3), _, _, axis=1)
    where: is_output(boxes)
    through: [Cast, Squeeze, Unsqueeze]
    downstream_of: nms
    expect: 1+

  - require:
      - len(nms) == len(rescale) == images
      - len(outputs()) <= 3 * images
      - sum([shape(anchors)[0] for anchors in decode.anchors[:levels]]) == shape(logits)[1]
    help: The outputs must be the boxes, scores and labels of each image, and nothing else.

  # The source decodes only what it has selected; `detect` selects from boxes that are all decoded.
  - id: boxes
    rewrite: |
      anchors = reshape(concat(decode.anchors[:levels]), [1, -1, 4])
      extent = anchors[:, :, 2:] - anchors[:, :, :2]
      weights = [scalar(same(weight) or 1) for weight in [decode.wx, decode.wy, decode.ww, decode.wh]]
      deltas = same(decode.deltas)
      scaled = deltas if weights == [1, 1, 1, 1] else Div(deltas, reshape(weights, [1, 1, 4]))
      centre = Add(Mul(Slice(scaled, [0], [2], [2]), extent), anchors[:, :, :2] + 0.5 * extent)
      half = Mul(Exp(Min(Slice(scaled, [2], [4], [2]), scalar(same(decode.limit)))), 0.5 * extent)
      corners = Concat(Sub(centre, half), Add(centre, half), axis=2)

  - use: detect
    with:
      raw_boxes: boxes.deltas
      boxes: boxes.corners
      scores: logits
      activation: sigmoid
      score_threshold: same(scalar(level.threshold))
      level_sizes: "[shape(anchors)[0] for anchors in decode.anchors[:levels]]"
      level_top_k: same(scalar(level.top_k))
      clip_before: "[0, 0, same(scalar(decode.right)), same(scalar(decode.bottom))]"
      iou_threshold: same(scalar(nms.iou))
      max_detections: same(scalar(rescale.most))
      box_scale: "[scalar(same(rescale.across) or 1), scalar(same(rescale.down) or 1)] * 2"
      box_order: xyxy
      box_units: pixels
  - include: generic

tests:
  - name: from the legacy exporter
    model_file: tests/retinanet.onnx.xz
    target: "7.1 || 8.5 || rtx"
    expect:
      applies: true
      matches: {level: 5, decode: 5}
      ops: {NonMaxSuppression: 0, If: 0, NonZero: 0}
  - name: from the dynamo exporter
    model_file: tests/retinanet_dynamo.onnx.xz
    target: "10.3"
    expect:
      applies: true
      matches: {level: 5, decode: 5}
  - name: FCOS is refused
    model_file: tests/fcos.onnx.xz
    target: "10.3"
    expect: {applies: false, refused: as RetinaNet does and FCOS does not}
