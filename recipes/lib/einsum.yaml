format: 1
name: einsum
version: "1.0.0"
summary: Einsum as MatMul, where the target lacks the op or this form of its equation.
steps:
  # "iij" reads a diagonal. The same Einsum on numbered places tells where that lies.
  - id: einsum_diagonal
    when: target_is("<10.12")
    match: y = Einsum(*parts, equation=equation)
    where:
      - all([is_static(part) and size(part) > 0 for part in parts])
      - any([len(unique(term)) < len(term) for term in einsum_labels(equation, [rank(part) for part in parts])])
    inside: any_graph
    let:
      terms: &terms einsum_labels(equation, [rank(part) for part in parts])
    expect: any
    rewrite: |
      diagonals = [
        part if unique(term) == term else Gather(Reshape(part, [-1]), Einsum(
          reshape(arange(size(part)), shape(part)), equation=einsum_equation([term, unique(term)])))
        for part, term in zip(parts, terms[:-1])]
      y = Einsum(*diagonals, equation=einsum_equation([unique(term) for term in terms]))

  # The first two inputs go first, and keep the axes that the others or the result still need.
  - id: einsum_in_pairs
    when: target_is("<10")
    match: y = Einsum(*parts, equation=equation)
    where: len(parts) > 2 and all([rank(part) >= 0 for part in parts])
    inside: any_graph
    let:
      terms: *terms
      kept: "[label for label in unique(terms[0] + terms[1]) if any([label in term for term in terms[2:]])]"
    expect: any
    repeat: true
    rewrite: |
      pair = Einsum(*parts[:2], equation=einsum_equation([*terms[:2], kept]))
      y = Einsum(pair, *parts[2:], equation=einsum_equation([kept, *terms[2:]]))

  # No parser takes capitals, and none before 10.12 an ellipsis.
  - id: einsum_in_small_letters
    when: has_op("Einsum")
    match: y = Einsum(*parts, equation=equation)
    where: >-
      any([label < 0 and target_is("<10.12") or 0 < label < 97
      for term in einsum_labels(equation, [rank(part) for part in parts]) for label in term])
    inside: any_graph
    expect: any
    rewrite: y = Einsum(*parts, equation=einsum_equation(einsum_labels(equation, [rank(part) for part in parts])))

  # [shared, left, inner] times [shared, inner, right], after summing over the axes that one input alone has.
  # An axis of length 1 only broadcasts, so it counts as absent.
  - id: einsum_by_matmul
    when: not has_op("Einsum")
    match: y = Einsum(*parts, equation=equation)
    where:
      - len(parts) <= 2 and dtype(y) in ["float32", "float16"]
      - all([is_static(part) and size(part) > 0 for part in parts])
    inside: any_graph
    let:
      terms: *terms
      axes: "[[axis for axis in zip(term, shape(part)) if axis[1] > 1] for part, term in zip(parts, terms[:-1])]"
      first: axes[0]
      second: axes[1] if len(parts) == 2 else []
      result: "[axis for label in terms[-1] for axis in unique(first + second) if axis[0] == label]"
      shared: "[axis for axis in result if axis in first and axis in second]"
      left: "[axis for axis in result if axis not in second]"
      right: "[axis for axis in result if axis not in first]"
      inner: "[axis for axis in first if axis in second and axis not in result]"
      layouts: "[[shared, left, inner], [shared, inner, right]][:len(parts)]"
      orders: "[unique([axis for group in groups for axis in group] + own) for groups, own in zip(layouts, axes)]"
      sizes: "[[product([axis[1] for axis in group]) for group in groups] for groups in layouts]"
      made: shared + left + right
    expect: any
    rewrite: |
      ordered = [
        Transpose(Reshape(part, [1] + [axis[1] for axis in own]), perm=[0] + [1 + index(own, axis) for axis in order])
        for part, own, order in zip(parts, axes, orders)]
      matrices = [
        Reshape(part, lengths) if size(part) == product(lengths) else ReduceSum(Reshape(part, lengths + [-1]), [3], keepdims=0)
        for part, lengths in zip(ordered, sizes)]
      summed = Reshape(MatMul(*matrices) if len(parts) == 2 else matrices[0], [1] + [axis[1] for axis in made])
      y = Reshape(Transpose(summed, perm=[0] + [1 + index(made, axis) for axis in result]), array(shape(y), "int64"))
tests:
  - name: masks from queries, before 8.2
    target: "7.1 || 8.0"
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1,5,4] queries, float[1,4,3,2] features) => (float[1,5,3,2] y) {
        y = Einsum<equation = "bqc,bchw->bqhw">(queries, features)
      }
    expect: {ops: {Einsum: 0, MatMul: 1}}
  - name: capitals, which no parser takes
    target: "8.2 || 10.3 || rtx"
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1,5,4] a, float[1,3,4] b) => (float[1,5,3] y) { y = Einsum<equation = "bNc,bnc->bNn">(a, b) }
    expect: {matches: {einsum_in_small_letters: 1}}
