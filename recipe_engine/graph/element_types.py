"""The element type of each tensor of an ONNX model, found without copying its weights."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import onnx

TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
_HALF = onnx.TensorProto.FLOAT16


def all_graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """The graph, and the bodies of its Loops and Ifs."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from all_graphs(attribute.g)


def has_fp16(model: onnx.ModelProto) -> bool:
    """Whether any tensor has the type FP16. It would come from an input, a weight or an attribute."""
    for graph in all_graphs(model.graph):
        if any(value.type.tensor_type.elem_type == _HALF for value in graph.input):
            return True
        if any(tensor.data_type == _HALF for tensor in graph.initializer):
            return True
        for attribute in (attribute for node in graph.node for attribute in node.attribute):
            if attribute.t.data_type == _HALF or (attribute.name in TYPE_ATTRIBUTES and attribute.i == _HALF):
                return True
    return False


def element_types(model: onnx.ModelProto) -> dict[str, int]:
    """`onnx.TensorProto` types by tensor name. A tensor whose type cannot be inferred is left out."""
    types = _declared(model.graph)
    outputs = (name for graph in all_graphs(model.graph) for node in graph.node for name in node.output)
    if all(name in types for name in outputs if name):
        return types
    return {**types, **_declared(_inferred(model))}


def nodes_by_type(model: onnx.ModelProto) -> dict[int, list[onnx.NodeProto]]:
    """The nodes that give tensors of each type. Casts and Constants compute nothing, and are left out."""
    types = element_types(model)
    found: dict[int, list[onnx.NodeProto]] = defaultdict(list)
    for node in (node for graph in all_graphs(model.graph) for node in graph.node):
        if node.op_type not in ("Cast", "CastLike", "Constant", "Identity") and node.output:
            found[types.get(node.output[0], onnx.TensorProto.UNDEFINED)].append(node)
    return found


def makes_fp16(model: onnx.ModelProto) -> bool:
    """Whether any node rounds its result to FP16, if only a Cast."""
    if not has_fp16(model):
        return False
    types = element_types(model)
    nodes = (node for graph in all_graphs(model.graph) for node in graph.node if node.op_type != "Constant")
    return any(types.get(name) == _HALF for node in nodes for name in node.output)


def computes_in_fp16(model: onnx.ModelProto) -> bool:
    """Whether any node or output is FP16. An FP16 tensor that is only cast to another type does not count."""
    if not has_fp16(model):
        return False
    gives_fp16 = any(output.type.tensor_type.elem_type == _HALF for output in model.graph.output)
    return gives_fp16 or bool(nodes_by_type(model)[_HALF])


def is_mostly_fp16(model: onnx.ModelProto) -> bool:
    if not has_fp16(model):
        return False
    nodes = nodes_by_type(model)
    return len(nodes[_HALF]) > len(nodes[onnx.TensorProto.FLOAT])


def _declared(main: onnx.GraphProto) -> dict[str, int]:
    types = {}
    for graph in all_graphs(main):
        for value in (*graph.input, *graph.value_info, *graph.output):
            if value.type.tensor_type.elem_type:
                types[value.name] = value.type.tensor_type.elem_type
        types.update((tensor.name, tensor.data_type) for tensor in graph.initializer)
    return types


def _inferred(model: onnx.ModelProto) -> onnx.GraphProto:
    """Types need no weights, so inference runs on a copy where they are inputs."""
    source = model.graph
    listed = {value.name for value in source.input}
    weights = [
        onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in source.initializer
        if tensor.name not in listed
    ]
    graph = onnx.helper.make_graph(
        source.node, "types", [*source.input, *weights], source.output, value_info=source.value_info
    )
    light = onnx.helper.make_model(
        graph, opset_imports=model.opset_import, ir_version=model.ir_version, functions=model.functions
    )
    try:
        return onnx.shape_inference.infer_shapes(light).graph
    except onnx.shape_inference.InferenceError:
        return light.graph
