# The types that an operator refuses. The first rule that fits is reported. `input` is 0 unless given.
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
