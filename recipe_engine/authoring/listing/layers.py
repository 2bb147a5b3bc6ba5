"""Where a network's learned layers end, and its post-processing begins."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from recipe_engine.graph.edit import ancestry, reads
from recipe_engine.graph.ir import Array, Graph, Node, Tensor

_LAYERS = frozenset({"Conv", "ConvTranspose", "Gemm", "MatMul"})
_NORMS = frozenset({"BatchNormalization", "InstanceNormalization", "LayerNormalization", "GroupNormalization"})
_WITH_WEIGHTS = _LAYERS | _NORMS | {"PRelu", "RMSNormalization", "DeformConv", "LSTM", "GRU", "RNN"}
_TYPED_DIGITS = 6


def is_weight(node: Node, tensor: Tensor) -> bool:
    return tensor.is_constant and node.op in _WITH_WEIGHTS


def looks_typed(values: Array) -> bool:
    """Whether these are numbers as people write them. Training leaves numbers that use every digit."""
    numbers = values.ravel().astype(np.float32)
    return all(np.float32(f"{number:.{_TYPED_DIGITS}g}") == number for number in numbers)


def layers_of(graph: Graph) -> list[Node]:
    """The convolutions and dense layers, without those that only do arithmetic with hand-written factors."""
    computed = set(graph.inputs)
    layers = []
    for node in graph.nodes:
        if computed.intersection(reads(node)):
            computed.update(node.outputs)
            if node.op in _LAYERS and not node.domain and computed.isdisjoint(node.inputs[1:]):
                layers.append(node)
    return [node for node in layers if not _is_hand_written(node.inputs[1])] or layers


def _is_hand_written(weights: Tensor) -> bool:
    return weights.is_constant and weights.size <= 1024 and looks_typed(weights.value)


def with_bodies(nodes: Iterable[Node]) -> list[Node]:
    """Each node, and then all that its subgraphs hold."""
    return [inner for node in nodes for inner in (node, *(each for body in node.bodies for each in body.all_nodes()))]


def backbone_of(graph: Graph, layers: Iterable[Node]) -> set[Node]:
    """Every node that feeds one of these layers."""
    return set(ancestry(graph, [tensor for layer in layers for tensor in layer.inputs])[0])
