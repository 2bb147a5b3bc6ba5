"""Operators that compute on quantised integers, written as DQ, the float operator and Q, which is their definition.

TensorRT has none of them. They are rewritten on loading, since most are onnxruntime's own and have no known shapes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from recipe_engine.graph.edit import tidy, unlink
from recipe_engine.graph.ir import Model, Node, Tensor

# Their inputs are each operand with its scale and zero point, and then the result's scale and zero point.
_PLAIN = {
    f"QLinear{op}": op
    for op in ("Add", "AveragePool", "GlobalAveragePool", "LeakyRelu", "MatMul", "Mul", "Sigmoid", "Softmax")
}
INTEGER_OPS = frozenset({*_PLAIN, "QGemm", "QLinearConcat", "QLinearConv"})
_PASS_INTEGERS_ON = {"Flatten", "MaxPool", "Reshape", "Resize", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"}
_ONNXRUNTIME_ATTRIBUTES = ("channels_last", "opset")


def expand_integer_ops(model: Model) -> None:
    """A node with its channels last is left, for `check` to report."""
    revision = model.revision
    for node in list(model.graph.nodes):
        if node.op in INTEGER_OPS and not node.attrs.get("channels_last"):
            _expand(model, node)
        elif node.op in _PASS_INTEGERS_ON and (settings := _single_scale(node.inputs[0])):
            data = _dequantize(model, [node.inputs[0], *settings])
            _replace(model, node, node.op, [data, *node.inputs[1:]], settings)
    if model.revision != revision:
        tidy(model)


def _single_scale(tensor: Tensor) -> Sequence[Tensor]:
    """The scale and zero point of a tensor that was quantised as a whole, and nothing for any other."""
    maker = tensor.producer
    if not (maker and maker.op == "QuantizeLinear" and maker.inputs[1].is_constant) or "output_dtype" in maker.attrs:
        return ()
    return maker.inputs[1:] if maker.inputs[1].size == 1 else ()


def _expand(model: Model, node: Node) -> None:
    given = list(node.inputs)
    if node.op == "QLinearConcat":
        _replace(model, node, "Concat", _operands(model, given[2:]), given[:2])
    elif node.op == "QLinearConv":
        operands = [_dequantize(model, given[:3]), _dequantize(model, given[3:6], axis=0)]
        _replace(model, node, "Conv", operands + _bias(model, given, given[8:], 1.0), given[6:8])
    elif node.op == "QGemm":
        operands = [_dequantize(model, given[:3]), _dequantize(model, given[3:6], axis=1 - node.attrs.get("transB", 0))]
        bias = _bias(model, given, given[6:7], node.attrs.get("alpha", 1.0))
        _replace(model, node, "Gemm", operands + bias, [tensor for tensor in given[7:] if tensor.name])
    else:
        count = len(given) // 3 * 3
        _replace(model, node, _PLAIN[node.op], _operands(model, given[:count]), given[count:])


def _operands(model: Model, triples: Sequence[Tensor]) -> list[Tensor]:
    return [_dequantize(model, triples[start : start + 3], axis=-1) for start in range(0, len(triples), 3)]


def _bias(model: Model, given: Sequence[Tensor], stored: Sequence[Tensor], factor: float) -> list[Tensor]:
    """Its scale is the product of the two operands'."""
    if not (stored and stored[0].name):
        return []
    scale = model.tensor(f"{stored[0].name}/scale")
    model.add_node(model.graph, "Mul", [given[1], given[4]], [scale])
    scaled = model.tensor(f"{stored[0].name}/scale")
    model.add_node(model.graph, "Mul", [scale, model.constant(factor, np.float32)], [scaled])
    return [_dequantize(model, [stored[0], scaled], axis=0)]


def _dequantize(model: Model, inputs: Sequence[Tensor], axis: int = 0) -> Tensor:
    result = model.tensor(f"{inputs[0].name}/dequantized", np.dtype(np.float32))
    attributes: dict[str, Any] = {"axis": axis} if model.opset >= 13 else {}
    model.add_node(model.graph, "DequantizeLinear", [each for each in inputs if each.name], [result], attributes)
    return result


def _replace(model: Model, node: Node, op: str, inputs: list[Tensor], settings: Sequence[Tensor]) -> None:
    """`settings` are the scale and zero point of the results. With none, those are floats."""
    results, settings = list(node.outputs), [each for each in settings if each.name]
    attributes = {name: value for name, value in node.attrs.items() if name not in _ONNXRUNTIME_ATTRIBUTES}
    unlink(node)
    floats = [model.tensor(f"{each.name}/float", np.dtype(np.float32)) for each in results] if settings else results
    model.add_node(model.graph, op, inputs, floats, attributes, wish=f"{node.name}/{op}")
    for exact, result in zip(floats, results, strict=True) if settings else ():
        model.add_node(model.graph, "QuantizeLinear", [exact, *settings], [result])
