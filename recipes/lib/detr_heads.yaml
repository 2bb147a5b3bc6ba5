format: 1
name: detr_heads
version: "1.0.0"
summary: Find the class and box heads of any DETR, behind whatever post-processing the export holds.
takes:
  input: What lib/detr_input exports.
exports:
  # [batch, queries, classes]
  logits: selection.logits or joined.logits or bare.logits
  # [batch, queries, 4]: centre x, centre y, width and height, as fractions of the picture
  boxes: boxes
  # The same, before anything that only moves or clips it. The includer checks that this is its own family's decode.
  decoded: same(moved.decoded) if moved else boxes
  # These three are None where the export leaves them to its caller.
  scoring: selection.scoring or joined.scoring or bare.scoring
  best_class_only: selection.best_class_only if selection else joined.best_class_only
  top_k: selection.top_k or joined.top_k
  # Whether the outputs are ranked detections that verification can read: corners in pixels, or centres and sizes.
  selects: selection.places is not None and len(corners) == len(scaled) + len(scaled_after)
  # Whether bare heads give the boxes before the logits.
  boxes_come_first: outputs()[0] == bare.table

through: [Reshape, Cast, Identity]
patterns:
  # Exporters write floor division as Div and then a correction for negative numbers, which an index never needs.
  quotient(a, b): a / b | Floor(a / b) | a / b - _ | Where(_, a / b - 1, a / b)
  remainder(a, b): Mod(a, b) | a - quotient(a, b) * b
  rows_of(table, rows): GatherElements(table, (Tile | Expand)(rows), axis=1)
  column(boxes, number): Slice(boxes, [number]) | Gather(boxes, number)
  linear(x): MatMul(x) + _ | Gemm(x)
  box_head(hidden, bias): MatMul(Relu(linear(Relu(hidden)))) + bias | Gemm(Relu(linear(Relu(hidden))), _, bias)
  class_head(): linear(_) | linear(_) + linear(_)  # D-FINE adds its estimate of the box's quality
  half(length): length * 0.5 | length / 2
steps:
  # Training needs the heads of every decoder layer, so some exports stack them all and then take the last.
  - id: one_layer
    match: y = Gather(Concat(*layers, axis=axis), layer, axis=same_axis)
    where:
      - axis == same_axis and rank(y) == 3 and rank(layer) == 0 and is_constant(layer)
      - all([size(each) == size(y) for each in layers])
    through: []
    expect: any
    rewrite: y = Reshape(layers[scalar(layer)], shape(y))
  - use: simplify

  # ---- Selection inside the export. Each variant finds the logits, and the table of boxes that rows are taken from.
  - id: selection
    any_of:
      # The best pairs of query and class: row = place // classes, class = place % classes.
      - match: |
          scores, places = TopK(Sigmoid(logits), k, largest=1)
          labels = remainder(places, classes)
          chosen = rows_of(table, quotient(places, classes))
        where:
          - scalar(classes) == shape(logits)[-1] and shape(scores) == [shape(logits)[0], scalar(k)]
          - not depends_on(chosen, labels)  # that Mod belongs to the floor division
        let: {scoring: '"sigmoid"', best_class_only: false, top_k: scalar(k)}
      # Each query's best class, the last column being "no object", and then the best queries.
      - match: |
          classes = Slice(Softmax(logits, axis=-1), [0])
          scores, places = TopK(ReduceMax(classes), k, largest=1)
          labels = GatherElements(ArgMax(classes), places)
          chosen = rows_of(table, places)
        where: shape(classes) == shape(logits)[:2] + [shape(logits)[2] - 1]
        let: {scoring: '"softmax"', best_class_only: true, top_k: scalar(k)}
      # The same with no more queries than results.
      - match: |
          classes = Slice(Softmax(logits, axis=-1), [0])
          scores = ReduceMax(classes)
          labels = ArgMax(classes)
          chosen = Concat() * _ | Concat()
        where: is_output(chosen) and shape(classes) == shape(logits)[:2] + [shape(logits)[2] - 1]
        let: {table: chosen, scoring: '"softmax"', best_class_only: true, top_k: "shape(logits)[1]"}
    where: rank(logits) == 3 and shape(table) == shape(logits)[:2] + [4]
    expect: 0-1
  - id: scaled_after
    when: len(selection) == 1
    for_each: {chosen: "[selection.chosen]"}
    match: y = chosen * factors
    read: {factors: floats}
    expect: 0-1
  - when: len(selection) == 1
    help: After its best detections are chosen, the export may only reshape, cast and join them. Convert it with `generic`.
    understood:
      after: [selection.scores, selection.labels, selection.chosen]
      known: [scaled_after]
      through: [Reshape, Cast, Identity, Concat]

  # ---- No selection. Older Ultralytics exports join each query's box and scores, and their caller takes its best class.
  - id: joined
    when: len(selection) == 0
    match: rows = Concat(table, Sigmoid(logits), axis=-1)
    where: outputs() == [rows] and rank(logits) == 3 and shape(table) == shape(logits)[:2] + [4]
    let: {scoring: '"sigmoid"', best_class_only: true, top_k: "shape(logits)[1]"}
    expect: 0-1

  # Otherwise the first two outputs are the heads' own, in either order.
  - id: bare
    when: len(selection) + len(joined) == 0
    help: >-
      The first two outputs must be the class logits, [batch, queries, classes], and the boxes, [batch, queries, 4].
      An export with other post-processing converts with `generic`.
    any_of:
      - match: result = class_head() | (Reshape | Identity | Cast | Gather)(class_head())
        let: {logits: result}
      - match: result = Sigmoid(logits := class_head() | Reshape())
        where: shape(result)[-1] != 4  # that may be the boxes
        let: {scoring: '"sigmoid"'}
      - match: result = Softmax(logits, axis=-1) | Slice(Softmax(logits, axis=-1), [0], [-1])
        let: {scoring: '"softmax"'}
    where:
      - len(outputs()) >= 2 and result in outputs()[:2] and rank(logits) == 3
      - shape(outputs()[1 - index(outputs(), result)]) == shape(logits)[:2] + [4]
    let:
      table: outputs()[1 - index(outputs(), result)]
  - when: len(bare) == 1 and len(outputs()) > 2
    help: A further output has masks or keypoints for each query, which this recipe would lose. Convert it with `generic`.
    require: not any([rank(each) == 4 and shape(each)[:2] == shape(bare.logits)[:2] for each in outputs()[2:]])
    note: only the first two outputs, the logits and the boxes, are used

  # ---- Corners. Where the export has already turned the boxes to corners, this leads back to the box head:
  #
  #   x1, y1, x2, y2 = (x - width / 2, y - height / 2, x + width / 2, y + height / 2) * the picture's size
  - let:
      given: selection.table or joined.table or bare.table
  - id: scaled
    for_each: {table: "[given]"}
    match: table = (fractions := Concat()) * factors
    read: {factors: floats}
    expect: 0-1
  - help: Boxes may be scaled only to the size of the model's input.
    require: >-
      all([factors == [input.width, input.height] * 2 or factors * 2 == [input.width, input.height]
      for factors in [scaled.factors, scaled_after.factors] if factors])
  - id: corners
    for_each: {fractions: "[same(scaled.fractions) if scaled else given]"}
    any_of:
      - |
        x, y, w, h = Split(centres, axis=-1)
        fractions = Concat(x - half(w), y - half(h), x + half(w), y + half(h), axis=-1)
      - |
        x = column(centres, 0)
        y = column(centres, 1)
        w = column(centres, 2)
        h = column(centres, 3)
        fractions = Concat(x - half(w), y - half(h), x + half(w), y + half(h), axis=-1)
    expect: 0-1
  - let:
      boxes: same(corners.centres) if corners else given
  - id: moved
    for_each: {moved_boxes: "[boxes]"}
    match: moved_boxes = (Reshape | Identity | Cast | Gather | Clip)(decoded := (Sigmoid | Concat)())
    through: [Reshape, Identity, Cast, Gather, Clip]
    expect: 0-1
