"""Merge the nodes that compute the same thing from the same inputs."""

from __future__ import annotations

from collections.abc import Hashable

from recipe_engine.graph.edit import redirect, tidy
from recipe_engine.graph.ir import Model, Node, Tensor
from recipe_engine.graph.shapes import array_key, attributes_key

_COMPARED_BY_VALUE = 64  # elements
_KEPT_APART = ("Random", "Bernoulli", "Multinomial", "Dropout", "QuantizeLinear", "DequantizeLinear")


def merge_duplicates(model: Model) -> None:
    for graph in model.graph.all_graphs():
        ends = set(graph.outputs)
        first_of: dict[Hashable, Node] = {}
        for node in graph.nodes:
            if node.domain or node.bodies or node.op.startswith(_KEPT_APART):
                continue
            used = tuple(bool(tensor.name) for tensor in node.outputs)
            first = first_of.setdefault((node.op, attributes_key(node), used, *map(_key, node.inputs)), node)
            if first is not node and not any(tensor in ends or tensor.is_cut for tensor in node.outputs):
                first.keeps_fp32 |= node.keeps_fp32
                for old, new in zip(node.outputs, first.outputs, strict=True):
                    redirect(model, old, new)
    tidy(model)


def _key(tensor: Tensor) -> Hashable:
    if tensor.is_constant and tensor.size <= _COMPARED_BY_VALUE:
        return array_key(tensor.value)
    return tensor if tensor.name else None
