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

  # Up to 0.11, torchvision's trace keeps one side of min(topk_candidates, candidates) for each level.
  - id: fixed_count
    match: TopK(GatherND(Sigmoid()), count)
    where: is_constant(count)
    through: [Reshape, Cast, Squeeze, Unsqueeze]
    expect: 0
    help: >-
      This export itself fails on any picture where a level has fewer candidates than topk_candidates. Export with a
      newer torchvision.

  - id: level
    help: Each level must rank the sigmoid of its logits alone, as RetinaNet does and FCOS does not.
    match: |
      scores = Sigmoid()
      passed = GatherND(scores, upstream(NonZero(Greater(scores, threshold))))
      ranked, best = TopK(passed, Min(top_k, Shape() | Gather()) | ReduceMin(Concat(top_k, _)) | Shape(), largest=1)
    where: top_k is None or is_constant(top_k)
    through: [Reshape, Cast, Squeeze, Unsqueeze]
    expect: 1+

  - id: head
    help: Nothing may come between the classification head and its sigmoid.
    for_each: {scores: level.scores}
    match: |
      logits = Concat(axis=1) | Transpose()  # a backbone with one feature map has nothing to join
      scores = Sigmoid(logits)
    through: [Reshape, Slice, Split, Gather]

  - id: decode
    for_each: {best: level.best}
    downstream_of: best
    within: 24
    match: |
      anchor = (Gather | GatherND)(anchors, upstream(best))
      width = Sub(Gather(anchor, 2), Gather(anchor, 0))
      height = Sub(Gather(anchor, 3), Gather(anchor, 1))
      delta = (Gather | GatherND)(_, upstream(best))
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

  - id: box_head
    help: Nothing may come between the regression head and the decode.
    for_each: {delta: decode.delta}
    match: |
      deltas = Concat(axis=1) | Transpose()
      delta = (Gather | GatherND)(deltas)
    through: [Reshape, Slice, Split, Gather]

  - let:
      logits: same(head.logits)
      raw_deltas: same(box_head.deltas)
      images: shape(logits)[0]
      level_sizes: "[shape(anchors)[0] for anchors in decode.anchors[:len(level) // images]]"

  - id: nms
    help: Boxes must be suppressed class by class, as torchvision's batched_nms does.
    match: |
      shifted = Add(boxes, Mul(_labels, Add(ReduceMax(boxes), 1)))
      NonMaxSuppression(shifted, scores := Concat(*ranked) | TopK(), cap, iou, None, center_point_box=0)
    where:
      - scalar(cap) >= 2**31 - 1
      - all([each in level.ranked for each in ranked or [scores]])
    through: [Reshape, Cast, Squeeze, Unsqueeze, Slice]
    inside: any_graph
    expect: 1+

  - id: result
    help: The export must give the boxes and scores of each image.
    for_each: {boxes: nms.boxes, scores: nms.scores}
    match: |
      kept = Slice(_, 0, most, 0)
      best = (Gather | GatherND)(scores, kept)
      chosen = (Gather | GatherND)(boxes, kept)
      corners = Concat(
        Mul(upstream(chosen, within=2), across) | upstream(chosen, within=3),
        Mul(upstream(chosen, within=2), down) | upstream(chosen, within=3), _, _, axis=1)
    through: [Reshape, Cast, Squeeze, Unsqueeze]
    downstream_of: nms

  - require:
      - len(nms) == images
      - sum([size(scores) for scores in level.scores]) == size(logits)
      - len(unique(scalar(decode.right))) == len(unique(scalar(decode.bottom))) == 1
    help: All pictures must have one size, and each must put all its logits forward.

  # What an export's own wrapper does with the results: filter by score, shorten, renumber, and pack.
  - id: labels
    for_each: {kept: result.kept}
    match: found = (Gather | GatherND)(all_labels, kept)
    where: dtype(all_labels) == "int64"
    through: [Reshape, Cast, Unsqueeze]
    expect: 0-1
  - id: numbering
    for_each: {found: labels.found}
    any_of:
      - match: y = Add((Gather | GatherND)(found) | found, step)
        let: {first: scalar(step)}
      - match: y = Sub((Gather | GatherND)(found) | found, step)
        let: {first: -scalar(step)}
    through: [Reshape, Cast, Unsqueeze]
    expect: 0-1
  - id: filter
    for_each: {best: result.best}
    any_of:
      - match: rows = NonZero(passed := Greater(best, least))
        let: {threshold: scalar(least)}
      - match: rows = NonZero(passed := GreaterOrEqual(best, least))
        let: {threshold: "scalar(least) * (1 - 2**-23)"}
    expect: 0-1
  - id: filtered
    for_each: {rows: filter.rows}
    match: y = (Gather | GatherND)(_, rows)
    through: [Transpose, Split, Slice, Reshape, Squeeze, Unsqueeze]
    expect: 2-3
  - id: shortened
    match: y = Slice(x, 0, most, 0, None | 1)
    where: x in result.corners + result.best + labels.found + numbering.y + filtered.y and scalar(most) > 0
    expect: any
  - id: counting
    any_of:
      - match: y = (Cast | Split)(x)
        where: dtype(x) in ["int32", "int64"]
      - match: y = Shape() | Gather(Shape()) | Slice(Transpose(NonZero()), 0, 1, 1)
    downstream_of: result.kept
    expect: any
  - help: >-
      Export the model without the wrapper that changes its results. `--set` can change box_order and box_units.
    let:
      understood: numbering.y + filter.passed + filter.rows + filtered.y + shortened.y + counting.y
      changes: >-
        [op(x) for x in downstream(result.corners + result.best + labels.found)
        if op(x) not in ["Reshape", "Squeeze", "Unsqueeze", "Transpose", "Concat"] and x not in understood]
    require:
      - changes == []
      - len(numbering) in [0, images] and len(filter) in [0, images]
      - len(unique(scalar(shortened.most))) <= 1 and len(shortened) in [0, 2 * images, 3 * images]

  # The source decodes only what it has selected; `detect` selects from boxes that are all decoded.
  - id: boxes
    rewrite: |
      anchors = reshape(concat(decode.anchors[:len(level_sizes)]), [1, -1, 4])
      extent = anchors[:, :, 2:] - anchors[:, :, :2]
      weights = [scalar(same(weight) or 1) for weight in [decode.wx, decode.wy, decode.ww, decode.wh]]
      deltas = raw_deltas if rank(logits) == 3 else Reshape(raw_deltas, [images, -1, 4])
      scores = logits if rank(logits) == 3 else Reshape(logits, [images, sum(level_sizes), -1])
      scaled = deltas if weights == [1, 1, 1, 1] else Div(deltas, reshape(weights, [1, 1, 4]))
      centre = Add(Mul(Slice(scaled, [0], [2], [2]), extent), anchors[:, :, :2] + 0.5 * extent)
      half = Mul(Exp(Min(Slice(scaled, [2], [4], [2]), scalar(same(decode.limit)))), 0.5 * extent)
      corners = Concat(Sub(centre, half), Add(centre, half), axis=2)

  - use: detect
    with:
      raw_boxes: raw_deltas
      raw_scores: logits
      boxes: boxes.corners
      scores: boxes.scores
      activation: sigmoid
      first_class: same(numbering.first or [0])
      score_threshold: max(same(scalar(level.threshold)), same(filter.threshold or [0]))
      level_sizes: level_sizes
      level_top_k: scalar(same(level.top_k) or 0) or None
      clip_before: "[0, 0, same(scalar(decode.right)), same(scalar(decode.bottom))]"
      iou_threshold: same(scalar(nms.iou))
      max_detections: min(same(scalar(result.most)), scalar(shortened.most))
      box_scale: "[scalar(same(result.across) or 1), scalar(same(result.down) or 1)] * 2"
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
