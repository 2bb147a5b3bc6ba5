# The inputs that must be constant, by operator and position.
# In the `initializer` releases such an input must be an initializer or a Constant node;
# in the `foldable` releases it may also be computed from constants.
BatchNormalization:
  1: {name: scale, initializer: "<8.0"}
  2: {name: bias, initializer: "<8.0"}
  3: {name: mean, initializer: "<8.0"}
  4: {name: variance, initializer: "<8.0"}
Clip:
  1: {name: min, initializer: "<=8.0"}
  2: {name: max, initializer: "<=8.0"}
Conv:
  1: {name: weights, initializer: "<8.0"}
  2: {name: bias, initializer: "<8.5"}
ConvTranspose:
  1: {name: weights, initializer: "<8.2"}
  2: {name: bias, initializer: "<8.5"}
CumSum:
  1: {name: axis, initializer: "<10.8"}
DequantizeLinear: &quantize
  1: {name: scale, initializer: "<8.0"}
  2: {name: zero point, initializer: "<8.0"}
QuantizeLinear: *quantize
Dropout:
  2: {name: training_mode, initializer: ">=8.0"}
InstanceNormalization:
  1: {name: scale, initializer: "<10"}
  2: {name: bias, initializer: "<10"}
NonMaxSuppression:
  2: {name: max_output_boxes_per_class, initializer: "<8.5"}
  3: {name: iou_threshold, initializer: "<8.5"}
  4: {name: score_threshold, initializer: "<8.5"}
Pad:
  1: {name: pads, initializer: "<8.2"}
  2: {name: constant_value, initializer: "<8.2"}
  3: {name: axes, initializer: ">=10.0,<10.4"}
Range:
  0: {name: start, initializer: "<8.4", when: &float_range ["type(0) == float32"]}
  1: {name: limit, initializer: "<8.4", when: *float_range}
  2: {name: delta, initializer: "<8.4", when: *float_range}
ReduceL1: &reduce
  1: {name: axes, initializer: ">=10,!=rtx", foldable: ">=10"}
ReduceL2: *reduce
ReduceLogSum: *reduce
ReduceLogSumExp: *reduce
ReduceMax: *reduce
ReduceMean: *reduce
ReduceMin: *reduce
ReduceProd: *reduce
ReduceSum:
  1: {name: axes, initializer: "!=rtx", foldable: "*"}
ReduceSumSquare: *reduce
Reshape:
  1: {name: shape, initializer: "6.0"}
Resize:
  1: {name: scales, initializer: "<8.4", when: ["opset < 11"]}
  2: {name: scales, initializer: "<8.4", when: ["given(3) == no"]}
Slice:
  1: {name: starts, initializer: "6.0"}
  2: {name: ends, initializer: "6.0"}
  3: {name: axes, initializer: "<10.3"}
Split:
  1: {name: sizes, initializer: "<8.2"}
Squeeze:
  1: {name: axes, initializer: "<10.7", foldable: "*"}
STFT:
  1: {name: frame_step, initializer: "*"}
  3: {name: frame_length, initializer: "*"}
TopK:
  1: {name: K, initializer: "<=8.5"}
Unsqueeze:
  1: {name: axes, initializer: "<10.7", foldable: "*"}
Upsample:
  1: {name: scales, initializer: "<8.4"}
