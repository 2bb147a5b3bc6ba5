"""What a parsed file must hold before the rest of the package may rely on it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import onnx
from onnx import TensorProto

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike

_PACKED_BITS = {"INT4": 4, "UINT4": 4, "FLOAT4E2M1": 4, "INT2": 2, "UINT2": 2}
_TENSOR_FIELDS = {
    onnx.ModelProto: ("graph", "functions"),
    onnx.FunctionProto: ("node", "attribute_proto"),
    onnx.GraphProto: ("initializer", "sparse_initializer", "node"),
    onnx.NodeProto: ("attribute",),
    onnx.AttributeProto: ("t", "tensors", "g", "graphs", "sparse_tensor", "sparse_tensors"),
    onnx.SparseTensorProto: ("values", "indices"),
}


def tensor_fields(message: Any) -> tuple[str, ...]:
    """The fields of a message that hold tensors, at any depth."""
    return _TENSOR_FIELDS.get(type(message), ())


def children(message: Any, field: str) -> Any:
    """The messages in a field, whether it is repeated or optional."""
    value = getattr(message, field)
    if hasattr(value, "ListFields"):
        return [value] if message.HasField(field) else []
    return value


def all_tensors(message: Any) -> Iterator[TensorProto]:
    """Initializers and attribute values, in subgraphs and local functions too."""
    if isinstance(message, TensorProto):
        yield message
    for field in tensor_fields(message):
        for child in children(message, field):
            yield from all_tensors(child)


@cache
def _bits(data_type: int) -> int | None:
    if data_type == TensorProto.STRING or data_type not in onnx.helper.get_all_tensor_dtypes():
        return None
    name = TensorProto.DataType.Name(data_type)
    return _PACKED_BITS.get(
        name, 6 if "FLOAT6" in name else 8 * onnx.helper.tensor_dtype_to_np_dtype(data_type).itemsize
    )


def byte_size(tensor: TensorProto) -> int | None:
    """The size that the tensor's shape and type call for; None for strings and unknown types."""
    bits = _bits(tensor.data_type)
    return None if bits is None else (math.prod(tensor.dims) * bits + 7) // 8


def damaged(path: PathLike, cause: str) -> InputError:
    return InputError(f"the model {path} is damaged: {cause}", help="copy or export it again")


def repair_and_check(model: onnx.ModelProto, path: PathLike) -> None:
    """Make every name a `str` and spell the standard domain one way; refuse a model that says too little."""
    uses_standard_ops = False
    for message in _messages(model):
        _escape_bad_text(message)
        if isinstance(message, onnx.NodeProto | onnx.OperatorSetIdProto) and message.domain == "ai.onnx":
            message.domain = ""
        if isinstance(message, onnx.NodeProto) and not message.domain:
            uses_standard_ops = True
            _check_text_attributes(message, path)
    if not model.graph.output:
        raise InputError(f"the model {path} has no outputs", help="export it again, and name its outputs")
    imports = [*model.opset_import, *(entry for function in model.functions for entry in function.opset_import)]
    if uses_standard_ops and not any(not entry.domain and entry.version > 0 for entry in imports):
        raise InputError(
            f"the model {path} does not say which opset it uses, so its operators have no meaning",
            help="if it was cut short, copy it again; if a script wrote it, pass `opset_imports` to `make_model`",
        )


def _check_text_attributes(node: onnx.NodeProto, path: PathLike) -> None:
    """A plugin may keep binary data in a string, but a standard operator never does."""
    for attribute in node.attribute:
        try:
            b"".join([attribute.s, *attribute.strings]).decode()
        except UnicodeDecodeError:
            if onnx.defs.has(node.op_type):
                raise damaged(path, f"the attribute {attribute.name} of a {node.op_type} node is not text") from None


@cache
def _fields(descriptor: Any) -> tuple[list[str], list[str]]:
    """The names of a message type's text fields, and of its message fields."""
    return (
        [field.name for field in descriptor.fields if field.type == field.TYPE_STRING],
        [field.name for field in descriptor.fields if field.type == field.TYPE_MESSAGE],
    )


def _messages(root: Any) -> Iterator[Any]:
    waiting = [root]
    while waiting:
        message = waiting.pop()
        yield message
        if isinstance(message, TensorProto):  # ListFields would copy its data
            for field in _fields(message.DESCRIPTOR)[1]:
                waiting += children(message, field)
        else:
            for field, value in message.ListFields():
                if field.type == field.TYPE_MESSAGE:
                    waiting += [value] if hasattr(value, "ListFields") else value


def _escape_bad_text(message: Any) -> None:
    """protobuf hands back bytes for text that is not UTF-8. Equal names stay equal, and different ones differ."""
    for field in _fields(message.DESCRIPTOR)[0]:
        value = getattr(message, field)
        if isinstance(value, bytes):
            setattr(message, field, value.decode(errors="backslashreplace"))
        elif not isinstance(value, str):
            for index, item in enumerate(value):
                if isinstance(item, bytes):
                    value[index] = item.decode(errors="backslashreplace")


def check_tensors(model: onnx.ModelProto, path: PathLike) -> None:
    """Refuse tensors whose data does not fill their shape."""
    for tensor in all_tensors(model):
        described = f'the tensor "{tensor.name}" of shape {list(tensor.dims)}'
        if tensor.data_type not in onnx.helper.get_all_tensor_dtypes():
            raise InputError(
                f"the model {path} has {described} with the unknown element type {tensor.data_type}",
                help="upgrade the onnx package, or export the model again",
            )
        if any(size < 0 for size in tensor.dims):
            raise damaged(path, f"{described} has a negative size")
        if tensor.HasField("raw_data") and tensor.data_type != TensorProto.STRING:
            found, needed, unit = len(tensor.raw_data), byte_size(tensor), "bytes"
        elif (_bits(tensor.data_type) or 8) >= 8:
            parts = 2 if tensor.data_type in (TensorProto.COMPLEX64, TensorProto.COMPLEX128) else 1
            found = len(getattr(tensor, onnx.helper.tensor_dtype_to_field(tensor.data_type)))
            needed, unit = parts * math.prod(tensor.dims), "values"
        else:
            continue
        if found != needed:
            raise damaged(path, f"{described} holds {found:,} {unit}, not {needed:,}")
