# Edited graphs and plugin nodes.
- id: plugin-without-inputs
  patterns: ['NMS\w*Plugin::getOutputDataType']
  title: The NMS plugin's node has no inputs
  cause: That function reads only the type of the first input, so a crash in it points to a node that lost its inputs
    when the graph was edited. "Successfully created plugin" is logged before inputs are looked at. Memory is not the
    cause.
  fix: Start again from the exported model, and let a recipe write the node.
  command: recipe apply MODEL --target TARGET
  examples: ['#0  0x0000007fab0d4a28 in nvinfer1::plugin::BatchedNMSPlugin::getOutputDataType(int, nvinfer1::DataType const*, int) const ()']
- id: cycle
  patterns: ['Graph contains a cycle', 'Output name is not unique', 'Failed to sort the model topologically', 'toposort\(graph']
  title: The graph cannot be put in order
  cause: A node depends on its own output, or two nodes write one name. Editing a graph by hand does this.
  fix: Find the nodes with `recipe check`, or start again from the exported model.
  command: recipe check MODEL --target TARGET
  examples: ['ERROR: Graph contains a cycle']
- id: dangling-input
  patterns: ['tensors\(\)\.count\((?:inputName|output\.name\(\))\)', 'Node input was not registered']
  title: A tensor is read but never written
  cause: An edit removed or renamed the node that gave it.
  fix: Find the tensor with `recipe check`, or start again from the exported model.
  command: recipe check MODEL --target TARGET
  examples: ['[5] Assertion failed: ctx->tensors().count(inputName)']
- id: plugin-input-count
  patterns: ['Assertion failed: nbInput(?:s|Dims) == 2']
  title: The NMS plugin did not get exactly two inputs
  cause: It takes boxes [B, N, 1, 4] and scores [B, N, C], and gives four outputs. It cannot stand in for one ONNX
    NonMaxSuppression node, whose scores are [B, C, N] and whose one output is indices.
  fix: Replace the whole post-processing, from the exported model.
  command: recipe apply MODEL --target TARGET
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
  command: recipe check MODEL --target TARGET
  examples: ['#assertionbatchedNMSPlugin.cpp,70', 'Assertion failed: plugin && "Could not create plugin"']
- id: plugin-crash-on-save
  patterns: ['ArchiveWriteUtils::save.{0,300}PluginV2Parameters']
  title: The InstanceNormalization plugin crashes when the engine is saved
  cause: In 7.0 the plugin's clone() leaves its namespace unset, which shows only on serialising.
  fix: Write InstanceNormalization in plain operators, which needs no plugin.
  command: recipe apply MODEL --target TARGET
  examples: ['#1  in nvinfer1::rt::ArchiveWriteUtils::save(nvinfer1::rt::WriteArchive&, nvinfer1::PluginV2Parameters const&) ()']
