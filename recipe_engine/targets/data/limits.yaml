# Each release's limits on types, ranks and control flow. The limits of single operators are in constant_inputs.yaml,
# operator_types.yaml and rules/.
# To 10.1: read from onnx/onnx-tensorrt at each release's tag. Later: NVIDIA/TensorRT's changelog.
# tools/agreement compares all these files with real parsers.
#
# Each file in rules/ is a list. A rule fits a node of its `ops`, for the releases `in`, when all of its `when` hold;
# conditions.py has the notation and nodes.py the facts. It is a blocker of the group `attributes` that the parser
# finds, unless `warning`, `group` or `stage` say otherwise. Its `fix` is a key of `fixes`, or the text itself.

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

# APPLY stands for the `recipe apply` line. Semicolons part a fix's alternatives.
fixes:
  apply: APPLY
  fold: "fold it: APPLY"
  flow: "pin the input, so that it can be resolved: APPLY --input-shape ..."
  recipe: "export the model with outputs of fixed size; for a detector's post-processing: APPLY"
  runtime: "export it as a constant; in a detector's post-processing: APPLY"
  smaller: "make the input or the batch smaller; APPLY --input-shape ... does that"
  symmetric: "APPLY makes it symmetric int8; or quantise the float model again, symmetrically to int8"
  integer: "APPLY writes it as Q/DQ nodes; or quantise the float model again, in the QDQ format"
  dynamic: "APPLY turns dynamic quantisation back into floats; TensorRT needs static ranges, so start from the float model"
  retype: export the model with float32, int32 or bool here
  cast: cast to float32 before this node and back after it
  export: export the model without it, or write it in other operators with a recipe (`recipe new`)

# By group, for a finding whose only fix is APPLY, where that cannot help.
manual_fixes:
  structure: export the model again
  types: export the model with float32, int32 or bool here
  constants: export the model with a constant here
  control flow: export the model by tracing, so that this Loop or If is unrolled
  shapes: export the model with fixed shapes here
  other: export the model without it, or write it in other operators with a recipe (`recipe new`)

# The fix for an operator that the release lacks, where it is not `export`.
missing:
  apply: [GreaterOrEqual, LessOrEqual, Mod, ScatterND, HardSwish, LayerNormalization, GroupNormalization, Expand,
          GridSample, Einsum, Attention]
  recipe: [NonMaxSuppression, NonZero]
  flow: [Loop, If]
  fold: [ConstantOfShape, Range]
  integer: [QLinearConv, QLinearMatMul]
  dynamic: [ConvInteger, DynamicQuantizeLinear, MatMulInteger]
parsed_only: {NonMaxSuppression: rtx}

# Where an operator's output has a shape that depends on its input's values, and the inputs that set the others' shapes.
data_dependent: {NonZero: "*", NonMaxSuppression: "<8 || >=8.5", Unique: "*", Compress: "*"}
parsed_as_control_flow: [If, Loop, Scan, RNN, GRU, LSTM, CumSum, ReverseSequence]  # by at least one release
shape_inputs:
  {Reshape: [1], Expand: [1], Tile: [1], ConstantOfShape: [0], Range: [0, 1, 2], Slice: [1, 2, 4], TopK: [1], Pad: [1],
   Resize: [2, 3], Upsample: [1], OneHot: [1], Split: [1]}
