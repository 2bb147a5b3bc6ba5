format: 1
name: matching
version: "1.0.0"
summary: One pattern with a repeated capture, commuting inputs and a bounded search, to time the matcher.
steps:
  - id: block
    match: |
      gated = Mul(Sigmoid(x), x)
      y = Add(x, upstream(gated, within=2))
    expect: 1+
    rewrite: y = Sub(x, gated)
