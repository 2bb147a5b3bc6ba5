format: 1
name: scatter
version: "1.0.0"
summary: Scatters with constant indices, which exporters write for `x[:h, :w] = y`.
steps:
  - id: scatter_over_all
    match: y = ScatterElements(data, 0, updates, axis=axis, reduction="none")
    where: is_static(data) and shape(updates) == shape(data) and shape(data)[axis] == 1
    expect: any
    rewrite: y = updates

  - id: scatter_into_fill
    match: y = ScatterND(data, indices, updates, reduction="none")
    where:
      - rank(indices) == 2 and shape(indices)[1] == 1 and 0 <= min(indices)
      - equal(value(indices)[:, 0], min(indices) + arange(len(indices)))
      - is_constant(scalar(data))
    let:
      rest: "[0] * (rank(data) - 1)"
    expect: any
    rewrite: |
      y = Pad(updates, [min(indices), *rest, shape(data)[0] - max(indices) - 1, *rest], scalar(data))

  # These bring the Pads of one copy together, on the picture's own axes.
  - id: pad_before_moving
    any_of:
      - match: y = Pad(Transpose(x, perm=order), pads, optional(fill), None, mode="constant")
        let:
          sides: reshape(pads, [2, -1])[:, [index(order, axis) for axis in range(rank(x))]]
    where: is_constant(pads)
    expect: any
    repeat: true
    rewrite: |
      y = Transpose(Pad(x, reshape(sides, [-1]), fill), perm=order)
  - id: pad_before_dropping_the_batch
    match: y = Pad(Reshape(x), pads, optional(fill), None, mode="constant")
    where: rank(x) == 4 and shape(x)[0] == 1 and [size + before + after for size, before, after in zip(shape(x)[1:], value(pads)[:3], value(pads)[3:])] == shape(y) if rank(y) == 3 else False
    expect: any
    rewrite: |
      y = Reshape(Pad(x, [0, *value(pads)[:3], 0, *value(pads)[3:]], fill), shape(y))
