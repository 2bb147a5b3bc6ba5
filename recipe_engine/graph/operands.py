"""A node's operands by name, whether its opset holds them as inputs or as attributes.

Names are those of the op's newest schema, so recipes read and write one spelling for every opset.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx.defs import OpSchema

from recipe_engine.graph.importing import attribute_value
from recipe_engine.graph.ir import Model, Node, Tensor, absent

Operands = dict[str, Any]
NEWEST_OPSET: int = onnx.defs.onnx_opset_version()
_RENAMED = {("Pad", "value"): "constant_value", ("TopK", "k"): "K"}
_OLD_MEANINGS = {
    "Resize": (11, {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}),
    "RoiAlign": (16, {"coordinate_transformation_mode": "output_half_pixel"}),
}
_OPTION = OpSchema.FormalParameterOption
_ATTRIBUTE_TYPES = {
    OpSchema.AttrType.INT: int,
    OpSchema.AttrType.FLOAT: float,
    OpSchema.AttrType.INTS: int,
    OpSchema.AttrType.FLOATS: float,
}


class SpellingError(Exception):
    """The opset cannot say this."""


@cache
def schema_of(op: str, opset: int = NEWEST_OPSET) -> OpSchema | None:
    try:
        return onnx.defs.get_schema(op, opset, "")
    except onnx.defs.SchemaError:
        return None


@cache
def input_names(op: str, opset: int = NEWEST_OPSET) -> tuple[str, ...]:
    schema, newest = schema_of(op, opset), schema_of(op)
    if schema is None or newest is None:
        return ()
    latest = [formal.name for formal in newest.inputs]
    return tuple(
        formal.name if formal.name in latest or index >= len(latest) else latest[index]
        for index, formal in enumerate(schema.inputs)
    )


@cache
def is_variadic(op: str) -> bool:
    schema = schema_of(op)
    return schema is None or any(formal.option == _OPTION.Variadic for formal in schema.inputs)


@cache
def attribute_defaults(op: str, opset: int = NEWEST_OPSET) -> dict[str, Any]:
    schema = schema_of(op, opset)
    attributes = schema.attributes.items() if schema else ()
    return {name: attribute_value(item.default_value) for name, item in attributes if item.default_value.type}


@cache
def implied_operands(op: str, opset: int) -> dict[str, Any]:
    """What a node of this opset means by the newest schema's attributes, where it sets none."""
    implied = {**attribute_defaults(op), **attribute_defaults(op, opset)}
    since, meaning = _OLD_MEANINGS.get(op, (0, {}))
    implied.update(meaning if opset < since else {})
    return {name: value for name, value in implied.items() if _RENAMED.get((op, name), name) not in input_names(op)}


@cache
def operand_names(op: str) -> frozenset[str]:
    schema = schema_of(op)
    return frozenset([*input_names(op), *(schema.attributes if schema else ())])


def read_operands(node: Node, opset: int) -> Operands:
    """What the node sets. Inputs are tensors, and a variadic input is a list of them."""
    found: Operands = {}
    for name, value in node.attrs.items():
        is_empty_list = isinstance(value, onnx.AttributeProto) and onnx.helper.get_attribute_value(value) == []
        found[_RENAMED.get((node.op, name), name)] = [] if is_empty_list else value
    names = input_names(node.op, opset)
    for index, (name, tensor) in enumerate(zip(names, node.inputs, strict=False)):
        if index == len(names) - 1 and is_variadic(node.op):
            found[name] = list(node.inputs[index:])
        elif tensor.name and not (node.op == "Resize" and index and tensor.shape == (0,)):
            found[name] = tensor
    return found


def spell(model: Model, op: str, operands: Operands, opset: int) -> tuple[list[Tensor], dict[str, Any]]:
    """The inputs and attributes that hold these operands in `opset`. Plain values become constants."""
    schema = schema_of(op, opset)
    if schema is None or schema.deprecated:
        raise SpellingError(f"opset {opset} has no {op}")
    rest = {name: value for name, value in operands.items() if value is not None}
    given = [rest.pop(name, None) for name in input_names(op, opset)]
    inputs = _spell_inputs(model, schema, given)
    old_names = {new: old for (kind, old), new in _RENAMED.items() if kind == op}
    attrs = {}
    for name, value in rest.items():
        key = name if name in schema.attributes else old_names.get(name, name)
        if key in schema.attributes:
            attrs[key] = _spell_attribute(name, value, schema.attributes[key].type, opset)
        elif not _is_default(op, name, value):
            raise SpellingError(f"opset {opset}'s {op} has no `{name}`")
    for name, attribute in schema.attributes.items():
        if attribute.required and name not in attrs:
            raise SpellingError(f"opset {opset}'s {op} needs `{name}`")
    return inputs, attrs


def check_types(node: Node, opset: int) -> None:
    """What `spell` cannot see: the results, and sequences."""
    schema = schema_of(node.op, opset)
    assert schema
    if len(node.outputs) > schema.max_output:
        raise SpellingError(f"opset {opset}'s {node.op} has fewer outputs")
    for formals, tensors in ((schema.inputs, node.inputs), (schema.outputs, node.outputs)):
        for index, tensor in enumerate(tensors):
            formal = formals[min(index, len(formals) - 1)]
            if tensor.container_type:
                kind = "seq" if tensor.container_type.HasField("sequence_type") else "optional"
            elif tensor.dtype is not None:
                kind = _type_name(tensor.dtype)
            else:
                continue
            if not any(allowed.startswith(kind) for allowed in formal.types):
                raise SpellingError(f"opset {opset}'s {node.op} has no {tensor.dtype or kind} `{formal.name}`")


def spell_input(model: Model, node: Node, name: str, value: Any) -> Tensor:
    """An old opset's attribute as the constant input that the newest opset would take."""
    schema = schema_of(node.op)
    assert schema
    bound = {schema.inputs[0].type_str: node.inputs[0].dtype}
    return model.constant(value, _constant_type(schema.inputs[input_names(node.op).index(name)], value, bound))


def _spell_inputs(model: Model, schema: OpSchema, given: list[Any]) -> list[Tensor]:
    slots: list[tuple[OpSchema.FormalParameter, Any]] = []
    for formal, value in zip(schema.inputs, given, strict=True):
        slots += [(formal, item) for item in value or ()] if formal.option == _OPTION.Variadic else [(formal, value)]
    bound = {formal.type_str: value.dtype for formal, value in reversed(slots) if isinstance(value, Tensor)}
    for formal, value in slots:  # beside an array of floats, a whole number is a float too
        if isinstance(value, np.ndarray) and value.dtype.kind == "f" and bound.get(formal.type_str) is None:
            bound[formal.type_str] = _constant_type(formal, value, {})
    inputs = []
    for formal, value in slots:
        if value is None and formal.option == _OPTION.Single:
            if schema.name != "Resize" or formal.name == "X":
                raise SpellingError(f"opset {schema.since_version}'s {schema.name} needs `{formal.name}`")
            value = np.zeros(0, np.float32)  # opsets 11 and 12 leave an input out by making it empty
        if value is not None and not isinstance(value, Tensor):
            value = model.constant(value, _constant_type(formal, value, bound))
            value = value.store(value.value.reshape(1)) if formal.name == "K" else value
        if value is not None and value.dtype is not None and _type_name(value.dtype) not in formal.types:
            raise SpellingError(f"opset {schema.since_version}'s {schema.name} takes no {value.dtype} `{formal.name}`")
        inputs.append(absent() if value is None else value)
    while inputs and not inputs[-1].name:
        inputs.pop()
    return inputs


def _constant_type(formal: OpSchema.FormalParameter, value: Any, bound: dict[str, Any]) -> Any:
    if bound.get(formal.type_str) is not None:
        return bound[formal.type_str]
    natural = np.asarray(value).dtype
    preferred = [np.dtype(np.float32)] if natural == np.float64 else [natural]
    fitting = [
        kind for kind in [*preferred, np.dtype(np.int64), np.dtype(np.float32)] if _type_name(kind) in formal.types
    ]
    return fitting[0] if fitting else natural


@cache
def _type_name(dtype: np.dtype[Any]) -> str:
    return f"tensor({onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(dtype)).lower()})"


def _spell_attribute(name: str, value: Any, kind: OpSchema.AttrType, opset: int) -> Any:
    if isinstance(value, Tensor):
        if not value.is_constant:
            raise SpellingError(f"opset {opset} needs a constant `{name}`")
        value = value.value
    if name == "to" and not isinstance(value, int):
        return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(value))
    if kind in _ATTRIBUTE_TYPES:
        numbers = [_ATTRIBUTE_TYPES[kind](item) for item in np.ravel(value)]
        if kind in (OpSchema.AttrType.INTS, OpSchema.AttrType.FLOATS):
            return numbers
        if len(numbers) != 1:
            raise SpellingError(f"`{name}` must be one number")
        return numbers[0]
    return np.asarray(value) if kind == OpSchema.AttrType.TENSOR else value


def _is_default(op: str, name: str, value: Any) -> bool:
    if name == "dilations":
        return all(step == 1 for step in value)
    defaults = {"spatial": 1, **attribute_defaults(op)}
    return name in defaults and not isinstance(value, Tensor) and bool(np.array_equal(value, defaults[name]))
