"""A model with meaningless inner names, to show that nothing depends on them."""

from __future__ import annotations

import random
from collections.abc import Iterator

import onnx


def scramble_names(model: onnx.ModelProto, seed: int = 0) -> onnx.ModelProto:
    """A copy with new names for its nodes and inner tensors, in bodies too. Its inputs and outputs keep theirs."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    generator = random.Random(seed)
    names = {name: name for name in ["", *(value.name for value in [*result.graph.input, *result.graph.output])]}

    def fresh() -> str:
        return f"{generator.getrandbits(64):016x}"

    def renamed(name: str) -> str:
        if name not in names:
            names[name] = fresh()
        return names[name]

    for graph in _graphs(result.graph):
        sparse = [tensor.values for tensor in graph.sparse_initializer]
        for values in (graph.input, graph.output, graph.value_info, graph.initializer, sparse):
            for value in values:
                value.name = renamed(value.name)
        for node in graph.node:
            node.name = fresh()
            node.input[:] = [renamed(name) for name in node.input]
            node.output[:] = [renamed(name) for name in node.output]
    return result


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for body in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from _graphs(body)
