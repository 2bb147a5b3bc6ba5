format: 1
name: norms
version: "1.0.0"
summary: Layer, group, RMS, mean-variance and Lp normalisation in plain ops, with their statistics in FP32.
steps:
  - id: layer_norm
    any_of:  # no release gives the statistics
      - match: y, mean, inverse = LayerNormalization(x, scale, optional(bias), axis=axis, epsilon=eps)
        where: users(mean) > 0 and users(inverse) > 0
      - match: y, _, inverse = LayerNormalization(x, scale, optional(bias), axis=axis, epsilon=eps)
        where: users(inverse) > 0
      - match: y, mean, *_ = LayerNormalization(x, scale, optional(bias), axis=axis, epsilon=eps)
        where: users(mean) > 0
      - match: y, *results = LayerNormalization(x, scale, optional(bias), axis=axis, epsilon=eps)
        where: len(results) > 0 or not has_op("LayerNormalization")
    where: rank(x) > 0 and dtype(x)
    inside: any_graph
    let:
      axes: range(axis % rank(x), rank(x))
      is_half: dtype(x) in ["float16", "bfloat16"]
    expect: any
    keep_fp32: true
    rewrite: |
      wide = Cast(x, to="float32") if is_half else x
      mean = ReduceMean(wide, axes=axes)
      centred = Sub(wide, mean)
      spread = Sqrt(Add(ReduceMean(Mul(centred, centred), axes=axes), eps))
      inverse = Reciprocal(spread)
      normal = Div(centred, spread)
      scaled = Mul(Cast(normal, to=dtype(x)) if is_half else normal, scale)
      y = Add(scaled, bias) if bias else scaled

  # Opset 18 has a scale for each group, and opset 21 for each channel.
  - id: group_norm
    match: y = GroupNormalization(x, scale, bias, num_groups=groups, epsilon=eps)
    where:
      - rank(x) >= 2 and None not in shape(x)[1:] and dtype(x)
      - >-
        not has_op("GroupNormalization") or (target.max_opset < 21 and size(scale) == shape(x)[1])
        or (target.is_rtx and product(shape(x)[2:]) == 1)
    inside: any_graph
    let:
      is_half: dtype(x) in ["float16", "bfloat16"]
      rows: shape(x)[0] or -1
      area: product(shape(x)[2:])
      each: "[1, groups, size(scale) // groups, 1]"
    expect: any
    keep_fp32: true
    rewrite: |
      grouped = Reshape(Cast(x, to="float32") if is_half else x, [rows, groups, shape(x)[1] // groups, area])
      centred = Sub(grouped, ReduceMean(grouped, axes=[2, 3]))
      normal = Div(centred, Sqrt(Add(ReduceMean(Mul(centred, centred), axes=[2, 3]), eps)))
      scaled = Mul(Cast(normal, to=dtype(x)) if is_half else normal, Reshape(scale, each))
      y = Reshape(Add(scaled, Reshape(bias, each)), [rows, *shape(x)[1:]])

  - id: rms_norm
    when: not has_op("RMSNormalization")
    match: y = RMSNormalization(x, scale, axis=axis, epsilon=eps)
    where: rank(x) > 0 and dtype(x) == dtype(scale)
    inside: any_graph
    let:
      is_half: dtype(x) in ["float16", "bfloat16"]
    expect: any
    keep_fp32: true
    rewrite: |
      wide = Cast(x, to="float32") if is_half else x
      normal = Div(wide, Sqrt(Add(ReduceMean(Mul(wide, wide), axes=range(axis % rank(x), rank(x))), eps)))
      y = Mul(Cast(normal, to=dtype(x)) if is_half else normal, scale)

  - id: mean_variance_norm
    match: y = MeanVarianceNormalization(x, axes=axes)
    where: dtype(x) == "float16" or (dtype(x) == "float32" and not has_op("MeanVarianceNormalization"))
    inside: any_graph
    expect: any
    keep_fp32: true
    rewrite: |
      wide = x if dtype(x) == "float32" else Cast(x, to="float32")
      centred = Sub(wide, ReduceMean(wide, axes=axes))
      normal = Div(centred, Add(Sqrt(ReduceMean(Mul(centred, centred), axes=axes)), 1e-9))
      y = normal if dtype(x) == "float32" else Cast(normal, to=dtype(x))

  - id: lp_norm
    when: has_op("Where") and not has_op("LpNormalization")
    match: y = LpNormalization(x, axis=axis, p=p)
    where: p in [1, 2] and dtype(x)
    inside: any_graph
    expect: any
    keep_fp32: true
    rewrite: |
      length = ReduceL1(x, axes=[axis]) if p == 1 else ReduceL2(x, axes=[axis])
      y = Div(x, Where(Equal(length, 0), 1, length))
tests:
  - name: layer norm, before 8.6
    target: "<8.6"
    model: &layer |
      <ir_version: 8, opset_import: ["" : 17]>
      g (float[2,5,3] x) => (float[2,5,3] y) <float[3] scale = {1, 2, -3}, float[3] bias = {0.5, 0, 1}> {
        y = LayerNormalization(x, scale, bias)
      }
    expect: {matches: {layer_norm: 1}}
  - name: layer norm stays from 8.6
    target: ">=8.6"
    model: *layer
    expect: {ops: {LayerNormalization: 1}}
  - name: group norm by channel, also where the release has the op but not opset 21
    target: "<10.16,!=9.0"  # 9.0 also needs lib/spelling
    model: |
      <ir_version: 10, opset_import: ["" : 21]>
      g (float[2,4,3,3] x) => (float[2,4,3,3] y) <float[4] scale = {1, 2, -3, 4}, float[4] bias = {0.5, 0, 1, 2}> {
        y = GroupNormalization<num_groups = 2>(x, scale, bias)
      }
    expect: {matches: {group_norm: 1}}
