"""Synthetic test cases: head outputs for what images seldom reach."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from recipe_engine.graph.ir import Array
from recipe_engine.metadata import Detection
from recipe_engine.tasks.detection.cut import Cut

_SILENT_LOGIT = -60.0


@dataclass(frozen=True)
class SyntheticCase:
    """What one image's heads say: these pairs score so, and the boxes stray this far from their anchors."""

    name: str
    rows: Array
    columns: Array
    scores: Array
    spread: float
    neighbours: int = 8  # boxes in a row that lie on one object
    magnified: float = 1.0

    def raw_scores(self, cut: Cut, activation: str) -> Array:
        shape = cut.score_shape
        values = np.full(shape, -1.0 if activation == "none" else _SILENT_LOGIT, np.float32)
        values[self.rows] *= 4  # so that a box's best class makes it stand out, and not the mean of its classes
        if activation == "softmax":
            values[:, -1 if cut.background_last else 0] = 0
        chosen = self.scores if activation == "none" else np.log(self.scores / (1 - self.scores))
        values[self.rows, self.columns + cut.background] = chosen
        return values

    def encodings(self, shape: tuple[int, ...]) -> Array:
        return np.random.default_rng(1).uniform(-self.spread, self.spread, shape).astype(np.float32)

    def corners(self, length: int, size: Array) -> Array:
        """For a recipe that names no encodings. Neighbours in the list are neighbours in the image."""
        random = np.random.default_rng(1)
        centres = np.repeat(random.random((length // self.neighbours + 1, 2)), self.neighbours, 0)[:length]
        centres += random.uniform(-1, 1, (length, 2)) * self.spread / 20
        halves = random.uniform(0.04, 0.08, (length, 2)) * self.magnified
        corners: Array = (np.concatenate([centres - halves, centres + halves], 1) * size).astype(np.float32)
        return corners

    def extra(self, name: str, shape: tuple[int, ...], size: Array) -> Array:
        """Different in every row, so that a wrong row shows. `size` is the image's extent in the boxes' units."""
        values = np.random.default_rng(list(name.encode())).uniform(-1, 1, shape)
        if name == "keypoints":
            values = np.abs(values) * [*size[:2], 1][: shape[-1]]
        return (values * (np.pi if name == "angles" else 1)).astype(np.float32)


def for_fp16(cases: list[SyntheticCase]) -> list[SyntheticCase]:
    """Without boxes that are dozens of times the image, and with some that fill it, whose areas are the largest."""
    kept = [case for case in cases if case.spread <= 1]
    return [
        *kept,
        *(replace(case, name=f"{case.name}, with large boxes", magnified=6) for case in kept if len(case.rows)),
    ]


def synthetic_cases(length: int, rules: Detection, budget: int | None) -> Iterator[SyntheticCase]:
    random, classes = np.random.default_rng(0), rules.num_classes
    threshold = min(rules.score_threshold, 0.9)

    def anywhere(count: int, among: int = length) -> Array:
        return random.choice(among, min(count, among), replace=False)

    def case(name: str, rows: Array, columns: Array, spread: float, lowest: float = threshold + 0.01) -> SyntheticCase:
        return SyntheticCase(name, rows, columns, random.permutation(np.linspace(lowest, 0.99, len(rows))), spread)

    def any_class(rows: Array) -> Array:
        return random.integers(0, classes, len(rows))

    rows = anywhere(24)
    sparse = case("sparse", rows, any_class(rows), 1.0, lowest=max(threshold / 2, 0.004))
    yield replace(sparse, neighbours=1, magnified=0.2)  # in the other cases, no box stands alone
    yield case("empty", rows[:0], rows[:0], 1.0)
    rows = np.unique(np.minimum(anywhere(8)[:, None] + np.arange(40), length - 1))
    yield case("crowded", rows, random.choice([0, classes - 1], len(rows)), 0.2)
    rows = anywhere(min(60, rules.max_detections + 10))
    yield case("off the image", rows, any_class(rows), 20.0)
    rows = anywhere(min(2 * rules.max_detections, 700))
    yield case("over the total cap", rows, any_class(rows), 1.0)
    if rules.max_per_class:
        rows = anywhere(min(rules.max_per_class + rules.max_per_class // 2 + 8, 700))
        yield case("over the class cap", rows, (np.arange(len(rows)) < 6) * (classes - 1), 1.0)
    if rules.level_top_k and rules.level_sizes:
        # Runs of neighbours suppress one another, so that the level's cap is reached before the total.
        first, run = rules.level_sizes[0], 40
        rows = np.unique(np.minimum(anywhere(rules.level_top_k // 30 + 2, first)[:, None] + np.arange(run), first - 1))
        yield case("over a level's cap", rows, np.zeros_like(rows), 0.2)
    if budget and length > budget:
        # A heap of boxes on one object uses up the candidates, and the objects that score less come after it.
        heap = budget
        others = np.unique(np.linspace(heap, length - 1, 8).astype(int))
        rows, middle = np.concatenate([np.arange(heap), others]), (threshold + 1) / 2
        scores = [np.linspace(0.99, middle + 0.01, heap), np.linspace(middle, threshold + 0.01, len(others))]
        yield SyntheticCase("over the candidates", rows, np.zeros_like(rows), np.concatenate(scores), 0.02, heap)
