format: 1
name: logic
version: "1.0.0"
summary: Comparisons and boolean ops, from those that 7.0 has.
steps:
  # For floats this is not Not(Less), which would be true of NaN.
  - id: or_equal
    when: has_op("Or") and not has_op("GreaterOrEqual")
    match: y = GreaterOrEqual(a, b) | LessOrEqual(a, b)
    inside: any_graph
    let:
      is_greater: op(y) == "GreaterOrEqual"
    expect: any
    rewrite: y = Or(Greater(a, b) if is_greater else Less(a, b), Equal(a, b))

  - id: is_nan
    when: has_op("Equal") and not has_op("IsNaN")
    match: y = IsNaN(x)
    where: dtype(x) in ["float32", "float16"]
    inside: any_graph
    expect: any
    rewrite: y = Not(Equal(x, x))

  - id: is_inf
    when: has_op("Equal") and not has_op("IsInf")
    match: y = IsInf(x, detect_negative=negative, detect_positive=positive)
    where: dtype(x) in ["float32", "float16"] and (negative or positive)
    inside: any_graph
    expect: any
    rewrite: y = Equal(Abs(x) if negative and positive else x, 1e999 if positive else -1e999)

  - id: equal_booleans
    when: has_op("Or") and target_is("<8.5")
    any_of:
      - match: y = Equal(a, b)
        where: dtype(a) == "bool"
        let: {is_equal: true}
      - match: y = Xor(a, b)
        where: not has_op("Xor")
    inside: any_graph
    expect: any
    rewrite: |
      differ = And(Or(a, b), Not(And(a, b)))
      y = Not(differ) if is_equal else differ

  - id: choose_booleans
    when: has_op("Or") and target_is("<8.5")
    match: y = Where(condition, a, b)
    where: dtype(a) == "bool"
    inside: any_graph
    expect: any
    rewrite: y = Or(And(condition, a), And(Not(condition), b))

  - id: move_booleans
    when: target_is(">=7,<8.5")
    any_of:
      - match: y = Gather(x, indices, axis=axis)
      - match: y = Slice(x, starts, ends, optional(axes), optional(steps))
        where: target_is("<8")
      - match: y = Concat(*parts, axis=axis)
        where: target_is("<=7.1 || 7.2.1")
    where: dtype(y) == "bool"
    inside: any_graph
    expect: any
    rewrite: |
      numbers = [Cast(part, to="int32") for part in parts or [x]]
      moved = (Concat(*numbers, axis=axis) if parts else Gather(*numbers, indices, axis=axis) if indices
               else Slice(*numbers, starts, ends, axes, steps))
      y = Cast(moved, to="bool")
tests:
  - name: comparisons, for 7.0 and 7.1
    target: ">=7,<7.2"
    model: &comparisons |
      <ir_version: 8, opset_import: ["" : 13]>
      g (int32[9,9] a, int32[9,9] b) => (bool[9,9] y) {
        most = LessOrEqual(a, b)
        least = GreaterOrEqual(a, b)
        y = Xor(most, least)
      }
    expect: {matches: {or_equal: 2, equal_booleans: 1}}
  - name: all stay from 8.4
    target: ">=8.4"
    model: *comparisons
    expect: {ops: {LessOrEqual: 1, GreaterOrEqual: 1, Xor: 1}}
