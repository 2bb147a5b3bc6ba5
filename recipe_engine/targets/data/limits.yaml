# What each release refuses in the operators that it has.
# To 10.1: read from onnx/onnx-tensorrt at each release's tag. Later: NVIDIA/TensorRT's changelog.
# tools/agreement holds this file to real parsers.

max_rank: 8

# The releases that take each type in an input or a Cast. No release takes the others.
types:
  {float32: "*", float16: "*", int8: "*", int32: "*", int64: "*", bool: ">=7.0", float64: ">=8.0", uint8: ">=8.5",
   float8e4m3fn: ">=8.6", bfloat16: ">=9.0", int4: ">=10.0", float4e2m1: ">=10.8"}
stored_types: {float64: ">=7.0", uint8: ">=8.0"}
narrowed:
  int64: {in: "<9", to: int32}
  float64: {in: ">=8.0", to: float32}

features:
  local_functions: ">=9.0"
  constant_outputs: ">=7.0"
  computed_condition: ">=8.0"
  same_branch_names: ">=8.4"
  unequal_branches: ">=10.11"
  unbounded_is_uncounted: ">=8.5"
  scan_needs_count: "rtx"
  shapes_by_trip: ">=8.6,!=rtx"  # before, the trip number has an axis too many; after, it is only a warning
  data_shapes: ">=8.5"

# APPLY stands for the `recipe apply` line.
fixes:
  apply: APPLY
  fold: "fold it: APPLY"
  flow: "pin the input, so that it can be resolved: APPLY --input-shape ..."
  recipe: "replace the post-processing with a form of fixed size: APPLY"
  runtime: "export it as a constant; in a detector's post-processing: APPLY"
  smaller: "pin a smaller input or batch: APPLY --input-shape ..."
  retype: export the model with float32, int32 or bool here
  cast: cast to float32 before this node and back after it
  export: export the model without it, or write it in other operators with a recipe (`recipe new`)

# The fix for an operator that the release lacks, where it is not `export`.
missing:
  apply: [GreaterOrEqual, LessOrEqual, Mod, ScatterND, HardSwish, LayerNormalization, GroupNormalization, Expand]
  recipe: [NonMaxSuppression, NonZero]
  flow: [Loop, If]
  fold: [ConstantOfShape, Range]
parsed_only: {NonMaxSuppression: rtx}

# Where an operator's output has a shape that depends on its input's values, and the inputs that set the others' shapes.
data_dependent: {NonZero: "*", NonMaxSuppression: "<8 || >=8.5", Unique: "*", Compress: "*"}
shape_inputs:
  {Reshape: [1], Expand: [1], Tile: [1], ConstantOfShape: [0], Range: [0, 1, 2], Slice: [1, 2, 4], TopK: [1], Pad: [1],
   Resize: [2, 3], Upsample: [1], OneHot: [1], Split: [1]}

# By input position. In the `initializer` releases it must be an initializer or a Constant node;
# in the `foldable` releases it may also be computed from constants.
constant_inputs:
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

# The first rule that fits is reported. `input` is 0 unless given.
operator_types:
  - ops: &float_only [Acos, Acosh, Asin, Asinh, Atan, Atanh, Ceil, Cos, Cosh, Erf, Exp, Floor, Log, Reciprocal, Round, Sin,
                      Sinh, Sqrt, Tan, Elu, HardSigmoid, LeakyRelu, Selu, Sigmoid, Softplus, Softsign, Tanh,
                      ThresholdedRelu]
    in: "*"
    refuses: [int32, int64, bool]
  - {ops: [Abs, Neg], in: "<8.0", refuses: [int32, int64]}
  - {ops: [Sign], in: "<9", refuses: [int32, int64]}
  - {ops: [Relu], in: "*", refuses: [int32]}
  - {ops: [Relu, PRelu, ArgMax, ArgMin, TopK], in: "<=8.5", refuses: [int32, int64]}
  - {ops: [MatMul, Gemm], in: "*", refuses: [int32, int64]}
  - {ops: [Pow], in: "<10.12", refuses: [int32, int64]}
  - {ops: [Pow], input: 1, in: "<10.8", refuses: [int32, int64]}
  - {ops: [Clip], in: "<=8.0", refuses: [int32, int64]}
  - {ops: [Resize, Upsample], in: "<8.5", refuses: [int32, int64]}
  - {ops: [Range], in: "*", refuses: [float16, bfloat16]}
  - {ops: [Celu], in: "*", refuses: [float16, bfloat16]}
  - {ops: [Concat], in: "<=7.1 || 7.2.1", refuses: [bool]}
  - {ops: [Slice, Split, Tile], in: "<8.0", refuses: [bool]}
  - {ops: [Gather, GatherElements, GatherND, Equal], in: "<8.5", refuses: [bool]}
  - {ops: [Where], input: 1, in: "<8.5", refuses: [bool]}
  - {ops: [Resize, Upsample, DepthToSpace, SpaceToDepth, ReduceMax, ReduceMin], in: "*", refuses: [bool]}

# A rule fits a node when all of its `when` hold; conditions.py has the notation and nodes.py the facts.
# It is a blocker of the group `attributes` that the parser finds, unless `warning`, `group` or `stage` say otherwise.
rules:
  # Types
  - except: [Cast, CastLike, Equal, Shape, Size, Loop]
    in: ">=8.5"
    when: ["computed_types == uint8"]
    group: types
    message: &only_cast a uint8 tensor may only go straight into a Cast
    fix: apply
  - {ops: [Equal], in: ">=8.5,!=rtx", when: ["computed_types == uint8"], group: types, stage: build, message: *only_cast,
     fix: apply}
  - {ops: [Equal], in: rtx, when: ["computed_types == uint8", "stored_types == uint8"], group: types, message: *only_cast,
     fix: apply}
  - ops: [Cast, CastLike]
    in: ">=8.5"
    when: ["result_type == uint8", "is_output == no"]
    group: types
    message: only the model's inputs and outputs may be uint8
    fix: retype
  - ops: [Cast]
    in: "8.5"
    when: ["computed_types == uint8", "result_type not_in float32 float16 float64"]
    group: types
    message: uint8 can be cast only to float32 or float16
    fix: cast
  - ops: [Cast]
    in: "8.5"
    when: ["result_type == uint8", "type(0) not_in float32 float16 float64"]
    group: types
    message: only float32 or float16 can be cast to uint8
    fix: cast
  - ops: [Cast]
    in: "6.0"
    when: ["result_type != float32"]
    group: types
    message: this release casts only from float16 to float32
    fix: apply
  - ops: [Cast]
    in: "6.0"
    when: ["result_type == float32", "type(0) != float16"]
    group: types
    message: this release casts only from float16 to float32
    fix: apply
  - ops: &elementwise [Add, Sub, Mul, Div, Min, Max, Sum, Mean, Mod, Equal, Less, LessOrEqual, Greater, GreaterOrEqual, And,
                       Or, Xor]
    in: ">=11"
    when: ["type_count > 1"]
    group: types
    message: "{op}'s inputs must have one type, not {types}"
    fix: cast them to one type
  - ops: *elementwise
    in: "*"
    when: ["broadcasts == no"]
    group: shapes
    message: "{op}'s inputs have shapes that do not broadcast"
    fix: check the input's shape against the one that the model was exported with
  - except: [DequantizeLinear, QuantizeLinear, CastLike, Clip]
    in: ">=10"
    when: ["stored_types == int8"]
    group: types
    stage: build
    message: an int8 constant may only go into DequantizeLinear
    fix: retype
  - ops: [Cast, CastLike]
    in: "*"
    when: ["type(0) in float8e4m3fn int4 float4e2m1"]
    group: types
    stage: build
    message: "{type(0)} may only go into DequantizeLinear"
    fix: retype
  - ops: [Cast, CastLike]
    in: "*"
    when: ["result_type in float8e4m3fn int4 float4e2m1"]
    group: types
    stage: build
    message: "only QuantizeLinear may give {result_type}"
    fix: retype

  # Forms from opsets that the parser does not know
  - ops: [Squeeze, Unsqueeze, Split, ReduceSum]
    in: "<=7.1 || 7.2.1"
    when: ["given(1) == yes"]
    group: opset
    message: "this release reads {op}'s second input only as an attribute, the form before opset 13"
    fix: apply
  - ops: [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd,
                      ReduceSumSquare]
    in: "<10"
    when: ["given(1) == yes"]
    group: opset
    stage: run
    message: this release ignores {op}'s axes input, and reduces over every axis
    fix: apply
  - ops: [ReduceSum, ReduceLogSum]
    in: "<10"
    when: ["size(1) == 0"]
    message: this release's {op} takes no empty list of axes
    fix: apply
  - ops: [Clip, Pad, Resize]
    in: "6.0"
    when: ["opset >= 11", "inputs > 1"]
    group: opset
    message: "this release reads {op} only in its form before opset 11"
    fix: apply
  - ops: [Softmax, LogSoftmax]
    in: "<=7.1 || 7.2.1"
    when: ["opset >= 13", "axis_from_end != -1"]
    group: opset
    stage: run
    message: "this release flattens {op}'s input, as before opset 13"
    fix: apply
  - ops: [Constant]
    in: "<8.0"
    when: ["attributes != value"]
    group: opset
    message: this release reads only a Constant's `value` attribute
    fix: fold
  - ops: [Constant]
    in: ">=8.0"
    when: ["attributes in sparse_value value_string value_strings"]
    message: a Constant cannot be sparse or text
  - ops: [GroupNormalization]
    in: "<10.9"
    when: ["opset >= 21"]
    group: opset
    message: this release reads GroupNormalization only in its form before opset 21
    fix: apply
  - ops: [Resize]
    in: "<10"
    when: ["attributes == axes"]
    group: opset
    stage: run
    message: this release ignores Resize's axes
    fix: apply
  - ops: [Pad]
    in: "<10"
    when: ["given(3) == yes"]
    group: opset
    message: this release ignores Pad's axes
    fix: apply
  - ops: [Shape]
    in: "<10"
    when: ["start != 0"]
    group: opset
    stage: run
    message: &shape_range this release ignores Shape's start and end
    fix: apply
  - {ops: [Shape], in: "<10", when: ["attributes == end"], group: opset, stage: run, message: *shape_range, fix: apply}

  # TopK
  - ops: [TopK]
    in: "*"
    when: ["top_k > 3840"]
    stage: build
    message: TopK's K is {top_k}, above the limit of 3840
    fix: &lower_k "lower K; in a detector's post-processing: APPLY"
  - ops: [TopK]
    in: "<=8.2"
    when: ["top_k > 1024", "top_k <= 3840"]
    warning: true
    message: TopK's K is {top_k}, and this release's headers give 1024 as well as 3840 for the limit
    fix: *lower_k
  - ops: [TopK]
    in: "*"
    when: ["top_k > axis_length"]
    stage: build
    message: TopK's K is {top_k}, but the axis has only {axis_length} elements
    fix: *lower_k
  - ops: [TopK]
    in: "<=8.4"
    when: ["largest == 0"]
    stage: run
    message: this release ignores TopK's largest=0, and gives the largest values
    fix: negate the input and the values instead

  # Resize
  - ops: [Resize]
    in: "<8.5"
    when: ["mode == cubic"]
    message: this release has no cubic Resize
  - ops: [Resize]
    in: "7.0"
    when: ["coordinate_transformation_mode != asymmetric"]
    message: &resize_mode this release has no {mode} Resize with {coordinate_transformation_mode}
    fix: apply
  - ops: [Resize]
    in: "7.1 || 7.2"
    when: ["mode == nearest", "given(3) == no", "coordinate_transformation_mode != asymmetric"]
    message: *resize_mode
    fix: apply
  - ops: [Resize]
    in: "7.1 || 7.2"
    when: ["mode == nearest", "given(3) == yes", "coordinate_transformation_mode not_in asymmetric align_corners"]
    message: *resize_mode
    fix: apply
  - ops: [Resize]
    in: "7.1 || 7.2"
    when: ["mode == linear", "given(3) == no",
           "coordinate_transformation_mode not_in asymmetric half_pixel pytorch_half_pixel"]
    message: this release has no linear Resize with {coordinate_transformation_mode} by scales
    fix: apply
  - ops: [Resize]
    in: "7.1 || 7.2"
    when: ["mode == linear", "given(3) == yes",
           "coordinate_transformation_mode not_in align_corners half_pixel pytorch_half_pixel"]
    message: this release has no linear Resize with {coordinate_transformation_mode} by sizes
    fix: apply
  - ops: [Resize]
    in: "7"
    when: ["mode == nearest", "nearest_mode != floor"]
    message: this release rounds a nearest Resize only with floor, not {nearest_mode}
    fix: apply
  - ops: [Resize]
    in: ">=8.0"
    when: ["coordinate_transformation_mode in tf_crop_and_resize half_pixel_symmetric"]
    message: *resize_mode
  - ops: [Resize]
    in: ">=8.0"
    when: ["coordinate_transformation_mode == tf_half_pixel_for_nn", "nearest_mode != round_prefer_floor"]
    message: a Resize with tf_half_pixel_for_nn must round with round_prefer_floor
    fix: apply
  - ops: [Resize]
    in: "<10"
    when: ["antialias != 0"]
    stage: run
    message: this release ignores Resize's antialias
  - {ops: [Resize], in: ">=10", when: ["antialias != 0"], message: Resize has no antialias}
  - ops: [Resize]
    in: "<10"
    when: ["keep_aspect_ratio_policy != stretch"]
    stage: run
    message: this release ignores Resize's keep_aspect_ratio_policy
  - ops: [Resize]
    in: ">=10"
    when: ["keep_aspect_ratio_policy != stretch"]
    message: Resize has no keep_aspect_ratio_policy but stretch
  - ops: [Resize, Upsample]
    in: "*"
    when: ["mode == linear", "resized_axes < -3"]
    message: a linear Resize may change only the last three axes
  - ops: [Resize]
    in: ">=8.5"
    when: ["mode == cubic", "resized_axes < -2"]
    message: a cubic Resize may change only the last two axes
  - ops: [Resize]
    in: ">=8.4"
    when: ["given(3) == no", "is_input(2) == yes"]
    group: constants
    message: &float_shape "{op}'s shape cannot come from a float input"
    fix: runtime
  - ops: [Upsample, OneHot]
    in: ">=8.4"
    when: ["is_input(1) == yes", "type(1) == float32"]
    group: constants
    message: *float_shape
    fix: runtime
  - ops: [Range]
    in: ">=8.4"
    when: ["input_types in float32 float64"]
    group: constants
    message: *float_shape
    fix: runtime

  # Pad
  - {ops: [Pad], in: "<8.2", when: ["mode != constant"], message: "this release has no {mode} Pad"}
  - {ops: [Pad], in: ">=8.2,<10", when: ["mode == wrap"], message: this release has no wrap Pad}
  - {ops: [Pad], in: ">=8.2,<=10.1", when: ["values(1) < 0"], message: &crop this release's Pad cannot crop, fix: apply}
  - {ops: [Pad], in: ">=8.2,<=10.1", when: ["pads < 0"], message: *crop, fix: apply}
  - {ops: [Pad], in: "<8.2", when: ["values(2) != 0"], message: this release pads only with zeros}
  - {ops: [Pad], in: "<8.2", when: ["value != 0"], message: this release pads only with zeros}
  - {ops: [Pad], in: "<8.0", when: ["padded_axes < -2"], message: this release pads only the last two axes}
  - {ops: [Pad], in: "<=7.0", when: ["rank(0) < 4"], message: this release pads only tensors of four axes or more}

  # Pooling, convolution and normalisation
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
  - {ops: [BatchNormalization], in: ">=8.5", when: ["training_mode != 0"], message: &training "{op} is in training mode",
     fix: &eval export the model in evaluation mode}
  - {ops: [BatchNormalization], in: "<8.5", when: ["training_mode != 0"], stage: run, message: *training, fix: *eval}
  - {ops: [Dropout], in: "*", when: ["values(2) == yes"], message: *training, fix: *eval}
  - {ops: [Dropout], in: "<8.0", when: ["opset >= 10", "outputs > 1"], message: this release cannot give Dropout's mask}
  - {ops: [LayerNormalization], in: "*", when: ["outputs > 1"], message: LayerNormalization cannot give its statistics}
  - ops: [InstanceNormalization]
    in: "<=7.1"
    when: ["static(0) == no"]
    group: shapes
    message: this release's InstanceNormalization needs fixed shapes
    fix: apply
  - ops: [InstanceNormalization]
    in: "<=7.1 || 7.2.1"
    when: ["rank(0) > 4"]
    message: this release's InstanceNormalization takes at most four axes
    fix: apply
  - ops: [InstanceNormalization]
    in: "6.0"
    when: ["epsilon < 0.0000999"]
    group: plugins
    warning: true
    message: this parser raises InstanceNormalization's epsilon to 1e-4, which changes the result
    fix: apply
  - ops: [InstanceNormalization]
    in: "7.0"
    when: []
    group: plugins
    stage: build
    message: InstanceNormalization becomes a plugin that crashes this release when the engine is saved
    fix: apply
  - ops: [InstanceNormalization]
    in: "<10"
    when: []
    group: plugins
    warning: true
    message: InstanceNormalization becomes a plugin, which must be registered before the engine is loaded
    fix: call init_libnvinfer_plugins(logger, "") before deserialising

  # Others
  - ops: [ArgMax, ArgMin]
    in: "*"
    when: ["rank(0) < 2"]
    message: "{op} needs at least two axes"
    fix: unsqueeze its input
  - ops: [Clip]
    in: "*"
    when: ["type(0) == int8", "source(1) in small_input data"]
    group: types
    message: &int8_clip an int8 Clip needs a constant min and max
    fix: cast
  - {ops: [Clip], in: "*", when: ["type(0) == int8", "given(1) == no", "inputs > 1"], group: types, message: *int8_clip,
     fix: cast}
  - ops: [NonMaxSuppression]
    in: "<8.5"
    when: []
    group: shapes
    warning: true
    message: this release pads NonMaxSuppression's output to a fixed size by repeating the last row
    fix: recipe
  - ops: [NonMaxSuppression]
    in: "8.5"
    when: []
    group: shapes
    warning: true
    message: NonMaxSuppression's data-dependent rows can stop this builder with "at most one ShapeHostToDeviceNode"
    fix: recipe
  - ops: [Slice]
    in: ">=7.0"
    when: ["given(3) == no", "size(1) < rank(0)"]
    message: a Slice with no axes must give a start for every axis
    fix: give the node its axes
  - ops: [MatMul]
    in: "*"
    when: ["rank(0) == 1", "rank(1) > 2"]
    message: MatMul cannot multiply a vector by a batch of matrices
    fix: unsqueeze the vector
  - ops: [QuantizeLinear]
    in: ">=10"
    when: ["output_dtype in 2 4 5"]
    group: types
    message: QuantizeLinear cannot give uint8, uint16 or int16
    fix: quantise symmetrically, to int8
  - {ops: [Gemm], in: "*", when: ["rank(0) != 2"], message: Gemm's inputs must have two axes}
  - ops: [Mod]
    in: "*"
    when: ["fmod == 0", "type(0) in float16 bfloat16 float32 float64"]
    message: Mod on floats needs fmod=1
  - ops: [ScatterND, ScatterElements]
    in: "<10"
    when: ["reduction != none"]
    stage: run
    message: this release ignores {op}'s reduction
  - {ops: [ScatterND], in: ">=10", when: ["reduction != none"], message: ScatterND has no reduction}
  - ops: [ScatterND]
    in: ">=10,<10.9"
    when: ["attributes == reduction", "reduction == none"]
    message: this release refuses ScatterND's reduction attribute, even as none
    fix: remove the attribute
  - ops: [ScatterElements]
    in: ">=10,!=rtx"
    when: ["reduction not_in none add mul max min"]
    message: &no_reduction this release has no ScatterElements with the reduction {reduction}
  - {ops: [ScatterElements], in: rtx, when: ["reduction != none"], message: *no_reduction}
  - ops: [GatherElements]
    in: "<=8.0"
    when: ["values(1) < 0"]
    stage: run
    message: this release's GatherElements misreads negative indices
  - ops: [GatherElements]
    in: "<=8.0"
    when: ["static(0) == no"]
    group: shapes
    message: this release's GatherElements needs fixed shapes
    fix: flow
  - ops: [Einsum]
    in: "<10.12"
    when: ["equation_uses in ellipsis diagonal"]
    message: this release's Einsum has no ellipsis or diagonal
  - {ops: [Einsum], in: "<10", when: ["inputs > 2"], message: this release's Einsum takes at most two inputs}
  - {ops: [Trilu], in: "8.5", when: ["rank(0) > 3"], message: this release's Trilu takes at most three axes}
  - {ops: [GridSample], in: "!=rtx", when: ["rank(0) != 4"], message: this release's GridSample needs four axes}
  - {ops: [LSTM], in: "*", when: ["input_forget != 0"], message: LSTM has no input_forget}
  - {ops: [LSTM, GRU, RNN], in: "*", when: ["directions_differ == yes"], message: both directions need the same activations}
  - ops: [QuantizeLinear, DequantizeLinear]
    in: ">=8.0"
    when: ["values(2) != 0"]
    message: "{op}'s zero point must be 0"
    fix: &symmetric quantise symmetrically, to int8
  - ops: [QuantizeLinear, DequantizeLinear]
    in: ">=8.0"
    when: ["source(2) in small_input data", "type(2) != float8e4m3fn"]
    group: constants
    stage: build
    message: "{op}'s zero point must be constant"
    fix: *symmetric
  - ops: [QuantizeLinear, DequantizeLinear]
    in: ">=8.0,<=8.5"
    when: ["given(2) == no"]
    message: this release's {op} needs its zero point
    fix: give it a zero point of 0, as int8
  - ops: [DequantizeLinear]
    in: "*"
    when: ["type(0) in int4 float4e2m1", "odd_size(0) == yes"]
    message: a 4-bit tensor must have an even number of elements
  - {ops: [Attention], in: "*", when: ["outputs > 1"], message: Attention gives only its first output}
  - ops: [Attention]
    in: rtx
    when: ["type(0) == float32"]
    stage: build
    message: &unfused Attention builds only in float16 or bfloat16, with heads of 16 or more
  - {ops: [Attention], in: rtx, when: ["head_size < 16"], stage: build, message: *unfused}
  - {ops: [Attention], in: "*", when: ["softcap != 0"], message: Attention has no softcap}
  - {ops: [Attention], in: "*", when: ["is_causal != 0", "given(3) == yes"], message: Attention cannot be both causal and masked}
  - {ops: [TensorScatter], in: "*", when: ["source(1) == initializer"], stage: build, message: TensorScatter's update cannot be constant}
  - {ops: [TensorScatter], in: "*", when: ["mode != linear"], message: TensorScatter has only the linear mode}
  - {ops: [TensorScatter], in: "*", when: ["rank(0) != 4"], message: TensorScatter's cache must have four axes}
