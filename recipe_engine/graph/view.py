"""The model as a networkx graph of nodes and tensors, bodies included."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import networkx as nx

from recipe_engine.graph.ir import Model, Node, Tensor

Vertex = Node | Tensor


class View:
    """A snapshot of a tidy model; make a new one after an edit."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.revision = model.revision
        self.position: dict[Node, int] = {}
        self.by_op: dict[str, list[Node]] = defaultdict(list)
        for node in _in_order(model.graph.nodes):
            self.position[node] = len(self.position)
            self.by_op[node.op].append(node)

    @cached_property
    def flow(self) -> Any:
        """Edges run from a tensor to its readers and from a node to its results, and through Loops and Ifs."""
        flow = nx.DiGraph()
        flow.add_nodes_from([*self.model.graph.inputs, *self.model.graph.outputs])
        for node in self.position:
            flow.add_edges_from((tensor, node) for tensor in node.inputs if tensor.name)
            flow.add_edges_from((node, tensor) for tensor in node.outputs if tensor.name)
            for body in node.bodies:
                flow.add_edges_from((tensor, inner) for tensor in node.inputs if tensor.name for inner in body.inputs)
                flow.add_edges_from((inner, node) for inner in body.outputs)
        return flow

    def nodes_of(self, ops: Iterable[str]) -> list[Node]:
        return sorted((node for op in set(ops) for node in self.by_op.get(op, ())), key=self.position.__getitem__)

    def readers(self, tensor: Tensor) -> list[Node]:
        following = self.flow.successors(tensor) if tensor in self.flow else ()
        return [vertex for vertex in following if isinstance(vertex, Node)]

    def layers(self, starts: Iterable[Vertex], *, upstream: bool, within: int | None = None) -> Iterator[list[Vertex]]:
        """Everything before or after `starts`, nearest first, at most `within` nodes away."""
        flow = nx.reverse_view(self.flow) if upstream else self.flow
        for distance, layer in enumerate(nx.bfs_layers(flow, [start for start in starts if start in flow])):
            if within is not None and distance > 2 * within:
                return
            yield layer

    def region(self, starts: Iterable[Vertex], *, upstream: bool, within: int | None = None) -> set[Vertex]:
        return {vertex for layer in self.layers(starts, upstream=upstream, within=within) for vertex in layer}

    def between(self, after: list[Tensor], until: list[Tensor] | None) -> set[Vertex]:
        """What `after` feeds, up to and including the producers of `until`."""
        if until is None:
            return self.region(after, upstream=False)
        ends = set(until)
        bounded = nx.subgraph_view(self.flow, filter_edge=lambda source, _: source not in ends)
        reached = {v for layer in nx.bfs_layers(bounded, [t for t in after if t in self.flow]) for v in layer}
        return reached & self.region(until, upstream=True)


def _in_order(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        for body in node.bodies:
            yield from _in_order(body.nodes)
        yield node
