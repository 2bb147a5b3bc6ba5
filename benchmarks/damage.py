"""Seeded ways to damage a converted model. Each edits the model in place, and says what it did."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import onnx
from onnx import helper, numpy_helper

_FACTORS = (0.5, 0.9, 0.98, 1.02, 1.1, 2.0, -1.0)
_SIMILAR_OPS = (
    ("Add", "Sub", "Mul", "Div", "Max", "Min"),
    ("Greater", "Less", "Equal"),
    ("And", "Or"),
    ("Relu", "Sigmoid", "Tanh", "Exp", "Abs", "Neg", "Ceil", "Floor", "Sqrt", "Identity"),
    ("ReduceMax", "ReduceMin", "ReduceMean"),
    ("GlobalAveragePool", "GlobalMaxPool"),
)


def _one_of(items: list, random: np.random.Generator):
    if not items:
        raise LookupError("this model has nothing to damage in that way")
    return items[random.integers(len(items))]


def change_constant(model: onnx.ModelProto, random: np.random.Generator) -> str:
    """All of it or one element, for one of its readers. A plugin's thresholds are constants too."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    places = [(node, index) for node in model.graph.node for index, name in enumerate(node.input) if name in constants]
    places += [(node, attribute) for node in model.graph.node for attribute in node.attribute if attribute.f]
    node, place = _one_of(places, random)
    factor = random.choice(_FACTORS)
    if not isinstance(place, int):
        place.f *= factor
        return f"{place.name} of {node.name} times {factor}"
    values = numpy_helper.to_array(constants[node.input[place]]).copy()
    chosen = slice(None) if random.random() < 0.5 else random.integers(max(values.size, 1))
    flat = values.reshape(-1)
    if values.dtype.kind == "f":
        flat[chosen] = np.where(flat[chosen] == 0, 1 - factor, flat[chosen] * factor)
    else:
        flat[chosen] = flat[chosen] + random.choice([-1, 1])
    node.input[place] = "damaged"
    model.graph.initializer.append(numpy_helper.from_array(values, "damaged"))
    return f"input {place} of {node.name}, elements {chosen}, by {factor}"


def swap_inputs(model: onnx.ModelProto, random: np.random.Generator) -> str:
    ordered = ("Sub", "Div", "Pow", "Greater", "Less", "Concat", "Where", "BatchNormalization", "Clip", "MatMul")
    node = _one_of([node for node in model.graph.node if node.op_type in ordered and len(node.input) > 1], random)
    first = random.integers(len(node.input) - 1)
    node.input[first], node.input[first + 1] = node.input[first + 1], node.input[first]
    return f"inputs {first} and {first + 1} of {node.name}"


def replace_op(model: onnx.ModelProto, random: np.random.Generator) -> str:
    node, group = _one_of(
        [(n, group) for n in model.graph.node for group in _SIMILAR_OPS if n.op_type in group], random
    )
    node.op_type = _one_of([op for op in group if op != node.op_type], random)
    return f"{node.name} as {node.op_type}"


def _pass_through(model: onnx.ModelProto, output: str, op: str, operand: np.ndarray, **attributes: int) -> None:
    before = f"{output}/before_{len(model.graph.node)}"
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = [before if name == output else name for name in names]
    model.graph.initializer.append(numpy_helper.from_array(operand, f"{before}/operand"))
    model.graph.node.append(helper.make_node(op, [before, f"{before}/operand"], [output], **attributes))


def _describe(output: onnx.ValueInfoProto) -> tuple[np.dtype, list[int]]:
    kind = output.type.tensor_type
    return helper.tensor_dtype_to_np_dtype(kind.elem_type), [axis.dim_value for axis in kind.shape.dim]


def change_output(model: onnx.ModelProto, random: np.random.Generator) -> str:
    """Scaled or shifted, as a whole or in one row."""
    output = _one_of(list(model.graph.output), random)
    dtype, shape = _describe(output)
    scales = dtype.kind == "f" and random.random() < 0.6
    amount = random.choice((*_FACTORS, 100.0)) if scales else random.choice([0.003, 0.05, 1, 5])
    amount = amount if dtype.kind == "f" else 1
    operand = np.full((), amount, dtype)
    if len(shape) > 1 and shape[1] > 1 and random.random() < 0.7:
        row = random.choice([0, random.integers(min(shape[1], 10)), random.integers(shape[1]), shape[1] - 1])
        operand = np.where(np.arange(shape[1]) == row, amount, int(scales)).astype(dtype)
        operand = operand.reshape(1, -1, *[1] * (len(shape) - 2))
    _pass_through(model, output.name, "Mul" if scales else "Add", operand)
    return f"{output.name} {'times' if scales else 'plus'} {amount} at {np.flatnonzero(operand != scales).tolist()}"


def drop_row(model: onnx.ModelProto, random: np.random.Generator) -> str:
    """Later rows move up in every output of that length, and a count falls by one."""
    length = _one_of([shape[1] for _, shape in map(_describe, model.graph.output) if shape[1:2] > [1]], random)
    row = random.choice([0, random.integers(min(length, 10)), random.integers(length), length - 1])
    for output in model.graph.output:
        dtype, shape = _describe(output)
        if shape[1:2] == [length]:
            _pass_through(model, output.name, "Gather", np.append(np.delete(np.arange(length), row), 0), axis=1)
            kept = (np.arange(length) < length - 1).astype(dtype)
            _pass_through(model, output.name, "Mul", kept.reshape(1, -1, *[1] * (len(shape) - 2)))
        elif output.name == "num_detections":
            _pass_through(model, output.name, "Sub", np.ones((), dtype))
    return f"row {row}"


DAMAGES: dict[str, Callable[[onnx.ModelProto, np.random.Generator], str]] = {
    "constant changed": change_constant,
    "inputs swapped": swap_inputs,
    "op replaced": replace_op,
    "output scaled or shifted": change_output,
    "row dropped": drop_row,
}
