format: 1
name: ssd
version: "1.0.0"
summary: What all SSDs from the TensorFlow Object Detection API share.
description: >
  Heads give box encodings and class logits. The encodings are decoded against anchors. Each class has
  its own NMS. The survivors are sorted, clipped to the image, rid of empty boxes, and cut to a total.
steps:
  - include: lib/prepare

  - id: mask  # use_static_shapes masks out the scores of padded anchors, and an SSD has none
    match: y = Add(Mul(x, 1), 0) | Where(1, x)
    where: shape(x) == shape(y)
    expect: any
    rewrite: y = x

  - id: nms
    help: Exports with use_combined_nms, or with another box coder than Faster R-CNN's, are not covered.
    match: |
      scores = (Slice | Sigmoid | Softmax | Concat | Mul | Div)()
      NonMaxSuppression(Transpose(corners), Slice(scores, start) | (best := ReduceMax(scores)) | scores, cap, iou, threshold)
    where:
      - rank(scores) == 3
      - start is None or len(start) == 2
      - start is not None or best is not None or shape(scores)[2] == 1
    let:
      column: 0 if start is None else value(start)[1]
    through: [Reshape, Split, Gather]  # the last two take one image out of a fixed batch
    expect: 1+
  - id: centre_boxes
    match: NonMaxSuppression(center_point_box=1)
    expect: 0
    help: The API's NMS takes corners.
  - id: background
    match: classes = Slice(scores, [0, 0, 1])
    where: classes == same(nms.scores) and shape(scores)[2] == shape(classes)[2] + 1
    expect: 0-1
  - let:
      class_scores: background.scores or same(nms.scores)
      images: shape(class_scores)[0]
      is_agnostic: None not in nms.best  # use_class_agnostic_nms
      columns: 1 if is_agnostic else shape(class_scores)[2] - len(background)
  - require:
      - len(nms) == count_ops("NonMaxSuppression")
      - sorted(nms.column) == sorted(range(columns) * images)
    help: Every class but the background needs exactly one NMS.
  - id: fewer_boxes
    match: NonMaxSuppression(boxes)
    where: not is_static(boxes) or shape(boxes)[1] != shape(class_scores)[1]
    expect: 0
    help: Every box must reach the NMS.

  - id: converter
    match: scores = Sigmoid(logits) | Softmax(logits, axis=2 | -1)
    where: scores == class_scores
    expect: 0-1
  - id: heads
    match: logits = Concat(axis=1)
    where: shape(logits) == shape(class_scores)
    upstream_of: converter.logits or class_scores
    within: 2

  # Exports fold the anchors and the coder's scales in different ways, but always into constant factors.
  - id: decode
    help: Only the Faster R-CNN box coder is covered.
    match: |
      encodings = Concat(axis=1)
      ty, tx, th, tw = Split(Transpose(encodings)) | Split(encodings, axis=-1)
      y = Add(Mul(Mul(ty, y_scale) | ty, y_step), y_centre)
      x = Add(Mul(Mul(tx, x_scale) | tx, x_step), x_centre)
      grown_h = Exp(Mul(th, h_scale) | th)
      grown_w = Exp(Mul(tw, w_scale) | tw)
      half_h = Mul(Mul(grown_h, height), 0.5) | Mul(grown_h, half_height)
      half_w = Mul(Mul(grown_w, width), 0.5) | Mul(grown_w, half_width)
      corners = Concat(Sub(y, half_h), Sub(x, half_w), Add(y, half_h), Add(x, half_w), axis=0)
    where: corners == same(nms.corners) and size(corners) == size(encodings)
    through: [Reshape]

  - id: clip
    help: The boxes must be clipped after NMS, and the empty ones dropped, as the API's exporter does.
    match: |
      y0, x0, y1, x1 = Split(Gather(_, upstream(TopK())))
      clipped = Concat(
        Max(Min(y0, bottom), 0) | Clip(y0, 0, bottom), Max(Min(x0, right), 0) | Clip(x0, 0, right),
        Max(Min(y1, bottom), 0) | Clip(y1, 0, bottom), Max(Min(x1, right), 0) | Clip(x1, 0, right))
      a, b, c, d = Split(clipped)
      area = Mul(Sub(c, a), Sub(d, b))
      NonZero(Greater(area, 0)) | Cast(area, to=9)  # to bool, with use_static_shapes
    through: [Cast, Squeeze, Reshape]
    downstream_of: nms
    expect: 1+

  - id: survivors
    for_each: {clipped: clip.clipped}
    match: boxes = Gather(Gather(clipped) | clipped, order := Cast(TopK()) | TopK())
  - id: frame  # change_coordinate_frame
    for_each: {source: survivors.boxes}
    match: |
      y0, x0, y1, x1 = Split(Sub(source, 0) | source)
      boxes = Concat(Mul(y0, down) | y0, Mul(x0, across) | x0, Mul(y1, down) | y1, Mul(x1, across) | x1)
    expect: 0-1
  - let:
      final_boxes: frame.boxes or survivors.boxes
  - id: total
    for_each: {boxes: final_boxes}
    any_of:
      - match: y = Pad(Slice(Gather(Gather(boxes, Range(0, Min(most, _))))))
        where: is_constant(most)
      - match: y = Gather(boxes, rows)  # use_static_shapes
        where: equal(rows, arange(size(rows)))
        let: {most: size(rows)}
    through: [Cast]
    expect: 0-1

  - id: results
    any_of:
      - match: y = Pad()
      - match: y = Gather(_, rows)
        where: rows in total.rows if total else rows in survivors.order and y not in survivors.boxes
    downstream_of: clip
    expect: 1+
  - id: numbering
    help: The export must have its detection_classes output.
    match: classes = Add(found := (Pad | Gather)(), first)
    where: found in results.y and is_constant(first) and dtype(first) == "float32"
    through: [Cast, Reshape, Unsqueeze, Concat]
  - help: >-
      After the clip, the boxes may only be rescaled to the window, cut to a total and padded. `--set` can change
      box_order and box_units.
    let:
      changes: >-
        [op(x) for x in downstream(results.y + (total.y or final_boxes))
        if op(x) not in ["Cast", "Reshape", "Squeeze", "Unsqueeze", "Concat"] and x != numbering.classes]
    require:
      - changes == []
      - len(final_boxes) == images

  - let:
      window: "[0, 0, same(scalar(clip.bottom)), same(scalar(clip.right))]"
      scale: "[scalar(same(factors or [1]) or 1) for factors in [frame.down, frame.across]] * 2"
  - when: not close(array(window) * scale, [0, 0, 1, 1])
    require: params.box_units != "pixels"
    help: Export with change_coordinate_frame left on, or leave box_units unset.
    note: as in the source, boxes are fractions of the padded picture, not of the input

  # The same decode on [N, 2] pairs, in a fraction of the kernels.
  - id: pairs
    for_each:
      ys: [decode.y_step * (decode.y_scale or 1), decode.y_centre, decode.h_scale or 1, decode.half_height or decode.height / 2]
      xs: [decode.x_step * (decode.x_scale or 1), decode.x_centre, decode.w_scale or 1, decode.half_width or decode.width / 2]
    let:
      constant: concat([reshape(ys, [1, -1, 1]), reshape(xs, [1, -1, 1])], 2)[:, :shape(class_scores)[1]]
  - id: boxes
    rewrite: |
      step, centre, growth, half_size = pairs.constant
      encodings = Reshape(decode.encodings, [*shape(class_scores)[:2], 4])
      middle = Add(Mul(Slice(encodings, [0], [2], [2]), step), centre)
      half = Mul(Exp(Mul(Slice(encodings, [2], [4], [2]), growth)), half_size)
      corners = Concat(Sub(middle, half), Add(middle, half), axis=2)

  - use: describe
    with: {scale: 1}
  - use: detect
    with:
      raw_boxes: decode.encodings
      raw_scores: heads.logits
      boxes: boxes.corners
      scores: converter.logits or class_scores
      activation: '"none" if not converter else "sigmoid" if op(class_scores) == "Sigmoid" else "softmax"'
      background: len(background) == 1
      first_class: numbering.first
      best_class_only: is_agnostic
      class_agnostic: is_agnostic
      score_threshold: max(0, same(scalar(nms.threshold)))  # the API drops negative scores with its padding
      iou_threshold: same(scalar(nms.iou))
      max_per_class: same(scalar(nms.cap))
      max_detections: same(total.most) if total else shape(final_boxes[0])[0]
      clip_after: window
      drop_empty: true
      box_scale: scale
      box_order: yxyx
      box_units: normalized
  - include: generic

tests:
  - name: class-agnostic suppression
    model_file: tests/ssd_class_agnostic.onnx.xz
    target: "8.6 || rtx"
    expect:
      matches: {nms: 1, decode: 1}
  - name: a plugin that suppresses only by class is refused
    model_file: tests/ssd_class_agnostic.onnx.xz
    target: "8.5"
    set: {nms: efficient}
    expect: {refused: no class-agnostic}
