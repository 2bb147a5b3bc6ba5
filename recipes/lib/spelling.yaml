format: 1
name: spelling
version: "1.0.0"
summary: Valid spellings that a parser refuses or misreads, in the spelling that it takes.
steps:
  - id: slice_without_axes
    match: y = Slice(x, starts, ends, None, optional(steps))
    where: size(starts) < rank(x)
    inside: any_graph
    expect: any
    rewrite: y = Slice(x, starts, ends, array(arange(size(starts)), dtype(starts)), steps)

  - id: part_of_a_shape
    when: target_is("<10")
    match: y = Shape(x, start=start, end=optional(end))
    where: start != 0 or end is not None
    inside: any_graph
    expect: any
    rewrite: y = Slice(Shape(x), [start], [2**31 - 1 if end is None else end], [0])

  - id: scatter_without_reduction
    when: target_is(">=10,<10.9")
    match: y = ScatterND(data, indices, updates, reduction="none")
    inside: any_graph
    expect: any
    rewrite: y = ScatterND(data, indices, updates)

  - id: vector_times_matrices
    match: y = MatMul(vector, matrices)
    where: rank(vector) == 1 and rank(matrices) > 2
    inside: any_graph
    expect: any
    rewrite: y = Squeeze(MatMul(Unsqueeze(vector, [0]), matrices), [rank(matrices) - 2])

  # This parser documents opset 13, but reads Squeeze, Split and Softmax in their older forms.
  - when: target_is("7.2.1")
    use: convert_opset
    with: {opset: 12}
tests:
  - name: a Slice gets its axes, and a vector becomes a row
    target: ">=7"
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[4,3,2] x, float[3] v) => (float[2,3,2] part, float[4,2] y) <int64[1] start = {1}, int64[1] end = {3}> {
        part = Slice(x, start, end)
        y = MatMul(v, x)
      }
    expect: {matches: {slice_without_axes: 1, vector_times_matrices: 1}}
  - name: 7.2.1 gets its axes as attributes
    target: "7.2.1"
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[4,3,2] x) => (float[4,1,2] y) <int64[1] axes = {1}> { y = ReduceSum(x, axes) }
