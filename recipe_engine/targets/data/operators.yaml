# Which releases import each ONNX operator. An operator that is not here is imported by none.
# To 10.1: the importers in onnx/onnx-tensorrt's release tags. Later: NVIDIA/TensorRT's changelog. RTX: run.
">=6.0": [
  Abs, Acos, Acosh, Add, ArgMax, ArgMin, Asin, Asinh, Atan, Atanh, AveragePool, BatchNormalization, Cast, Ceil, Clip,
  Concat, Constant, Conv, ConvTranspose, Cos, Cosh, DepthToSpace, Div, Dropout, Elu, Exp, Flatten, Floor, Gather, Gemm,
  GlobalAveragePool, GlobalMaxPool, HardSigmoid, Identity, ImageScaler, InstanceNormalization, LRN, LSTM, LeakyRelu,
  Log, LogSoftmax, MatMul, Max, MaxPool, Mean, Min, Mul, Neg, PRelu, Pad, ParametricSoftplus, Pow, Reciprocal,
  ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
  ReduceSumSquare, Relu, Reshape, Resize, ScaledTanh, Selu, Shape, Sigmoid, Sin, Sinh, Size, Slice, Softmax, Softplus,
  Softsign, SpaceToDepth, Split, Sqrt, Squeeze, Sub, Sum, Tan, Tanh, ThresholdedRelu, TopK, Transpose, Unsqueeze,
  Upsample]
">=7.0": [
  And, ConstantOfShape, DequantizeLinear, Equal, Erf, Expand, GRU, GlobalLpPool, Greater, Less, Loop, Not, Or,
  QuantizeLinear, RNN, RandomUniform, RandomUniformLike, Range, Scan, Tile, Where]
">=7.1": [If]
# 7.2.1 shipped without these; they came with the parser of 7.2.2.
">=7.2,!=7.2.1": [
  Celu, CumSum, EyeLike, GatherElements, GreaterOrEqual, LessOrEqual, LpNormalization, LpPool, ReverseSequence]
">=8.0,!=rtx": [NonMaxSuppression]  # RTX parses it, but cannot build it
">=8.2": [Einsum, GatherND, IsNaN, Round, Scatter, ScatterElements, ScatterND, Sign]
">=8.4": [HardSwish, Shrink, Xor]
">=8.5": [GridSample, MeanVarianceNormalization, Mod, OneHot, RandomNormal, RandomNormalLike, Trilu]
">=8.5,!=rtx": [NonZero, RoiAlign]
">=8.6": [GroupNormalization, IsInf, LayerNormalization, TRT_FP8DequantizeLinear, TRT_FP8QuantizeLinear]
">=9.2": [Hardmax]
">=10.0": [CastLike, Gelu, Mish, TRT_INT4DequantizeLinear, TRT_INT4QuantizeLinear]
">=10.1,!=rtx": [DeformConv]
">=10.4": [BlackmanWindow, HammingWindow, HannWindow]
">=10.5": [STFT]
">=10.8": [TRT_FP4DynamicQuantize]
">=10.12": [TRT_MXFP8DequantizeLinear, TRT_MXFP8DynamicQuantize, TRT_MXFP8QuantizeLinear]
">=10.14": [Attention]
">=10.15": [RMSNormalization, RotaryEmbedding, TensorScatter]
">=10.16": [DistCollective]
">=11.0": [Swish, TRT_Attention, TRT_KVCacheUpdate, TRT_MoE]
