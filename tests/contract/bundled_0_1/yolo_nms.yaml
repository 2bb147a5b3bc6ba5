format: 1
name: yolo_nms
version: "1.0.0"
summary: Add fixed-size NMS to a YOLOv8 or YOLO11 detector, whose output is [B, 4 + classes, N].
description: >
  Each box stands for its best class, and is suppressed class by class. The input keeps its RGB values from
  0 to 1. Boxes are x1, y1, x2, y2 in the input's pixels, and classes count from 0. The source has no
  thresholds to read, so they are 0.25 for the score and 0.7 for the overlap, with 300 detections.
priority: 10
parameters:
  class_agnostic:
    type: bool
    default: false
    help: Let boxes suppress those of other classes too.
applies_to:
  - match: rows = Concat(Mul(Concat(_, Sub())), Sigmoid(), axis=1)
    where: is_output(rows)
steps:
  - include: lib/prepare

  - id: head
    help: The output must be each box's centre and size, then its class scores, and nothing else.
    match: |
      low = Sub(points, before)
      high = Add(points, after)
      centre = Div(Add(low, high), 2) | Mul(Add(low, high), 0.5)
      boxes = Mul(Concat(centre, Sub(high, low), axis=1), strides)
      rows = Concat(boxes, Sigmoid(), axis=1)
    where:
      - is_constant([points, strides])
      - rank(boxes) == 3 and shape(boxes)[1] == 4
      - outputs() == [rows]

  # Each distance is the mean of a distribution over bins.
  - id: bins
    match: Conv(upstream(Softmax(logits), within=1))
    upstream_of: head.before
    within: 3
    expect: 0-1
  # FP16 holds a coordinate above 512 only to half a pixel.
  - use: keep_fp32
    with:
      after: bins.logits or [head.before, head.after]

  - id: parts
    keep_fp32: true
    rewrite: |
      rows = Transpose(head.rows, perm=[0, 2, 1])
      centre = Slice(rows, [0], [2], [2])
      half = Mul(Slice(rows, [2], [4], [2]), 0.5)
      corners = Concat(Sub(centre, half), Add(centre, half), axis=2)
      scores = Slice(rows, [4], [shape(rows)[2]], [2])

  - use: detect
    with:
      boxes: parts.corners
      scores: parts.scores
      best_class_only: true
      class_agnostic: params.class_agnostic
      score_threshold: 0.25
      iou_threshold: 0.7
      max_detections: 300
      box_order: xyxy
      box_units: pixels
  - include: generic

tests:
  - name: adds suppression
    model_file: tests/yolo.onnxtxt
    target: ">=7.1"
    expect:
      applies: true
      matches: {head: 1, bins: 1}
  - name: the oldest releases suppress on the host
    model_file: tests/yolo.onnxtxt
    target: "<7.1"
    set: {nms: none}
  - name: a ranged batch in FP16, across classes
    model_file: tests/yolo.onnxtxt
    target: rtx
    batch: "1:2:4"
    precision: fp16
    set: {class_agnostic: true}
  - name: a head that gives corners is refused
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1, 2, 3] before, float[1, 2, 3] after, float[1, 5, 3] logits) => (float[1, 9, 3] rows)
      <float[1, 2, 3] points = {0.5, 1.5, 2.5, 0.5, 0.5, 0.5}, float stride = {8}> {
        low = Sub(points, before)
        high = Add(points, after)
        corners = Concat <axis = 1> (low, high)
        boxes = Mul(corners, stride)
        scores = Sigmoid(logits)
        rows = Concat <axis = 1> (boxes, scores)
      }
    expect:
      applies: false
      refused: step "head" found 0 matches
