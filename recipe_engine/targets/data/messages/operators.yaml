# Operators and constants.
- id: data-dependent-operator
  patterns:
    - '(?:could not find plugin:?|No importer registered for op:) (NonZero|NonMaxSuppression|Unique)\b'
    - '(NonZero) plugin creator version'
  title: This release has no {name}
  cause: The number of rows that {name} gives depends on the data. {since} RTX builds no such operator.
  fix: Replace the whole post-processing with a form of fixed size.
  command: recipe apply MODEL --target TARGET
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
  command: recipe apply MODEL --target TARGET
  supersedes: [missing-operator, no-importer, plugin-not-found]
  examples: ['getPluginCreator could not find plugin EfficientNMS_TRT version 1']
- id: missing-operator
  patterns:
    - '(?:could not find plugin:?|Cannot find plugin:) (\w+)'
    - 'operator: (\w+) \(checkFallbackPluginImporter\)'
  title: This release has no {name}
  cause: The parser looks an operator that it lacks up as a plugin, which is why the message speaks of one. {since}
  fix: Write it in other operators, or load a plugin library that has it.
  command: recipe check MODEL --target TARGET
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
  command: recipe check MODEL --target TARGET
  examples: ['[8] No importer registered for op: Mod']
- id: plugin-not-found
  patterns: ['Plugin not found, are the plugin name']
  title: The model has an operator that this release lacks
  cause: The parser looks an operator that it lacks up as a plugin, and found none.
  fix: List every such operator, then write them in others or load a plugin library.
  command: recipe check MODEL --target TARGET
  examples: ['[8] Assertion failed: creator && "Plugin not found, are the plugin name, version, and namespace correct?"']
- id: top-k-not-constant
  patterns: ['only supports input K as an initializer']
  title: TopK's K is computed
  cause: To 8.5, K must be an initializer. Detectors compute it as the smaller of a cap and the number of candidates.
  fix: Replace the post-processing with a form of fixed size.
  command: recipe apply MODEL --target TARGET
  supersedes: [not-constant]
  examples: ['This version of TensorRT only supports input K as an initializer. Try applying constant folding']
- id: top-k-too-large
  patterns: ['K exceeds the maximum value allowed', 'k <= (?:kMAX_TOPK_K|MAX_TOPK_K)']
  title: TopK's K is above 3840
  cause: No release selects more than 3840 elements.
  fix: Lower the number of candidates before NMS.
  command: recipe apply MODEL --target TARGET
  examples: ['ITopKLayer TopK_1: TopK_1: K exceeds the maximum value allowed (3840).']
- id: if-condition
  patterns: ['If condition must be an? initializer']
  title: An If's condition is computed
  cause: 7.1 and 7.2 take only a constant condition. Exporters write such Ifs for a squeeze of unknown size.
  fix: Pin the input, so that the branch is known.
  command: recipe apply MODEL --target TARGET --input-shape SHAPE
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
  command: recipe apply MODEL --target TARGET
  examples:
    - '[8] Assertion failed: inputs.at(1).is_weights()'
    - 'Assertion failed: scales.is_weights() && "Resize scales must be an initializer!"'
    - '[8] Assertion failed: axes.allValuesKnown()'
- id: resize-mode
  patterns: ['transformationMode == "', 'only supports floor nearest_mode', 'does not support cubic interpolation']
  title: This release lacks that form of Resize
  cause: 7.x has only some coordinate modes and rounds only with floor. Cubic came with 8.5.
  fix: Write the Resize in a form that the release has.
  command: recipe apply MODEL --target TARGET
  examples: ['[8] Assertion failed: (transformationMode == "asymmetric") && "This version of TensorRT only supports asymmetric resize!"']
- id: missing-attribute
  patterns: ['Attribute not found: (\w+)']
  title: The parser wants the attribute {name}
  cause: Either the model's opset is newer than the parser, and {name} has become an input; or this is a plugin node
    on 7.1, which needs every attribute that the plugin lists.
  fix: Convert the opset down, or add the attribute.
  command: recipe check MODEL --target TARGET
  examples: ["terminate called after throwing an instance of 'std::out_of_range'  what():  Attribute not found: axes"]
- id: roi-align-plugin
  patterns: ['ROIAlign plugin was not found in the plugin registry']
  title: RoiAlign is a plugin, and it is not registered
  cause: >-
    From 8.5 the parser turns RoiAlign into ROIAlign_TRT, so the standard plugins must be registered before parsing.
    TensorRT-RTX lacks that plugin even then.
  fix: Call init_libnvinfer_plugins before parsing, or have RoiAlign written in standard ops.
  command: recipe apply MODEL --target TARGET
  examples: ['Assertion failed: plugin != nullptr: ROIAlign plugin was not found in the plugin registry!']
- id: parser-plugin
  patterns: ['\b(?!ROIAlign)(\w+) plugin was not found in the plugin registry']
  title: >-
    {name} is a plugin, and it is not registered
  cause: The parser turns this operator into one of NVIDIA's plugins, which must be registered before parsing.
  fix: Call init_libnvinfer_plugins before parsing; `recipe build` does.
  command: recipe build MODEL
  examples: ['Assertion failed: plugin != nullptr: InstanceNormalization plugin was not found in the plugin registry!']
- id: too-few-axes
  patterns:
    - 'at least (\d) dimensions are required for input'
    - 'Input to normalization should be at least 3D'
    - 'Deconvolution input must be at least 3D'
    - 'only supports InstanceNormalization on 3D'
  title: A layer's input has a rank that TensorRT does not take
  cause: ONNX allows this operator on fewer or more axes than TensorRT's layer does.
  fix: Reshape around the node.
  command: recipe apply MODEL --target TARGET
  examples: ['API Usage Error (node_of_y: at least 2 dimensions are required for input.']
- id: conv-channels
  patterns:
    - 'input tensor shape misaligns with the input kernel shape'
    - 'attribute group and the kernel shape misalign'
    - '[Kk]ernel weights? has count \d+ but \d+ was expected'
    - 'Kernel weight dimension failed to broadcast to input'
  title: A convolution's weights do not fit its input
  cause: >-
    The input has another number of channels than the weights expect. Most often a shape was given as NHWC for an NCHW
    model, or the reverse.
  fix: Give the input's shape in the model's own layout.
  command: recipe check MODEL --target TARGET
  examples: ['Conv_0: kernel weights has count 864 but 184320 was expected']
- id: conv-kernel-shape
  patterns:
    - 'number of spatial dimensions and the kernel shape doesn''t match'
    - 'could not compute output dimensions of Conv'
  title: The parser could not work out a convolution's kernel or output
  cause: >-
    Its weights are computed, as behind a DequantizeLinear, and it has no kernel_shape; or its input has an unknown
    shape.
  fix: Pin the input, and write kernel_shape.
  command: recipe apply MODEL --target TARGET
  examples: ['Assertion failed: The number of spatial dimensions and the kernel shape doesn''t match up']
- id: training-mode
  patterns:
    - 'does not support the Dropout operator in training mode'
    - 'does not support training_mode'
  title: The model was exported in training mode
  cause: Dropout and BatchNormalization must be in inference mode.
  fix: Call model.eval(), and export it again.
  examples: ['Assertion failed: TensorRT does not support the Dropout operator in training mode.']
- id: needs-fixed-shape
  patterns:
    - 'does not work for dynamically shaped tensors'
    - '[Dd]ynamic shape for scale tensor is not supported'
    - 'channel dimension (?:cannot|must not) be dynamic'
  title: An operator needs a fixed shape
  cause: One of its inputs has an axis whose length is not known when the engine is built.
  fix: Pin the input's shape, and give a fixed batch.
  command: recipe apply MODEL --target TARGET --input-shape SHAPE
  examples: ['Assertion failed: Eyelike does not work for dynamically shaped tensors.']
- id: pad-mode
  patterns:
    - 'only supports constant padding'
    - 'only supports padding on the outer two dimensions'
    - 'does not support negative pre-padding'
    - 'convertOnnxPadding\('
  title: This release cannot pad so
  cause: Older releases pad only the last two axes, with zeros.
  fix: Have the Pad written in other operators.
  command: recipe apply MODEL --target TARGET
  examples: ['Assertion failed: mode == "constant" && value == 0.f && "This version of TensorRT only supports constant padding!"']
- id: old-opset
  patterns:
    - 'Pre-opset 7 broadcasting is unsupported'
    - 'TensorRT supports ONNX graphs generated with at least opset 7'
  title: The model's opset is too old
  cause: The parser needs opset 7 or later.
  fix: Convert the model to a later opset.
  command: recipe apply MODEL --target TARGET
  examples: ['Assertion failed: Pre-opset 7 broadcasting is unsupported in this version of the ONNX parser.']
