"""Telling whether, and how, a model is quantised."""

from __future__ import annotations

import onnx

from recipe_engine.graph.element_types import all_graphs

QDQ = frozenset({"QuantizeLinear", "DequantizeLinear"})
_INTEGER_OPS = frozenset({"ConvInteger", "DynamicQuantizeLinear", "MatMulInteger", "QLinearConv", "QLinearMatMul"})


def has_qdq(model: onnx.ModelProto) -> bool:
    return any(node.op_type in QDQ for graph in all_graphs(model.graph) for node in graph.node)


def is_quantized(model: onnx.ModelProto) -> bool:
    """By Q/DQ nodes, or by operators that compute on integers."""
    return has_qdq(model) or any(node.op_type in _INTEGER_OPS for node in model.graph.node)


def quantized_nodes(model: onnx.ModelProto) -> set[str]:
    """The names of the Q/DQ nodes, and of the nodes whose data and weights both come from one."""
    nodes = model.graph.node
    dequantized = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    return {
        node.name for node in nodes if node.op_type in QDQ or (node.input[1:] and dequantized >= set(node.input[:2]))
    }
