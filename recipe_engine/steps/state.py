"""What the steps of one conversion share."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from recipe_engine.graph.ir import Model
from recipe_engine.metadata import Detection, Feed
from recipe_engine.targets.releases import Target

Batch = tuple[int, int, int]  # smallest, usual, largest


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    target: Target
    parameters: dict[str, Any]
    input_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # "" names the only input
    batch: Batch | None = None
    precision: str = "fp32"
    keeps_own_batch: bool = False  # leave a free batch to the graph, rather than widen a graph for one image


@dataclass
class Conversion:
    model: Model
    request: Request
    notes: list[str] = field(default_factory=list)  # what changes for the caller
    finished: set[str] = field(default_factory=set)  # the verbs that have run

    batch: Batch = (1, 1, 1)
    batched_inputs: list[str] = field(default_factory=list)
    batch_was_free: bool = False
    source_feeds: list[Feed] = field(default_factory=list)
    feeds: list[Feed] = field(default_factory=list)

    task: str = "other"
    detection: Detection | None = None
    cut: dict[str, Any] | None = None  # what verification needs to drive both tails
    output_sources: dict[str, str] = field(default_factory=dict)  # outputs that the source has under another name

    @property
    def target(self) -> Target:
        return self.request.target

    @property
    def parameters(self) -> dict[str, Any]:
        return self.request.parameters

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
