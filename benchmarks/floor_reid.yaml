format: 1
name: floor_reid
version: "1.0.0"
summary: Wrong on purpose. Each InstanceNormalization cut down to its scale and shift, to time the rest.
steps:
  - include: lib/prepare
  - match: y = InstanceNormalization(x, gamma, beta)
    expect: 1+
    rewrite: y = Add(Mul(x, reshape(gamma, [1, -1, 1, 1])), reshape(beta, [1, -1, 1, 1]))
  - use: describe
    with: {task: embedding, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
