"""What a model found in one picture. Each task fills its own fields."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from recipe_engine.graph.ir import Array


@dataclass(frozen=True)
class DetectedObject:
    box: tuple[float, float, float, float]  # left, top, right and bottom, in the picture's pixels
    score: float
    class_id: int
    label: str | None

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "box": list(self.box)}


@dataclass(frozen=True, eq=False)
class Prediction:
    """A detector fills `detections`, an embedding model `embedding`, and any other only `outputs`."""

    image: Path | None
    width: int
    height: int
    detections: tuple[DetectedObject, ...] | None = None  # by falling score
    embedding: Array | None = field(default=None, repr=False)
    outputs: dict[str, Array] | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = ()  # about this picture

    def to_json(self) -> dict[str, Any]:
        found, outputs = self.detections, self.outputs
        return {
            "image": str(self.image) if self.image else None,
            "width": self.width,
            "height": self.height,
            "detections": None if found is None else [item.to_json() for item in found],
            "embedding": None if self.embedding is None else finite_list(self.embedding),
            "outputs": None if outputs is None else [_summary(name, array) for name, array in outputs.items()],
            "warnings": list(self.warnings),
        }

    def lines(self) -> Iterator[str]:
        count = "" if self.detections is None else f": {len(self.detections)} detection(s)"
        yield f"{self.image} ({self.width}x{self.height}){count}"
        for item in self.detections or ():
            left, top, right, bottom = map(round, item.box)
            name = item.label or f"class {item.class_id}"
            yield f"  {item.score:.3f}  {name:<16} x {left} to {right}, y {top} to {bottom}"
        for name, array in (self.outputs or {}).items():
            facts = _summary(name, array)
            values = "" if None in (facts["min"], facts["max"]) else f"  from {facts['min']:.4g} to {facts['max']:.4g}"
            yield f"  {name}  {facts['dtype']} {facts['shape']}{values}"


def finite_list(array: Array) -> list[Any]:
    """JSON has no NaN, so null stands for it."""
    return list(np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist())


def _summary(name: str, array: Array) -> dict[str, Any]:
    numeric = array.size and array.dtype.kind in "biuf"
    low, high = finite_list(np.array([array.min(), array.max()], float)) if numeric else (None, None)
    return {"name": name, "dtype": array.dtype.name, "shape": list(array.shape), "min": low, "max": high}
