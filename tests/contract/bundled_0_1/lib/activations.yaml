format: 1
name: activations
version: "1.0.0"
summary: Newer activations, by their definitions.
steps:
  - id: hard_swish
    when: not has_op("HardSwish")
    match: y = HardSwish(x)
    inside: any_graph
    expect: any
    rewrite: y = Mul(x, HardSigmoid(x, alpha=1 / 6, beta=0.5))

  - id: gelu_by_erf
    when: has_op("Erf") and not has_op("Gelu")
    match: y = Gelu(x, approximate="none")
    where: dtype(x)
    inside: any_graph
    expect: any
    rewrite: y = Mul(Mul(x, Add(Erf(Div(x, sqrt(2))), 1)), 0.5)

  - id: gelu_by_tanh
    when: not has_op("Gelu")
    match: y = Gelu(x, approximate="tanh")
    where: dtype(x)
    inside: any_graph
    expect: any
    rewrite: |
      inner = Mul(Add(x, Mul(Mul(Mul(x, 0.044715), x), x)), sqrt(2 / 3.141592653589793))
      y = Mul(Mul(x, 0.5), Add(Tanh(inner), 1))

  - id: mish
    when: not has_op("Mish")
    match: y = Mish(x)
    inside: any_graph
    expect: any
    rewrite: y = Mul(x, Tanh(Softplus(x)))

  - id: swish
    when: not has_op("Swish")
    match: y = Swish(x, alpha=alpha)
    where: dtype(x)
    inside: any_graph
    expect: any
    rewrite: y = Mul(x, Sigmoid(x if alpha == 1 else Mul(x, alpha)))

  - id: celu
    when: not has_op("Celu")
    match: y = Celu(x, alpha=alpha)
    where: alpha > 0 and dtype(x)
    inside: any_graph
    expect: any
    rewrite: y = Mul(Elu(Div(x, alpha)), alpha)

  - id: shrink
    when: has_op("Where") and not has_op("Shrink")
    match: y = Shrink(x, bias=bias, lambd=limit)
    where: dtype(x) in ["float32", "float16"]
    inside: any_graph
    expect: any
    rewrite: y = Where(Less(x, -limit), Add(x, bias), Where(Greater(x, limit), Sub(x, bias), 0))
tests:
  - name: none is left for 7.1
    target: "7.1"
    model: &all |
      <ir_version: 10, opset_import: ["" : 20]>
      g (float[4,9] x) => (float[4,9] a, float[4,9] b, float[4,9] c, float[4,9] d, float[4,9] e) {
        a = HardSwish(x)
        b = Gelu(x)
        c = Gelu<approximate = "tanh">(x)
        d = Mish(x)
        e = Celu<alpha = 2.0>(x)
      }
    expect: {matches: {hard_swish: 1, gelu_by_erf: 1, gelu_by_tanh: 1, mish: 1, celu: 1}}
  - name: all stay from 10.0
    target: ">=10"
    model: *all
    expect: {ops: {HardSwish: 1, Gelu: 2, Mish: 1, Celu: 1}}
