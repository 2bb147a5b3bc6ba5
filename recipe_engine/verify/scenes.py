"""Synthetic head outputs, for the cases that pictures seldom reach."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recipe_engine.metadata import Detection
from recipe_engine.standalone.nms import Array

_SILENT_LOGIT = -60.0


@dataclass(frozen=True)
class Scene:
    """What one image's heads say: these pairs score so, and the boxes stray this far from their anchors."""

    name: str
    rows: Array
    columns: Array
    scores: Array
    spread: float

    def raw_scores(self, shape: tuple[int, ...], activation: str, background: bool) -> Array:
        values = np.full(shape, -1.0 if activation == "none" else _SILENT_LOGIT, np.float32)
        if activation == "softmax":
            values[:, 0] = 0
        chosen = self.scores if activation == "none" else np.log(self.scores / (1 - self.scores))
        values[self.rows, self.columns + background] = chosen
        return values

    def encodings(self, shape: tuple[int, ...]) -> Array:
        return np.random.default_rng(1).uniform(-self.spread, self.spread, shape).astype(np.float32)

    def corners(self, length: int, size: Array) -> Array:
        """For a recipe that names no encodings. Neighbours in the list are neighbours in the image."""
        random = np.random.default_rng(1)
        centres = np.repeat(random.random((length // 8 + 1, 2)), 8, 0)[:length]
        centres += random.uniform(-1, 1, (length, 2)) * self.spread / 20
        halves = random.uniform(0.04, 0.08, (length, 2))
        corners: Array = (np.concatenate([centres - halves, centres + halves], 1) * size).astype(np.float32)
        return corners


def scenes(length: int, rules: Detection) -> Iterator[Scene]:
    random, classes = np.random.default_rng(0), rules.num_classes
    threshold = min(rules.score_threshold, 0.9)

    def anywhere(count: int, among: int = length) -> Array:
        return random.choice(among, min(count, among), replace=False)

    def scene(name: str, rows: Array, columns: Array, spread: float, lowest: float = threshold + 0.01) -> Scene:
        return Scene(name, rows, columns, random.permutation(np.linspace(lowest, 0.99, len(rows))), spread)

    def any_class(rows: Array) -> Array:
        return random.integers(0, classes, len(rows))

    rows = anywhere(24)
    yield scene("sparse", rows, any_class(rows), 1.0, lowest=max(threshold / 2, 0.004))
    yield scene("empty", rows[:0], rows[:0], 1.0)
    rows = np.unique(np.minimum(anywhere(8)[:, None] + np.arange(40), length - 1))
    yield scene("crowded", rows, random.choice([0, classes - 1], len(rows)), 0.2)
    rows = anywhere(min(60, rules.max_detections + 10))
    yield scene("off the image", rows, any_class(rows), 20.0)
    rows = anywhere(min(2 * rules.max_detections, 700))
    yield scene("over the total cap", rows, any_class(rows), 1.0)
    if rules.max_per_class:
        rows = anywhere(min(rules.max_per_class + rules.max_per_class // 2 + 8, 700))
        yield scene("over the class cap", rows, (np.arange(len(rows)) < 6) * (classes - 1), 1.0)
    if rules.level_top_k and rules.level_sizes:
        # Runs of neighbours suppress one another, so that the level's cap is reached before the total.
        first, run = rules.level_sizes[0], 40
        rows = np.unique(np.minimum(anywhere(rules.level_top_k // 30 + 2, first)[:, None] + np.arange(run), first - 1))
        yield scene("over a level's cap", rows, np.zeros_like(rows), 0.2)
