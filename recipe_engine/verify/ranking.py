"""Finding the tensors whose rows a TopK put in order, and the scores by which it did."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import onnx

from recipe_engine.graph.ir import Array


@dataclass(frozen=True)
class Ranking:
    offered: str  # the TopK's input
    chosen: str  # its values
    axis: int
    largest: bool
    followers: frozenset[str]  # those of the tensors asked about that it feeds

    @property
    def tensors(self) -> tuple[str, str]:
        return self.offered, self.chosen

    def scores(self, run: Mapping[str, Array]) -> Array | None:
        """[lists, K + 1], as `in_expected_order` takes it. None unless the ranked axis is the last that counts."""
        offered, chosen = run[self.offered], run[self.chosen]
        if not chosen.size or chosen.dtype.kind != "f" or np.prod(chosen.shape[self.axis % chosen.ndim + 1 :]) != 1:
            return None
        count, length = chosen.shape[self.axis], offered.shape[self.axis]
        ordered = np.sort(offered.reshape(-1, length).astype(float))[:, :: -1 if self.largest else 1]
        left_out = ordered[:, count : count + 1] if length > count else np.full((len(ordered), 1), np.nan)
        return np.hstack([chosen.reshape(-1, count), left_out])

    def fits(self, values: Array, scores: Array) -> bool:
        """Whether the tensor starts with these lists of K rows."""
        lists, count = scores.shape[0], scores.shape[1] - 1
        return any(np.prod(values.shape[:axis]) == lists and size == count for axis, size in enumerate(values.shape))


def rankings_behind(model: onnx.ModelProto, names: Collection[str]) -> list[Ranking]:
    """In the graph's order. A model's nodes are sorted."""
    nodes, found = list(model.graph.node), []
    for position, node in enumerate(nodes):
        if node.op_type != "TopK" or not node.output[0]:
            continue
        reached = set(node.output)
        for later in nodes[position + 1 :]:
            if not reached.isdisjoint(later.input):
                reached.update(filter(None, later.output))
        attributes = {attribute.name: attribute.i for attribute in node.attribute}
        if followers := frozenset(reached.intersection(names)):
            axis, largest = attributes.get("axis", -1), bool(attributes.get("largest", 1))
            found.append(Ranking(node.input[0], node.output[0], axis, largest, followers))
    return found
