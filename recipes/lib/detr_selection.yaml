format: 1
name: detr_selection
version: "1.0.0"
summary: The choice of a DETR's best detections, where the export holds it.
takes: []
exports:
  # No match, or one. It finds the `logits`, the `table` of every query's box, and the `scores`, `labels` and `chosen`
  # boxes of the detections, with their `scoring`, `best_class_only` and `top_k`.
  selection: selection

through: [Reshape, Cast, Identity]
patterns:
  # Exporters write floor division as Div and then a correction for negative numbers, which an index never needs.
  quotient(a, b): a / b | Floor(a / b) | a / b - _ | Where(_, a / b - 1, a / b)
  remainder(a, b): Mod(a, b) | a - quotient(a, b) * b
  rows_of(table, rows): GatherElements(table, (Tile | Expand)(rows), axis=1)
  # The last column of a softmax means "no object".
  class_scores(logits): Sigmoid(logits) | Slice(Softmax(logits, axis=-1), [0])
steps:
  - id: selection
    any_of:
      # The best pairs of query and class. Of a pair's place, query = place // classes and class = place % classes.
      - match: |
          scores, places = TopK(Sigmoid(logits), k, largest=1)
          labels = remainder(places, classes)
          chosen = rows_of(table, quotient(places, classes))
        where: &of_all_pairs
          - scalar(classes) == shape(logits)[-1] and shape(scores) == [shape(logits)[0], scalar(k)]
          - users(labels) > 1 or not depends_on(chosen, labels)  # else it is only the floor division's own Mod
      # The same, with the sigmoid last.
      - match: |
          best, places = TopK(Reshape(logits), k, largest=1)
          scores = Sigmoid(best)
          labels = remainder(places, classes)
          chosen = rows_of(table, quotient(places, classes))
        where: *of_all_pairs
      # The same in two stages, as Ultralytics exports it for TensorRT: the best of each group, and the best of those.
      - match: |
          finalists, in_group = TopK(Sigmoid(logits), k, largest=1)
          scores, winners = TopK(finalists, k, largest=1)
          places = quotient(winners, _) * _ + GatherElements(in_group, winners)
          labels = remainder(places, classes)
          chosen = rows_of(table, quotient(places, classes))
        where: *of_all_pairs

      # Each query's best class, and then the best queries.
      - match: |
          by_class = class_scores(logits)
          scores, places = TopK(ReduceMax(by_class), k, largest=1)
          labels = GatherElements(ArgMax(by_class), places)
          chosen = rows_of(table, places)
      # Each query's best class, for all the queries.
      - match: |
          by_class = class_scores(logits)
          scores = ReduceMax(by_class)
          labels = ArgMax(by_class)
          chosen = Concat() * _ | Concat()
        where: all([op(each) in ["Reshape", "Cast", "Identity", "Concat"] for each in downstream(chosen)])
        let: {table: chosen}
    where:
      - rank(logits) == 3 and shape(table) == shape(logits)[:2] + [4]
      - by_class is None or shape(logits)[2] - shape(by_class)[-1] == (1 if op(by_class) == "Slice" else 0)
    let:
      scoring: '"softmax" if by_class and op(by_class) == "Slice" else "sigmoid"'
      best_class_only: by_class is not None
      top_k: scalar(k) if k else shape(logits)[1]
    expect: 0-1
tests:
  - name: the best pairs, as the authors of RT-DETR choose them
    target: rtx
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1,4,3] logits, float[1,4,4] table) => (float[1,2] scores, int64[1,2] labels, float[1,2,4] chosen)
      <int64[2] flat = {1,12}, int64[1] two = {2}, int64 classes = {3}, int64[3] column = {1,2,1}, int64[3] wide = {1,1,4}> {
        by_class = Sigmoid(logits)
        pairs = Reshape(by_class, flat)
        scores, places = TopK(pairs, two)
        labels = Mod(places, classes)
        queries = Div(places, classes)
        upright = Reshape(queries, column)
        rows = Tile(upright, wide)
        chosen = GatherElements<axis = 1>(table, rows)
      }
    expect: {matches: {selection: 1}}
