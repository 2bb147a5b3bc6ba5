"""Write a model one initializer at a time. Serialising it whole takes fresh memory of several times its size."""

from __future__ import annotations

from typing import Any, BinaryIO

import onnx
from google.protobuf.unknown_fields import UnknownFieldSet

_GRAPH = onnx.ModelProto.GRAPH_FIELD_NUMBER
_INITIALIZER = onnx.GraphProto.INITIALIZER_FIELD_NUMBER


def write_model(model: onnx.ModelProto, stream: BinaryIO) -> None:
    """The bytes that `SerializeToString` gives."""
    graph = model.graph
    if not graph.initializer or len(UnknownFieldSet(model)) or len(UnknownFieldSet(graph)):
        stream.write(model.SerializeToString(deterministic=True))
        return
    model_start, model_end = _around(model, _GRAPH)
    graph_start, graph_end = _around(graph, _INITIALIZER)
    sizes = [tensor.ByteSize() for tensor in graph.initializer]
    headers = [_header(_INITIALIZER, size) for size in sizes]
    graph_size = sum(sizes) + sum(map(len, [graph_start, *headers, graph_end]))
    stream.writelines([model_start, _header(_GRAPH, graph_size), graph_start])
    for header, tensor in zip(headers, graph.initializer, strict=True):
        stream.writelines([header, tensor.SerializeToString(deterministic=True)])
    stream.writelines([graph_end, model_end])


def _around(message: Any, number: int) -> tuple[bytes, bytes]:
    """The fields that come before this one, and those after it."""
    fields = message.ListFields()
    before = type(message)(**{field.name: value for field, value in fields if field.number < number})
    after = type(message)(**{field.name: value for field, value in fields if field.number > number})
    return before.SerializeToString(deterministic=True), after.SerializeToString(deterministic=True)


def _header(number: int, size: int) -> bytes:
    """The tag of a field that holds a message, and its size in groups of seven bits."""
    header = bytearray([number << 3 | 2])
    while size > 0x7F:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size])
