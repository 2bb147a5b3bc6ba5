"""What a verification found."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from recipe_engine.errors import VerificationError


@dataclass
class Verification:
    samples: int = 0  # pictures, or seeded inputs
    scenes: int = 0  # synthetic head outputs
    detections: int = 0  # twins on the samples
    synthetic_detections: int = 0
    tensors: int = 0
    largest_error: float | None = None  # relative
    lowest_cosine: float | None = None  # in FP16
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    first_departure: str | None = None

    @property
    def ok(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        parts = [f"{self.detections} detections"] if self.detections or self.scenes else []
        if self.largest_error is not None:
            parts.append(f"tensors to a relative error of {self.largest_error:.1e}")
        if self.lowest_cosine is not None:
            parts.append(f"tensors to a cosine of {self.lowest_cosine:.6f}")
        synthetic = f", and {self.synthetic_detections} detections on {self.scenes} synthetic scenes"
        return f"{' and '.join(parts)} agree on {self.samples} inputs{synthetic if self.scenes else ''}"

    def error(self, advice: str) -> VerificationError:
        departure = [f"the first tensor that departs is {self.first_departure}"] if self.first_departure else []
        return VerificationError(
            "the result differs from its source", details=self.failures[:8] + departure, help=advice
        )

    def to_json(self) -> dict[str, Any]:
        is_endless = self.largest_error == float("inf")  # JSON has no word for it
        return {"ok": self.ok, **vars(self), **({"largest_error": None} if is_endless else {})}
