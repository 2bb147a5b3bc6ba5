"""Adding a few nodes to a saved model, without importing it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from recipe_engine.graph.element_types import all_graphs


class Chain:
    """Nodes in a row, with names that the graph does not have."""

    def __init__(self, graph: onnx.GraphProto, prefix: str) -> None:
        self.graph = graph
        self.nodes: list[onnx.NodeProto] = []
        taken = {name for node in self._old_nodes() for name in (node.name, *node.input, *node.output)}
        while any(name.startswith(prefix) for name in taken):
            prefix = "_" + prefix
        self._prefix, self._count = prefix, 0

    def _old_nodes(self) -> Iterator[onnx.NodeProto]:
        return (node for graph in all_graphs(self.graph) for node in graph.node)

    def fresh(self, hint: str) -> str:
        self._count += 1
        return f"{self._prefix}{hint}_{self._count}"

    def add(self, op: str, *inputs: Any, **attributes: Any) -> str:
        names = [
            self.add("Constant", value=numpy_helper.from_array(x)) if isinstance(x, np.ndarray) else x for x in inputs
        ]
        name = self.fresh(op)
        self.nodes.append(helper.make_node(op, names, [name + "_out"], name, **attributes))
        return name + "_out"

    def rename(self, old: str, new: str) -> None:
        for node in self._old_nodes():
            for names in (node.input, node.output):
                names[:] = [new if name == old else name for name in names]
