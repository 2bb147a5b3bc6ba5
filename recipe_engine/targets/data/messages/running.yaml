# Loading and running.
- id: engine-from-another-release
  patterns:
    - '(?:Version|Magic) tag does not match'
    - 'not compatible with this version of TensorRT'
    - 'magicTag\w* == \w*(?:MAGIC_TAG|magicTag)'
  title: The engine is from another TensorRT release, or is no engine
  cause: An engine loads only in the release that built it. trtexec and Python may use different installs on one machine.
  fix: Build it again where it runs, with the TensorRT that loads it.
  command: recipe build MODEL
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
  # TensorRT-RTX needs no driver to build, and logs its absence after any other error.
  unless: ['In node -?\d+', 'While parsing node', 'could not (?:parse|build)', 'Error Code \d+: (?!Cuda)(?![^\n]*CUDA)']
  title: There is no GPU, or its driver is too old
  cause: The builder and the runtime need a driver as new as their CUDA. A container needs --gpus all.
  fix: Update the driver, or convert here and build on the target machine.
  command: recipe apply MODEL --target TARGET --no-build
  examples: ['[TRT] [W] CUDA initialization failure with error: 35. Please check your CUDA installation']
- id: missing-library
  patterns: ['(lib(?:cudnn\w*|cublas|cublasLt|nvinfer\w*|nvonnxparser|cudart|nvrtc)\.so[.\d]*): cannot open shared object']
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
  command: recipe apply MODEL --target TARGET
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
  command: recipe check MODEL --target TARGET
  examples: ['Error Code 4: Internal Error (Network must have at least one output)']
- id: shape-outside-profile
  patterns:
    - 'Set dimension \[[^\]]*\] for tensor \S+ does not satisfy any optimization profiles'
    - '[Ss]upplied binding dimension .{0,200}exceed min ~ max range'
    - 'profileM(?:ax|in)Dims\.d\[i\] [<>]= dimensions\.d\[i\]'
    - 'Static dimension mismatch while setting input shape'
    - 'engineDims\.d\[i\] == dimensions\.d\[i\]'
  title: The input's shape is not one that the engine was built for
  cause: An engine takes only its fixed shape, or the range of its optimisation profile.
  fix: Fit the picture to the input's size, and keep the batch within the range; or build for a wider one.
  command: recipe apply MODEL --target TARGET --batch 1:4:8
  examples: ['IExecutionContext::setInputShape: Error Code 3: API Usage Error (Parameter check failed, condition: engineDims.d[i] == dims.d[i]. Static dimension mismatch while setting input shape.)']
- id: shape-not-set
  patterns:
    - 'allInputDimensionsSpecified'
    - 'Not all shapes are specified'
  title: An input's shape was not set before running
  cause: An engine with a free axis must be told each input's shape.
  fix: Call set_input_shape, or set_binding_shape before 8.5, for every input.
  examples: ['Parameter check failed at: runtime/api/executionContext.cpp::resolveSlots::1480, condition: allInputDimensionsSpecified(routine)']
- id: address-not-set
  patterns:
    - 'Neither address n?or allocator is set for output tensor'
    - 'Address is not set for input tensor'
    - 'bindings\[x\] (?:!= nullptr|\|\| nullBindingOK)'
  title: An input or output has no buffer
  cause: Every tensor of the engine needs an address, also an output that the program does not read.
  fix: Allocate and bind all of them, as a bundle's infer.py does.
  examples: ['Error Code 3: API Usage Error (Neither address or allocator is set for output tensor scores. Call setOutputTensorAddress)']
- id: host-code
  patterns:
    - '[Ee]ngine contains host code.{0,80}not (?:allowed|trusted)'
    - '[Cc]annot deserialize engine with lean runtime'
    - 'getEngineHostCodeAllowed\(\) is false'
  title: A version-compatible engine is not allowed to load its runtime
  cause: Such an engine carries host code.
  fix: >-
    Set engine_host_code_allowed on the runtime. Triton needs --backend-config=tensorrt,version-compatible=true.
  examples: ['Error Code 4: Internal Error (Cannot deserialize engine with lean runtime since IRuntime::getEngineHostCodeAllowed() is false.)']
