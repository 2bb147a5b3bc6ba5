# Triton Inference Server.
- id: triton-input-shape
  patterns:
    - 'unexpected shape for input ''[^'']*'' for model'
    - 'request specifies invalid shape for input'
  title: The client sent another shape than the model takes
  cause: A client that pads a picture only to the stride does so, where the engine has one fixed size.
  fix: Pad the picture to the full input size, as a bundle's triton_client.py does.
  command: recipe bundle MODEL -o bundle
  examples: ['[StatusCode.INVALID_ARGUMENT] unexpected shape for input ''x'' for model ''m''. Expected [-1,3,640,640], got [1,3,384,640].']
- id: triton-input-type
  patterns:
    - 'inference input (?:''[^'']*'' )?data-type is ''\w+'', (?:but )?model'
    - 'input byte size mismatch for input'
    - 'unexpected (?:total )?(?:byte )?size \d+ for input'
  title: The client sent another type than the model takes
  cause: NumPy makes float64 unless told otherwise, and an FP16 engine's inputs are usually still FP32.
  fix: Convert the array to the type in config.pbtxt.
  examples: ['inference input ''x'' data-type is ''FP64'', but model ''m'' expects ''FP32''']
- id: triton-batch
  patterns:
    - 'inference request batch-size must be <= \d+'
    - 'specified max-batch \d+ but TensorRT engine only supports max-batch'
    - 'model configuration specified invalid shape for input'
    - 'the model expects \d+ dimensions \(shape'
  title: Triton's config and the engine disagree on the batch or a shape
  cause: >-
    With max_batch_size above 0, dims leave out the batch axis, and the engine needs a range of batches that reaches
    that size.
  fix: Use max_batch_size 0 and whole shapes for a fixed engine. A bundle's config fits its engine.
  command: recipe bundle MODEL -o bundle
  examples: ['Internal: autofill failed for model ''m'': configuration specified max-batch 8 but TensorRT engine only supports max-batch 1']
- id: triton-tensor-name
  patterns:
    - 'unexpected inference (?:input|output) ''([^'']{1,100})'''
    - 'unexpected datatype TYPE_\w+ for inference (?:input|output) ''([^'']{1,100})'''
  title: The engine has no tensor {name} of that type
  cause: >-
    config.pbtxt or the client was written for another export. Before TensorRT 9, an int64 tensor is INT32 in the
    engine.
  fix: Use the engine's own names and types.
  command: recipe bundle MODEL -o bundle
  examples: ['Invalid argument: unexpected inference output ''output0'', allowed outputs are: num_detections']
- id: triton-engine
  aftermath: true
  patterns:
    - 'unable to create TensorRT engine'
    - 'unable to load plan file to auto complete config'
  title: Triton cannot load the engine
  cause: An engine loads only in the TensorRT that built it, on the same kind of GPU, with its plugins.
  fix: Build it inside the server's own container.
  examples: ['UNAVAILABLE: Internal: unable to create TensorRT engine']
