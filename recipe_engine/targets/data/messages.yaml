# Messages of TensorRT, its parser, trtexec and CUDA, with their causes.
#   patterns    regular expressions; the first group that matches is {name}, and {since} says which release imports it
#   examples    log lines that the tests feed to `explain`
#   supersedes  vaguer entries to leave out when this one is found
#   aftermath, harmless   shown only when nothing else is found

# Types
- id: uint8-input
  patterns: ['Unsupported ONNX data type: UINT8']
  title: This release has no uint8 inputs
  cause: TensorRT takes a uint8 input only from 8.5 on.
  fix: Make the input float32, with the same 0 to 255 values. Other blockers usually wait behind this one.
  command: &apply recipe apply MODEL --target TARGET
  supersedes: [input-type]
  examples: ['Unsupported ONNX data type: UINT8 (2)']
- id: uint8-inside
  patterns: ['Found (?:invalid|unsupported) input type of UINT8', 'does not support UINT8 types for intermediate']
  title: A uint8 tensor is used inside the graph
  cause: From 8.5 an input may be uint8, but it must go straight into a Cast. Here it reaches another node first, often
    in a preprocessing Loop.
  fix: Resolve the preprocessing for a fixed input shape, or make the input float32.
  command: *apply
  examples:
    - '[8] Found invalid input type of UINT8'
    - 'legalUINT8: TensorRT does not support UINT8 types for intermediate tensors.'
- id: input-type
  patterns: ['Unsupported ONNX data type: (\w+)', 'Failed to convert ONNX dat[ae] type', 'convertDtype\(onnx']
  title: The model uses a type that this release lacks
  cause: An input, an output or a Cast has a type such as uint16, string or a sequence, or uint8 before 8.5.
  fix: Export the model with float32, int32 or bool there.
  command: &check recipe check MODEL --target TARGET
  examples: ['Unsupported ONNX data type: UINT16 (4)']
- id: same-weights-two-types
  patterns: ['Weights of same values but of different types']
  title: The parser mistook two constants for one
  cause: Constants of different types ended up with the same stored values. It was seen on 8.5.3, at a ConstantOfShape.
  fix: Fold the ConstantOfShape nodes at a fixed input shape.
  command: *apply
  examples: ['[E] [TRT] 3: Weights of same values but of different types are used in the network!']
- id: mixed-types
  patterns: ['must have same input types', 'has incompatible input types']
  title: A node's inputs have different types
  cause: A strongly typed network, as in 11 and RTX, does not convert types by itself. A partial FP16 conversion often
    leaves one input in float32.
  fix: Convert to FP16 from the float32 model, with Casts at each border.
  command: recipe apply MODEL --target TARGET --precision fp16
  examples: ['ElementWiseOperation SUM must have same input types. But they are of types Float and Half.']
- id: int64-narrowed
  harmless: true
  patterns: ['generated with INT64 weights', 'outside the range of INT32 was clamped']
  title: int64 was narrowed to int32
  cause: Releases before 9 have no int64. This is a warning, and harmless for shapes and indices.
  fix: Bind int64 inputs and outputs as int32. If the build failed, the cause is in a later line.
  examples: ['[W] Your ONNX model has been generated with INT64 weights, while TensorRT does not natively support INT64.']

# Operators and constants
- id: data-dependent-operator
  patterns:
    - '(?:could not find plugin:?|No importer registered for op:) (NonZero|NonMaxSuppression|Unique)\b'
    - '(NonZero) plugin creator version'
  title: This release has no {name}
  cause: The number of rows that {name} gives depends on the data. {since} RTX builds no such operator.
  fix: Replace the whole post-processing with a form of fixed size.
  command: *apply
  supersedes: [missing-operator, no-importer, plugin-not-found]
  examples:
    - '[E] [TRT] INVALID_ARGUMENT: getPluginCreator could not find plugin NonZero version 1'
    - 'NonZero plugin creator version 1 was not found in plugin registry.'
- id: plugin-not-registered
  patterns:
    - 'could not find plugin:? (InstanceNormalization_TRT)'
    - 'Cannot deserialize plugin since corresponding IPluginCreator not found'
  title: The engine needs a plugin that is not registered
  cause: The parser registers NVIDIA's plugins by itself, so building works. A program that only loads the engine must
    register them. Before 10, InstanceNormalization becomes such a plugin.
  fix: Call trt.init_libnvinfer_plugins(logger, "") before deserialising (initLibNvInferPlugins in C++), and load any
    library of your own.
  command: recipe run ENGINE IMAGE
  supersedes: [missing-operator, missing-plugin]
  examples:
    - 'INVALID_ARGUMENT: getPluginCreator could not find plugin InstanceNormalization_TRT version 001'
    - 'Cannot deserialize plugin since corresponding IPluginCreator not found in Plugin Registry'
- id: missing-plugin
  patterns: ['(?:could not find plugin:?|Cannot find plugin:) (\w+_TRT)\b']
  title: The plugin {name} is not there
  cause: '{since} 11 dropped the older NMS plugins, and RTX has none. If this came while loading an engine, the plugins
    were not registered.'
  fix: Convert the exported model for this release. When loading, call trt.init_libnvinfer_plugins(logger, "") first.
  command: *apply
  supersedes: [missing-operator, no-importer, plugin-not-found]
  examples: ['getPluginCreator could not find plugin EfficientNMS_TRT version 1']
- id: missing-operator
  patterns:
    - '(?:could not find plugin:?|Cannot find plugin:) (\w+)'
    - 'operator: (\w+) \(checkFallbackPluginImporter\)'
  title: This release has no {name}
  cause: The parser looks an operator that it lacks up as a plugin, which is why the message speaks of one. {since}
  fix: Write it in other operators, or load a plugin library that has it.
  command: *check
  supersedes: [no-importer, plugin-not-found]
  examples:
    - '[E] [TRT] 3: getPluginCreator could not find plugin: Round version: 1'
    - 'In node 11 with name: /a and operator: Det (checkFallbackPluginImporter): INVALID_NODE: creator'
- id: no-importer
  # With "Attempting to import as plugin" after it, this line only announces a lookup that may well succeed.
  patterns: ['No importer registered for op: (\w+)\b(?!\. Attempting)']
  title: This release has no {name}
  cause: '{since} 6.0 and 7.0 cannot import plugin nodes either.'
  fix: Write it in other operators, or leave it to the host.
  command: *check
  examples: ['[8] No importer registered for op: Mod']
- id: plugin-not-found
  patterns: ['Plugin not found, are the plugin name']
  title: The model has an operator that this release lacks
  cause: The parser looks an operator that it lacks up as a plugin, and found none.
  fix: List every such operator, then write them in others or load a plugin library.
  command: *check
  examples: ['[8] Assertion failed: creator && "Plugin not found, are the plugin name, version, and namespace correct?"']
- id: top-k-not-constant
  patterns: ['only supports input K as an initializer']
  title: TopK's K is computed
  cause: To 8.5, K must be an initializer. Detectors compute it as the smaller of a cap and the number of candidates.
  fix: Replace the post-processing with a form of fixed size.
  command: *apply
  supersedes: [not-constant]
  examples: ['This version of TensorRT only supports input K as an initializer. Try applying constant folding']
- id: top-k-too-large
  patterns: ['K exceeds the maximum value allowed', 'k <= (?:kMAX_TOPK_K|MAX_TOPK_K)']
  title: TopK's K is above 3840
  cause: No release selects more than 3840 elements.
  fix: Lower the number of candidates before NMS.
  command: *apply
  examples: ['ITopKLayer TopK_1: TopK_1: K exceeds the maximum value allowed (3840).']
- id: if-condition
  patterns: ['If condition must be an? initializer']
  title: An If's condition is computed
  cause: 7.1 and 7.2 take only a constant condition. Exporters write such Ifs for a squeeze of unknown size.
  fix: Pin the input, so that the branch is known.
  command: &pin recipe apply MODEL --target TARGET --input-shape SHAPE
  supersedes: [not-constant]
  examples: ['Assertion failed: cond.is_weights() && cond.weights().count() == 1 && "If condition must be a initializer!"']
- id: not-constant
  patterns:
    - '(?:must be|required to be) an? initializer'
    - 'Assertion failed: \(?\w+(?:\.at\(\d\))?\.is_weights\(\)'
    - 'axes\w*\.(?:allV|v)aluesKnown\(\)'
    - 'must resolve to a build-time constant'
  title: An input that must be constant is computed
  cause: The parser takes only an initializer or a Constant there. Even an Identity or a Cast of a constant does not count.
  fix: Fold the constants, at a fixed input shape.
  command: *apply
  examples:
    - '[8] Assertion failed: inputs.at(1).is_weights()'
    - 'Assertion failed: scales.is_weights() && "Resize scales must be an initializer!"'
    - '[8] Assertion failed: axes.allValuesKnown()'
- id: resize-mode
  patterns: ['transformationMode == "', 'only supports floor nearest_mode', 'does not support cubic interpolation']
  title: This release lacks that form of Resize
  cause: 7.x has only some coordinate modes and rounds only with floor. Cubic came with 8.5.
  fix: Write the Resize in a form that the release has.
  command: *apply
  examples: ['[8] Assertion failed: (transformationMode == "asymmetric") && "This version of TensorRT only supports asymmetric resize!"']
- id: missing-attribute
  patterns: ['Attribute not found: (\w+)']
  title: The parser wants the attribute {name}
  cause: Either the model's opset is newer than the parser, and {name} has become an input; or this is a plugin node
    on 7.1, which needs every attribute that the plugin lists.
  fix: Convert the opset down, or add the attribute.
  command: *check
  examples: ["terminate called after throwing an instance of 'std::out_of_range'  what():  Attribute not found: axes"]

# Control flow and shapes
- id: loop-volume
  patterns: ['LoopOutput.{0,200}volume exceeds', 'volume exceeds.{0,60}dimensions are \[(?:2147483647|1024),']
  title: A Loop's output is sized for its largest trip count
  cause: A scan output is as long as the trip limit, which is 2147483647 for an unbounded Loop and 1024 for one with
    none. Memory is not the problem.
  fix: Pin the input shape, so that the Loop can be resolved.
  command: *pin
  supersedes: [volume]
  examples:
    - '[E] [TRT] (Unnamed Layer* 43) [LoopOutput]_output: tensor volume exceeds (2^31)-1, dimensions are [2147483647,3]'
    - 'tensor volume exceeds (2^31)-1, dimensions are [1024,96,150,150]'
- id: volume
  patterns: ['[Tt]ensor volume exceeds', 'volume of \d+ exceeds']
  title: A tensor has too many elements
  cause: To 10.10, a tensor has fewer than 2^31 elements at the largest shape of the profile.
  fix: Lower the largest batch or input size.
  command: *check
  examples: ['tensor volume exceeds (2^31)-1, dimensions are [64,256,512,512]']
- id: loop-without-limit
  patterns: ['cannot infer the shape of scan output']
  title: A Loop has no trip limit
  cause: This release must know the length of a scan output beforehand.
  fix: Pin the input shape, so that the Loop can be resolved.
  command: *pin
  examples: ['TensorRT cannot infer the shape of scan output u since no trip limit was set.']
- id: loop-changes-shape
  patterns: ['IRecurrenceLayer (?:must have inputs with same shape|inputs must have the same dimensions)']
  title: A value changes shape from one trip of a Loop to the next
  cause: TensorRT's loops carry values of one shape. Exporters grow a tensor there to collect results.
  fix: Pin the input shape and batch, so that the Loop can be resolved.
  command: *pin
  examples: ['[Recurrence]: IRecurrenceLayer must have inputs with same shape. First input x has shape [2,8]']
- id: if-shapes
  patterns: ['IIfConditionalOutputLayer inputs must have the same shape', 'Must have inputs with equal ranks when condition']
  title: An If's branches give different shapes
  cause: Before 10.11 both must give one shape, and later one rank. Exporters write such Ifs for a squeeze of unknown
    size, and for the case of no detections.
  fix: Pin the input, so that the branch is known; in a detector, replace the post-processing.
  command: *pin
  examples: ['[E] If_534_OutputLayer: IIfConditionalOutputLayer inputs must have the same shape.']
- id: shape-host-to-device
  patterns: ['at most one ShapeHostToDeviceNode']
  title: The builder fails on data-dependent shapes
  cause: An assertion inside the 8.5 builder. In the report that we have, it went once NonMaxSuppression was removed. A
    Jetson Xavier cannot move past 8.5.
  fix: Replace the post-processing with a form of fixed size.
  command: *apply
  examples: ['Error Code 2: Internal Error (Assertion !holder failed. each train expected to have at most one ShapeHostToDeviceNode)']
- id: not-a-shape-tensor
  patterns: ['cannot be used to compute a shape tensor', 'is a shape tensor and must have type']
  title: A shape is computed from data
  cause: Before 8.5, shapes may come only from other shapes and integer inputs. A float input never sets one.
  fix: Pin the input and fold the shapes; in a detector, replace the post-processing.
  command: *apply
  examples: ['Error Code 9: Internal Error (TopK_5: an ITopKLayer cannot be used to compute a shape tensor)']
- id: no-profile
  patterns: ['no optimization profile has been defined', 'profile is missing values for shape input']
  title: The build needs a range of shapes
  cause: An input has a size that is not fixed, or its values set a shape. On 8.5, NonMaxSuppression needs a profile too,
    even an empty one.
  fix: Pin the input, or give its range.
  command: recipe build MODEL --input-shape SHAPE
  examples: ['Internal Error (Network has dynamic or shape inputs, but no optimization profile has been defined.)']
- id: shape-constraints
  patterns: ['violate shape constraints', '[Rr]eshape would change volume', 'dimensions must be conformable']
  title: The input shape does not fit the graph
  cause: Sizes from the export, often a batch of 1, are written into Reshapes and constants.
  fix: Build at the exported shape, or let a recipe rewrite the graph for another.
  command: recipe apply MODEL --target TARGET --batch N
  examples: ["Internal Error (kOPT values for profile 0 violate shape constraints: condition '==' violated. Concat_351)"]

# Edited graphs and plugin nodes
- id: plugin-without-inputs
  patterns: ['NMS\w*Plugin::getOutputDataType']
  title: The NMS plugin's node has no inputs
  cause: That function reads only the type of the first input, so a crash in it points to a node that lost its inputs
    when the graph was edited. "Successfully created plugin" is logged before inputs are looked at. Memory is not the
    cause.
  fix: Start again from the exported model, and let a recipe write the node.
  command: *apply
  examples: ['#0  0x0000007fab0d4a28 in nvinfer1::plugin::BatchedNMSPlugin::getOutputDataType(int, nvinfer1::DataType const*, int) const ()']
- id: cycle
  patterns: ['Graph contains a cycle', 'Output name is not unique', 'Failed to sort the model topologically', 'toposort\(graph']
  title: The graph cannot be put in order
  cause: A node depends on its own output, or two nodes write one name. Editing a graph by hand does this.
  fix: Find the nodes with `recipe check`, or start again from the exported model.
  command: *check
  examples: ['ERROR: Graph contains a cycle']
- id: dangling-input
  patterns: ['tensors\(\)\.count\((?:inputName|output\.name\(\))\)', 'Node input was not registered']
  title: A tensor is read but never written
  cause: An edit removed or renamed the node that gave it.
  fix: Find the tensor with `recipe check`, or start again from the exported model.
  command: *check
  examples: ['[5] Assertion failed: ctx->tensors().count(inputName)']
- id: plugin-input-count
  patterns: ['Assertion failed: nbInput(?:s|Dims) == 2']
  title: The NMS plugin did not get exactly two inputs
  cause: It takes boxes [B, N, 1, 4] and scores [B, N, C], and gives four outputs. It cannot stand in for one ONNX
    NonMaxSuppression node, whose scores are [B, C, N] and whose one output is indices.
  fix: Replace the whole post-processing, from the exported model.
  command: *apply
  examples: ['Assertion failed: nbInputs == 2', 'Assertion failed: nbInputDims == 2']
- id: nms-enqueue
  patterns: ['nmsPlugin\.cpp, ?118\b']
  title: NMS_TRT's kernels failed, most likely for want of a buffer
  cause: The plugin has two outputs, detections and their count, so an engine with one input has three bindings. With
    only two buffers, the count is written through an invalid pointer.
  fix: Allocate a buffer for every binding.
  command: recipe run ENGINE IMAGE
  supersedes: [plugin-assertion]
  examples: ['#assertion/home/user/TensorRT/plugin/nmsPlugin/nmsPlugin.cpp,118']
- id: plugin-assertion
  patterns: ['#assertion.{0,200}[nN][mM][sS]Plugin\.cpp', 'Could not create (?:the )?plugin', 'not found in required attributes']
  title: A plugin refused its inputs or attributes
  cause: A rank, a size, or an attribute's type or value breaks the plugin's contract. A threshold written as an integer
    is enough.
  fix: Check the node against the contract.
  command: *check
  examples: ['#assertionbatchedNMSPlugin.cpp,70', 'Assertion failed: plugin && "Could not create plugin"']
- id: plugin-crash-on-save
  patterns: ['ArchiveWriteUtils::save.{0,300}PluginV2Parameters']
  title: The InstanceNormalization plugin crashes when the engine is saved
  cause: In 7.0 the plugin's clone() leaves its namespace unset, which shows only on serialising.
  fix: Write InstanceNormalization in plain operators, which needs no plugin.
  command: *apply
  examples: ['#1  in nvinfer1::rt::ArchiveWriteUtils::save(nvinfer1::rt::WriteArchive&, nvinfer1::PluginV2Parameters const&) ()']

# INT8
- id: dequantize-type
  patterns: ['only activation types allowed as input to this layer', 'IDequantizeLayer.*input has type Int32']
  title: DequantizeLinear got a type that it does not take
  cause: Most often that is an int32 bias, which onnxruntime's quantiser writes. TensorRT takes biases only as floats.
  fix: Keep the bias in float. `recipe apply` folds it, and keeps the other Q/DQ nodes.
  command: *apply
  examples: ['[E] Error[3]: conv.bias_DequantizeLinear: only activation types allowed as input to this layer.']
- id: zero-point
  patterns: ['shiftIsAllZeros', 'Non-zero zero point is not supported', 'only supports symmetric quantization']
  title: A zero point is not 0
  cause: TensorRT takes only symmetric quantisation, and this model is asymmetric, or uint8.
  fix: Quantise the float model statically and symmetrically, to int8. `recipe apply` makes this one symmetric, at the cost
    of up to one bit.
  command: *apply
  examples: ['Assertion failed: shiftIsAllZeros(zeroPoint) && "TRT only supports symmetric quantization"']
- id: int8-weights
  patterns: ['invalid weights type of Int8']
  title: This release takes no int8 constants
  cause: To 8.2, weights must be floats behind a QuantizeLinear and a DequantizeLinear, and a zero point may pass no node.
  fix: Write the weights so, which changes no result.
  command: *apply
  examples: ['[network.cpp::addConstant::1052] Error Code 3: Internal Error (c: invalid weights type of Int8)']
- id: integer-operators
  patterns: ['(?:No importer registered for op:|could not find plugin:?) +(QLinear\w+|QGemm|\w+Integer|DynamicQuantize\w+)']
  title: TensorRT has no {name}
  cause: The model was quantised for onnxruntime, dynamically or in its QOperator format. TensorRT reads only Q/DQ nodes
    with constant scales.
  fix: "`recipe apply` rewrites these operators. Calibrating the float model with `--precision int8` does better."
  command: *apply
  supersedes: [missing-operator, missing-plugin, no-importer, plugin-not-found, plugin-not-registered]
  examples: ['No importer registered for op: DynamicQuantizeLinear. Attempting to import as plugin.']
- id: int8-flag
  patterns: ['(?i:int8) is not configured in the builder']
  title: A Q/DQ model was built without the INT8 flag
  cause: Before TensorRT 11, Q/DQ nodes need the flag, though they need no calibrator.
  fix: Give trtexec --int8, or set BuilderFlag.INT8. `recipe build` sets it for any Q/DQ model.
  command: recipe build MODEL
  examples: ['Internal Error (Int8 precision has been set for a layer or layer output, but int8 is not configured in the builder)']
- id: no-int8-hardware
  patterns: ['(?i:int8) support requested on hardware without native', 'INT8 not supported by platform']
  title: This GPU has no INT8 arithmetic
  cause: A Jetson Nano, TX1 or TX2 has none. Xavier, Orin and Thor have it.
  fix: Build in FP16.
  command: &fp16 recipe apply MODEL --target TARGET --precision fp16
  examples: ['[W] [TRT] Int8 support requested on hardware without native Int8 support, performance will be negatively affected.']
- id: no-scales
  patterns: ['Calibration failure occurred with no scaling factors detected']
  title: An INT8 build has no ranges
  cause: The model has no Q/DQ nodes, and the calibrator gave no batch and no cache that this release accepts.
  fix: Calibrate on the CPU, for the exact release.
  command: &int8 recipe apply MODEL --target TARGET --precision int8 --images DIR
  examples: ['Error Code 4: Internal Error (Calibration failure occurred with no scaling factors detected.)']
- id: missing-scale
  patterns: ['Missing (?:scale and zero-point|dynamic range) for tensor']
  title: Some layers do not run in INT8
  cause: The calibration cache has no scale for their tensors. A cache from `recipe apply` leaves layers float in this way.
  fix: Nothing, unless it names every tensor. Then the cache is from another model.
  harmless: true
  examples: ['[W] Missing scale and zero-point for tensor y, expect fall back to non-int8 implementation for any layer']
- id: calibration-crash
  patterns: ['calibrator\.cpp::calibrateEngine', 'calibrator\.cpp::add::\d+\] Error']
  title: The build crashed during INT8 calibration
  cause: TensorRT failed while it ran the calibrator's batches, so no engine was built. Probably their size is not that of
    the calibration profile.
  fix: Check the calibrator's batch against the profile, or build in FP16. `recipe apply` calibrates on the CPU instead.
  command: *int8
  supersedes: [illegal-access]
  examples: ['[calibrator.cpp::calibrateEngine::1181] Error Code 2: Internal Error (Assertion context->executeV2(&b[0]) failed. )']
- id: check-links
  patterns: ['checkSanity\.cpp::checkLinks', 'region should have been removed from Graph::regions']
  title: The builder failed a check of its own graph
  cause: This fault inside TensorRT is reported for INT8 calibration on 10.3.
  fix: Build in FP16, or with another release. A Q/DQ model needs no calibration in the builder, and may avoid it.
  command: *fp16
  examples: ['[checkSanity.cpp::checkLinks::218] Error Code 2: Internal Error (Assertion item.second != nullptr failed.)']
- id: int8-fusion
  patterns: ['Could not find any implementation for node [^{\n]*(?:QuantizeLinear|PWN\()']
  title: No kernel fits a fused layer
  cause: In INT8 before TensorRT 10, the builder fuses some convolutions with what follows into a kernel that it lacks,
    such as a depthwise one with a SiLU or an Add. In other precisions, the workspace is more likely too small.
  fix: Leave that layer in FP16, as `recipe apply --precision int8` does for those two, or give a larger workspace.
  command: *int8
  supersedes: [workspace]
  examples: ['Internal Error (Could not find any implementation for node w + dw + PWN(sigmoid, mul).)']
- id: deepstream-no-calibration
  patterns: ['INT8 calibration file not specified']
  title: DeepStream builds an FP16 engine, and not an INT8 one
  cause: The config has network-mode=1, but no `int8-calib-file`.
  fix: Set `int8-calib-file`, or point `model-engine-file` at an INT8 engine that is already built. `recipe bundle` writes
    such a config for a calibrated model.
  command: *int8
  examples: ['WARNING: INT8 calibration file not specified/accessible. Trying FP16 mode.']

# Building
- id: foreign-node
  patterns: ['Could not find any implementation for node \{ForeignNode']
  title: The builder has no kernel for a fused part of the graph
  cause: Either the workspace is too small, or the fused part is too large for this release. On 8.5.3, NMS
    written with MatMul can fail so from 512 candidates.
  fix: Give a larger workspace. In a detector, use a plugin form of NMS or fewer candidates.
  command: recipe apply MODEL --target TARGET --set nms=efficient
  supersedes: [workspace]
  examples: ['Error Code 10: Internal Error (Could not find any implementation for node {ForeignNode[a...b]}.)']
- id: plugin-formats
  patterns: ['No supported formats for (\S+?)\)?(?:\s|$)']
  title: No type and layout suits the layer {name}
  cause: Its inputs have types that it does not take, or precision constraints contradict it. An NMS plugin that is
    held in FP32 fails so unless the types of its integer outputs are set too.
  fix: Set every output's type beside the layer's precision, as `recipe build` does, or build in FP32.
  command: recipe build MODEL --target TARGET
  examples: ['Error Code 2: Internal Error (Assertion !n->candidateRequirements.empty() failed. No supported formats for
    detect/EfficientNMS_TRT)']
- id: workspace
  patterns: ['Could not find any implementation for node', 'Try increasing the workspace size']
  title: No kernel fits a layer
  cause: Most often the workspace is too small. trtexec's default on 7.1 is 16 MiB.
  fix: Give a larger workspace.
  command: recipe build MODEL --workspace 1024
  examples: ['Internal Error (Could not find any implementation for node Conv_0 + Relu_1.)']
- id: implicit-batch
  patterns: ['only supports networks with an explicit batch', 'hasImplicitBatchDimension\(\) &&']
  title: The network was made with an implicit batch
  cause: From 7.0 the ONNX parser needs the EXPLICIT_BATCH flag.
  fix: Pass 1 << int(trt.NetworkDefinitionCreationFlag.EXPLICIT_BATCH) to create_network.
  command: &build recipe build MODEL
  examples: ['This version of the ONNX parser only supports networks with an explicit batch dimension.']
- id: removed-api
  patterns:
    - "has no attribute '(max_workspace_size|build_cuda_engine|build_engine|max_batch_size|fp16_mode|num_bindings)'"
    - "has no attribute '(get_binding_\\w+|set_binding_shape|binding_is_input|execute_async(?:_v2)?|EXPLICIT_BATCH|FP16)'"
    - 'Unknown option: (--workspace|--explicitBatch|--buildOnly|--fp16)'
  title: This release no longer has {name}
  cause: The script is for an older release. 8 moved the builder's settings to its config, 10 dropped bindings and the
    workspace size, and 11 dropped the precision flags.
  fix: Let `recipe` translate the options for the installed release.
  command: *build
  examples: ["AttributeError: 'tensorrt.tensorrt.IBuilderConfig' object has no attribute 'max_workspace_size'"]
- id: numpy-bool
  patterns: ["module 'numpy' has no attribute 'bool'"]
  title: This TensorRT needs an older NumPy
  cause: trt.nptype in 8.5 uses np.bool, which NumPy 1.24 removed.
  fix: Install numpy<1.24, or avoid trt.nptype.
  examples: ["AttributeError: module 'numpy' has no attribute 'bool'."]
- id: not-onnx
  patterns: ['Failed to parse (?:the )?ONNX model from file', 'Failed to open file: .{0,200}(?:data|weight|\.bin)']
  title: The parser could not read the file
  cause: It is truncated, is not ONNX, or its external weights are not beside it.
  fix: Copy the file again, with its data files.
  command: *check
  examples: ['[E] [TRT] ModelImporter.cpp:735: Failed to parse ONNX model from file: model.onnx']

# Loading and running
- id: engine-from-another-release
  patterns:
    - '(?:Version|Magic) tag does not match'
    - 'not compatible with this version of TensorRT'
    - 'magicTag\w* == \w*(?:MAGIC_TAG|magicTag)'
  title: The engine is from another TensorRT release, or is no engine
  cause: An engine loads only in the release that built it. trtexec and Python may use different installs on one machine.
  fix: Build it again where it runs, with the TensorRT that loads it.
  command: *build
  examples: ['Serialization assertion stdVersionRead == serializationVersion failed.Version tag does not match.']
- id: engine-from-another-gpu
  patterns: ['generated on an incompatible device', 'engine plan file across different models of devices']
  title: The engine was built on another GPU
  cause: An engine holds kernels chosen for one compute capability.
  fix: Build it on the machine that runs it.
  command: recipe bundle MODEL -o DIR
  examples: ['The engine plan file is generated on an incompatible device, expecting compute 7.2 got compute 8.6, please rebuild.']
- id: gpu-too-old
  patterns: ['SM ?(?:0x)?\d+ is not supported by this TensorRT', 'Unsupported SM']
  title: This release does not support the GPU
  cause: Kepler ends with 8.5, Pascal before 10.1 and Volta with 10.4. A GPU newer than the release fails so too.
  fix: Install a release that has this GPU, and convert for it.
  command: recipe targets
  examples: ['Error Code 9: API Usage Error (Target GPU SM 61 is not supported by this TensorRT release.)']
- id: no-driver
  patterns: ['CUDA initialization failure with error:? (?:35|100)\b', 'driver version is insufficient', 'no CUDA-capable device']
  title: There is no GPU, or its driver is too old
  cause: The builder and the runtime need a driver as new as their CUDA. A container needs --gpus all.
  fix: Update the driver, or convert here and build on the target machine.
  command: recipe apply MODEL --target TARGET --no-build
  examples: ['[TRT] [W] CUDA initialization failure with error: 35. Please check your CUDA installation']
- id: missing-library
  patterns: ['(lib(?:cudnn|cublas|cublasLt|nvinfer\w*|cudart)\.so[.\d]*): cannot open shared object']
  title: '{name} is missing'
  cause: Each TensorRT build is linked to one major version of CUDA, cuBLAS and cuDNN. 8.5 needs cuDNN 8, and pip picks 9
    unless told.
  fix: Install that version of the library, and put its folder on LD_LIBRARY_PATH.
  examples: ['ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory']
- id: buffer-from-dynamic-shape
  patterns: ['cuMem(?:Host)?Alloc failed: invalid argument']
  title: A buffer was sized from a shape that is not fixed
  cause: A size of -1 gives a negative or zero volume. An output after NonMaxSuppression keeps its -1 even when the
    input's shape is set.
  fix: Give the model outputs of fixed size, or use an output allocator.
  command: *apply
  examples: ['pycuda._driver.LogicError: cuMemAlloc failed: invalid argument']
- id: out-of-memory
  patterns: ['Cuda (?:Runtime|Error)[^\n]{0,80}out of memory', 'OutOfMemory', 'cuMem(?:Host)?Alloc failed: out of memory']
  title: The GPU ran out of memory
  cause: The workspace, the largest shape or other programs take it. On a Jetson, the GPU shares the system's memory.
  fix: Lower the workspace or the batch, and leave the cuDNN and cuBLAS tactic sources off.
  command: recipe build MODEL --workspace 256
  examples: ['[E] [TRT] 1: [defaultAllocator.cpp::allocate::20] Error Code 1: Cuda Runtime (out of memory)']
- id: illegal-access
  patterns: ['an illegal memory access was encountered']
  title: A kernel read or wrote outside its buffers
  cause: Usually a binding has no buffer, or one too small for its shape and type.
  fix: Allocate every input and output from the engine's own shapes and types.
  command: recipe run ENGINE IMAGE
  examples: ['Error Code 1: Cuda Runtime (an illegal memory access was encountered)']
- id: wrong-context
  patterns: ['invalid resource handle', 'invalid device context']
  title: The engine runs in another CUDA context than it was loaded in
  cause: PyCUDA and a framework each made a context, or another thread runs the engine.
  fix: Use the device's primary context throughout, and make it current in each thread.
  examples: ['Error Code 1: Cuda Runtime (invalid resource handle)']
- id: no-outputs
  aftermath: true
  patterns: ['Network must have at least one output', "'NoneType' object has no attribute '(?:serialize|create_execution_context)'"]
  title: An earlier step failed, and the script went on
  cause: The parser, the builder or the loader returned nothing. The cause is in an earlier message.
  fix: Print the parser's errors, and stop when parse() returns False.
  command: *check
  examples: ['Error Code 4: Internal Error (Network must have at least one output)']
