# Building.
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
  command: recipe build MODEL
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
  command: recipe build MODEL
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
  command: recipe check MODEL --target TARGET
  examples: ['[E] [TRT] ModelImporter.cpp:735: Failed to parse ONNX model from file: model.onnx']
- id: layernorm-fp16
  patterns:
    - 'Detected layernorm nodes in FP16'
    - 'Running layernorm after self-attention'
  title: A spelled-out LayerNorm runs in FP16, so the engine may be wrong
  cause: Its square overflows FP16 for values over 256. The engine builds all the same.
  fix: Keep the normalisation in FP32.
  command: recipe apply MODEL --target TARGET --precision fp16
  examples: ['WARNING: [TRT]: Detected layernorm nodes in FP16.']
- id: weights-overflow-fp16
  patterns:
    - 'Detected finite FP32 values which would overflow in FP16'
    - 'Detected FP32 infinity values and converted'
  title: Constants do not fit FP16, so the engine may be wrong
  cause: A constant above 65,504 was clamped, or is infinite. Attention masks and anchor fillers are the usual ones.
  fix: Keep the layers that read them in FP32.
  command: recipe apply MODEL --target TARGET --precision fp16
  examples: ['[W] [TRT] - 3 weights are affected by this issue: Detected finite FP32 values which would overflow in FP16 and converted them to the closest finite FP16 value.']
- id: weights-subnormal
  harmless: true
  patterns:
    - 'Detected subnormal FP16 values'
    - 'less than smallest positive FP16 subnormal'
  title: Some weights are too small for FP16
  cause: Nearly every network has such weights, and they seldom matter.
  fix: Compare the engine with its source to be sure.
  examples: ['[W] [TRT] - 57 weights are affected by this issue: Detected subnormal FP16 values.']
- id: myelin-cache
  harmless: true
  patterns: ['myelinCache\.h::deserializeFromBuffer']
  title: Myelin did not read its part of the timing cache
  cause: 8.5.3 can say so of a cache that it wrote itself, and that the cache will not be used. It keeps the other layers'
    timings all the same.
  fix: If the build then fails, build without the cache.
  examples: ['[E] 1: [myelinCache.h::deserializeFromBuffer::52] Error Code 1: Myelin (Myelin error from unknown graph)']
- id: tactic-skipped
  harmless: true
  patterns:
    - 'Some tactics do not have sufficient workspace memory'
    - 'Skipping tactic \w+ due to insuff?icient memory'
    - 'Tactic Device request: \d+MB'
  title: A tactic was skipped for want of memory
  cause: The builder goes on with the others, so the engine may only be slower.
  fix: Give a larger workspace, or close other programs.
  examples: ['[W] [TRT] Skipping tactic 0 due to insuficient memory on requested size of 121600000 detected for tactic 0.']
- id: rtx-target-sm
  patterns: ['target_sm ''\w+'' does not have arch kind assigned']
  title: TensorRT-RTX failed inside, on one of its default GPU targets
  cause: This is reported for RTX 1.4, in a build with no GPU. It does not depend on the model.
  fix: Try a later TensorRT-RTX, or name your GPU with --compute-capability.
  examples: ['MyelinCheckException: hfc.cpp:120: CHECK(false) failed. target_sm ''110'' does not have arch kind assigned.']
- id: mixed-installation
  patterns:
    - 'validateCaskKLibSize'
    - 'Unable to load library: (?:lib)?nvinfer_builder_resource'
    - 'undefined symbol: \w*(?:getInferLib|nvinfer1|createInfer)'
    - 'SymbolAddress for \w+ could not be loaded'
  title: TensorRT's libraries are incomplete, or from different releases
  cause: The program loaded a library that does not belong to the rest, most often through PATH or LD_LIBRARY_PATH.
  fix: Keep one TensorRT, with the CUDA libraries that it was built for, on the library path.
  examples: ['Error Code 2: Internal Error (Assertion validateCaskKLibSize(buffer.size) failed. )']
- id: tegra-wheel
  patterns: ['does not currently build wheels for Tegra']
  title: pip has no TensorRT for a Jetson
  cause: JetPack brings its own, as a system package.
  fix: Install python3-libnvinfer with apt, and make the virtual environment with --system-site-packages.
  examples: ['RuntimeError: TensorRT does not currently build wheels for Tegra systems']
- id: precision-constraints
  patterns:
    - 'No implementation (?:of layer \S+ )?obeys (?:the )?(?:requested constraints|reformatting-free rules)'
    - 'fp16 precision has been set for a layer or layer output, but'
  title: A layer cannot have the precision that was asked for
  cause: The constraint names a type that the layer lacks, or one whose builder flag is not set.
  fix: Constrain only float layers, and set the flag of every precision that is named.
  examples: ['Error Code 4: Internal Error (No implementation of layer a obeys the requested constraints)']
