"""Proposing a prepared graph's heads: the tensors where its network ends, and its post-processing begins."""

from __future__ import annotations

from dataclasses import dataclass

from recipe_engine.authoring.listing.layers import backbone_of, layers_of
from recipe_engine.graph.edit import ancestry, reads
from recipe_engine.graph.ir import Graph, Node, Tensor

_WITHIN_A_HEAD = frozenset({"Concat", "Flatten", "Relu", "Reshape", "Squeeze", "Transpose", "Unsqueeze"})


@dataclass(frozen=True)
class Network:
    last_layers: list[Node]
    backbone: set[Node]  # all that feeds a learned layer with fixed shapes
    heads: list[Tensor]
    is_static: bool  # else its post-processing has lengths that depend on the data


def network_of(graph: Graph) -> Network:
    unfixed: set[Tensor] = set()
    for node in graph.nodes:
        if node.bodies or not all(each.is_static for each in node.outputs if each.name) or unfixed & {*reads(node)}:
            unfixed.update(node.outputs)
    layers = [layer for layer in layers_of(graph) if unfixed.isdisjoint(layer.outputs)]
    backbone = backbone_of(graph, layers)
    last = [layer for layer in layers if layer not in backbone]
    heads = _heads_after(graph, last)
    return Network(last, backbone, heads, unfixed.isdisjoint(graph.outputs))


def _heads_after(graph: Graph, last_layers: list[Node]) -> list[Tensor]:
    """The layers' outputs, once they are laid out and joined."""
    inside = {layer.outputs[0] for layer in last_layers}
    passed_on = set()
    for node in ancestry(graph, graph.outputs)[0]:
        computed = [tensor for tensor in node.inputs if tensor.name and not tensor.is_constant]
        is_bias = node.op == "Add" and len(computed) == 1 and computed[0].producer in last_layers
        is_only_reader = all(len(tensor.consumers) == 1 and tensor not in graph.outputs for tensor in computed)
        if (node.op in _WITHIN_A_HEAD or is_bias) and computed and inside.issuperset(computed) and is_only_reader:
            inside.update(node.outputs)
            passed_on.update(computed)
    inside -= passed_on
    return [tensor for node in graph.nodes for tensor in node.outputs if tensor in inside]
