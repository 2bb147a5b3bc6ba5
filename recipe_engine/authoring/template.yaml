format: 1
name: "NAME"
version: "0.1.0"
summary: Say in one line which models this is for.
# targets: ">=7.1"   # the TensorRT releases that it claims; without this, all

# What users can change with `--set NAME=VALUE`. Steps read it as `params.NAME`.
parameters:
  multiply:
    type: bool
    default: true
    help: Write a division by a constant as a multiplication.

steps:
  # Pin the input, work out every shape, and fold the constants. Patterns are written against this plain form,
  # which `recipe apply NAME.yaml MODEL --dump-steps steps` saves for a viewer such as Netron.
  - include: lib/prepare

  # Put your own steps in place of this one. `recipe match NAME.yaml MODEL` shows what each finds.
  - id: divide
    when: params.multiply
    match: |                # ops are written as calls or as arithmetic; lower-case names capture tensors
      y = Div(x, divisor)   # or: y = x / divisor
    where:                  # conditions on the captures
      - is_constant(divisor)
      - dtype(x) == "float32"
    expect: any             # or 1, 0-1, 2+: any other count is an error
    rewrite: |              # assigning to `y` replaces it; arithmetic on constants is done at once
      y = x * (1 / divisor)

  # Rewrite whatever the target lacks.
  - include: generic

# `recipe test NAME.yaml` converts each model for every claimed target, checks it, and compares it with its source.
tests:
  - name: a constant divisor becomes a factor
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1, 8] x) => (float[1, 8] y) <float four = {4}> {
        y = Div(x, four)
      }
    expect:
      matches: {divide: 1}
      ops: {Div: 0, Mul: 1}
  - name: a computed divisor stays
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1, 8] x) => (float[1, 8] y) {
        positive = Exp(x)
        y = Div(x, positive)
      }
    expect:
      matches: {divide: 0}
