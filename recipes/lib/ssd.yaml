format: 1
name: ssd
version: "1.0.0"
summary: What all SSDs from the TensorFlow Object Detection API share.
description: >
  Heads give box encodings and class logits. The encodings are decoded against anchors. Each class has
  its own NMS. The survivors are sorted, clipped to the image, rid of empty boxes, and cut to a total.
steps:
  - include: lib/prepare

  - id: nms
    help: Exports with use_combined_nms or use_class_agnostic_nms are not covered.
    any_of:
      - match: NonMaxSuppression(boxes, Slice(Slice(scores, [0, 0, 1]), start), cap, iou, threshold, center_point_box=0)
        let:
          column: value(start)[-1]
      - match: NonMaxSuppression(boxes, Slice(scores, [0, 0, 1]), cap, iou, threshold, center_point_box=0)
        where: shape(scores)[2] == 2
        let:
          column: 0
    where: rank(scores) == 3
    through: [Reshape]
    expect: 1+

  - let:
      scores: same(nms.scores)
      classes: shape(scores)[2] - 1
  - require:
      - sorted(nms.column) == range(classes)
      - count_ops("NonMaxSuppression") == classes
    help: Every class but the background needs exactly one NMS.

  - id: converter
    match: scores = (Sigmoid | Softmax)(logits)
    upstream_of: scores
    within: 1
    expect: 0-1

  - id: logits
    match: heads = Concat(axis=1)
    where: shape(heads) == shape(scores)
    upstream_of: converter.logits or scores
    within: 2

  - id: decoded
    help: Only the Faster R-CNN box coder is covered.
    match: |
      encodings = Concat(*levels, axis=1)
      ty, tx, th, tw = Split(Transpose(encodings))
      corners = Concat(upstream(Exp(upstream(th))), upstream(tx), upstream(ty), upstream(tw), axis=0)
      boxes = Transpose(corners)
    where: size(boxes) == size(encodings)
    through: [Reshape]
    upstream_of: nms.boxes
    within: 2

  - id: clip
    help: The boxes must be clipped after NMS, and the empty ones dropped, as the API's exporter does.
    match: |
      y0, x0, y1, x1 = Split(Gather(_, upstream(TopK())))
      clipped = Concat(
        Max(Min(y0, bottom), 0) | Clip(y0, 0, bottom), Max(Min(x0, right), 0) | Clip(x0, 0, right),
        Max(Min(y1, bottom), 0) | Clip(y1, 0, bottom), Max(Min(x1, right), 0) | Clip(x1, 0, right))
      a, b, c, d = Split(clipped)
      NonZero(Greater(Mul(Sub(c, a), Sub(d, b)), 0))
    through: [Cast, Squeeze, Reshape]
    downstream_of: nms

  - id: frame
    match: |
      y0, x0, y1, x1 = Split()
      Concat(Mul(y0, down) | y0, Mul(x0, across) | x0, Mul(y1, down) | y1, Mul(x1, across) | x1)
    downstream_of: clip
    expect: 0-1

  - id: total
    match: Range(0, Min(most, upstream(Shape())) | Min(most, upstream(Shape()), upstream(Shape())))
    where: is_constant(most)
    through: [Cast]
    downstream_of: clip

  - id: numbering
    match: labels = Add(upstream(Pad(), within=3), first)
    where: [is_output(labels), is_constant(first)]
    downstream_of: total
    expect: 0-1

  - id: shaped
    rewrite: |
      boxes = Reshape(decoded.boxes, [*shape(scores)[:2], 4])

  - use: describe
    with: {scale: 1}
  - use: detect
    with:
      raw_boxes: decoded.encodings
      raw_scores: logits.heads
      boxes: shaped.boxes
      scores: converter.logits or scores
      activation: '"none" if not converter else "sigmoid" if op(converter.scores) == "Sigmoid" else "softmax"'
      background: true
      first_class: numbering.first or 0
      score_threshold: max(0, same(scalar(nms.threshold)))  # the API drops negative scores with its padding
      iou_threshold: same(scalar(nms.iou))
      max_per_class: same(scalar(nms.cap))
      max_detections: total.most
      clip_after: "[0, 0, scalar(clip.bottom), scalar(clip.right)]"
      drop_empty: true
      box_scale: "[scalar(frame.down or 1), scalar(frame.across or 1)] * 2"
      box_order: yxyx
      box_units: normalized
  - include: generic
