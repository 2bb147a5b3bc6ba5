"""The inner tensors from which an engine can tell that its NMS reached a limit on a frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from recipe_engine.graph.ir import Tensor

Kind = Literal[
    "bounds",  # keys; any pair that was left out has a key no higher than the highest of them
    "candidates",  # the keys that take part; any that was left out is no higher than the lowest
    "survivors",  # the same for the scores of the boxes that a plugin returns
    "rounds",  # the candidates' scores, and their counts of defeats in the last two rounds
    "proposal_rounds",  # the same in a first stage
    "first_pass",  # its bound, then its results; the traces that follow are those of the second pass
    "both_passes",  # the same results after the second pass
]


@dataclass(frozen=True)
class Trace:
    """As the metadata stores it."""

    kind: Kind
    tensors: list[str]
    size: int  # of each tensor, for one image


class Traces:
    def __init__(self) -> None:
        self.entries: list[tuple[Kind, tuple[Tensor, ...]]] = []

    def add(self, kind: Kind, *tensors: Tensor) -> None:
        self.entries.append((kind, tensors))

    def pin(self) -> None:
        """From now on, no rewrite removes or renames these tensors."""
        for _, tensors in self.entries:
            for tensor in tensors:
                tensor.is_cut = True

    def stored(self, batch: int) -> list[Trace]:
        return [Trace(kind, [each.name for each in found], found[0].size // batch) for kind, found in self.entries]
