# Pooling and convolution.
- {ops: [MaxPool, AveragePool, LpPool], in: "*", when: ["dilations != 1"], message: "{op} cannot be dilated"}
- {ops: [MaxPool], in: "*", when: ["outputs > 1"], message: MaxPool cannot give its indices}
- {ops: [LpPool, LpNormalization], in: "*", when: ["p not_in 1 2"], message: "{op}'s p must be 1 or 2"}
- ops: [Conv, ConvTranspose, MaxPool, AveragePool]
  in: "*"
  when: ["rank(0) > 5"]
  message: "{op} has at most three spatial axes"
- ops: [Conv]
  in: ">=8.5,<=10.1"
  when: ["source(1) != initializer", "has_kernel_shape == no"]
  group: constants
  message: &no_kernel_shape a Conv whose weights or bias are the result of a node needs its kernel_shape
  fix: fold
- {ops: [Conv], in: ">=8.5,<=10.1", when: ["source(2) != initializer", "has_kernel_shape == no"], group: constants,
   message: *no_kernel_shape, fix: fold}
- {ops: [ConvTranspose], in: "<=7.0", when: ["dilations != 1"], message: this release cannot dilate ConvTranspose}
