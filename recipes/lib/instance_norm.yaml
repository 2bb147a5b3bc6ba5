format: 1
name: instance_norm
version: "1.0.0"
summary: InstanceNormalization in plain ops, where the target would use its plugin.
description: >
  On 7.0 the plugin crashes when the engine is saved, and the 6.0 parser raises its epsilon to 1e-4.
  In every release it must be registered before the engine is loaded. On 8.5, an IBN-a block is faster without it.
parameters:
  instance_norm:
    type: choice
    choices: [auto, plain, keep]
    default: auto
    help: >-
      `plain` writes InstanceNormalization in plain ops, and `keep` leaves it to TensorRT. `auto` is plain up to 7.x,
      and on 8.5 (but not the Jetsons' 8.5.2) where it shares a tensor with a batch norm.
steps:
  - let:
      is_plain: params.instance_norm == "plain" or (params.instance_norm == "auto" and target_is("<8"))
      blocks_are_plain: is_plain or (params.instance_norm == "auto" and target_is("8.5,!=8.5.2"))

  # Half instance norm, half batch norm: one pass over all channels saves the Split and the Concat.
  - id: half_and_half
    when: blocks_are_plain and target_is("<8.5")
    match: &block |
      first, second = Split(x, axis=1)
      y = Concat(
        InstanceNormalization(first, gamma, beta, epsilon=eps),
        BatchNormalization(second, scale, bias, mean, variance, epsilon=batch_eps), axis=1)
    where: &fixed rank(x) == 4 and all([is_constant(weights) for weights in [gamma, beta, scale, bias, mean, variance]])
    let: &by_channel
      channels: [1, -1, 1, 1]
      zeros: full([size(gamma)], 0.0)
      own: reshape(concat([zeros + 1, 0 * value(mean)]), channels)
      means: reshape(concat([zeros, mean]), channels)
      variances: reshape(concat([zeros + eps, variance + batch_eps]), channels)
      scales: reshape(concat([gamma, scale]), channels)
      shifts: reshape(concat([beta, bias]), channels)
    expect: any
    keep_fp32: true
    rewrite: |
      centred = Sub(x, Add(Mul(GlobalAveragePool(x), own), means))
      spread = Add(Mul(GlobalAveragePool(Mul(centred, centred)), own), variances)
      y = Add(Mul(centred, Div(scales, Sqrt(spread))), shifts)

  # A Where hands the whole block to Myelin, which fuses it.
  - id: fused_half_and_half
    when: blocks_are_plain and target_is(">=8.5")
    match: *block
    where: *fixed
    let: *by_channel
    expect: any
    keep_fp32: true
    rewrite: |
      centred = Sub(x, Where(own > 0, ReduceMean(x, axes=[2, 3]), means))
      spread = Where(own > 0, Add(ReduceMean(Mul(centred, centred), axes=[2, 3]), eps), variances)
      y = Add(Mul(centred, Div(scales, Sqrt(spread))), shifts)

  - id: instance_norm
    when: is_plain
    match: y = InstanceNormalization(x, gamma, beta, epsilon=eps)
    where: rank(x) >= 3
    inside: any_graph
    let:
      axes: range(2, rank(x))
      channels: "[1, -1] + [1] * len(axes)"
    expect: any
    keep_fp32: true
    rewrite: |
      centred = Sub(x, ReduceMean(x, axes=axes))
      spread = Sqrt(Add(ReduceMean(Mul(centred, centred), axes=axes), eps))
      y = Add(Mul(centred, Div(Reshape(gamma, channels), spread)), Reshape(beta, channels))

tests:
  - name: a plain instance norm
    target: "<8"
    model: &plain |
      <ir_version: 7, opset_import: ["" : 11]>
      g (float[1, 2, 5, 4] x) => (float[1, 2, 5, 4] y) <float[2] gamma = {1.5, 0.5}, float[2] beta = {0.25, -1}> {
        y = InstanceNormalization <epsilon = 0.01> (x, gamma, beta)
      }
    expect:
      matches: {instance_norm: 1, half_and_half: 0}
      ops: {InstanceNormalization: 0}
  - name: newer releases keep the op
    target: ">=8"
    model: *plain
    expect:
      ops: {InstanceNormalization: 1}
  - name: half instance norm and half batch norm, on request
    target: "<8.5"
    set: {instance_norm: plain}
    model: &halves |
      <ir_version: 7, opset_import: ["" : 11]>
      g (float[1, 4, 5, 4] x) => (float[1, 4, 5, 4] y)
      <float[2] a = {1.5, 0.5}, float[2] b = {0.25, -1}, float[2] c = {0.75, 2}, float[2] d = {0.5, 3}> {
        first, second = Split <axis = 1, split = [2, 2]> (x)
        own = InstanceNormalization <epsilon = 0.01> (first, a, b)
        shared = BatchNormalization <epsilon = 0.1> (second, c, a, b, d)
        y = Concat <axis = 1> (own, shared)
      }
    expect:
      matches: {half_and_half: 1, instance_norm: 0}
      ops: {Split: 0, Concat: 0, Where: 0}
  - name: the same from 8.5, in ops that TensorRT fuses
    target: ">=8.5"
    set: {instance_norm: plain}
    model: *halves
    expect:
      matches: {fused_half_and_half: 1, instance_norm: 0}
      ops: {Split: 0, Concat: 0, Where: 2}
