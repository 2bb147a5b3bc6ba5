"""What a verification ran, and what it found."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from recipe_engine.errors import VerificationError

DECODE = "the recipe's decode"


@dataclass
class Verification:
    runtime: str = ""  # what ran the result, with its version and device
    precisions: list[str] = field(default_factory=list)  # in which it ran
    simulated: bool = False  # whether a precision other than FP32 was imitated on the CPU
    inputs: str = "built-in"  # or images, for the user's own
    samples: int = 0  # images, or seeded inputs
    scenes: int = 0  # synthetic test cases
    detections: int = 0  # matched on the samples
    synthetic_detections: int = 0
    matched_share: float | None = None  # of the confident detections, where a precision allows a few to differ
    tensors: int = 0
    largest_error: float | None = None  # relative, in FP32
    largest_rms_error: float | None = None  # relative, in other precisions
    equal_pixels: float | None = None  # the least share of a class map that has the source's class
    lowest_cosine: float | None = None  # of a result that is itself in another precision, and not only built in one
    not_compared: list[str] = field(default_factory=list)  # outputs, and whatever else the verdict does not cover
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    find_departure: Callable[[], str | None] = field(default=lambda: None, repr=False, compare=False)
    needs_our_runtime: bool = False  # one of the user's images is right only once the host has finished its NMS

    @property
    def ok(self) -> bool:
        return not self.failures

    @cached_property
    def first_departure(self) -> str | None:
        """The search runs both models again, so a failure that is tried again in a safer precision is spared it."""
        return self.find_departure()

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def fail(self, message: str) -> None:
        if message not in self.failures:
            self.failures.append(message)

    def record_cosine(self, cosine: float) -> None:
        self.lowest_cosine = min(cosine, 1.0 if self.lowest_cosine is None else self.lowest_cosine)

    def followed_by(self, rounded: Verification) -> Verification:
        """One report for this run in FP32, and a later one of the same model in a lower precision."""
        return replace(
            rounded,
            precisions=self.precisions + rounded.precisions,
            scenes=self.scenes,
            detections=self.detections,
            synthetic_detections=self.synthetic_detections,
            largest_error=self.largest_error,
            needs_our_runtime=self.needs_our_runtime or rounded.needs_our_runtime,
            not_compared=list(dict.fromkeys(self.not_compared + rounded.not_compared)),
            notes=list(dict.fromkeys(self.notes + rounded.notes)),
        )

    def summary(self) -> str:
        """One short line. It names all that was not compared, or for a recipe's decode what was."""
        missing = [name for name in self.not_compared if name != DECODE]
        what = "the network and NMS match" if DECODE in self.not_compared else "the results match"
        place = "on the CPU" if self.runtime.endswith("CPU") else f"with {self.runtime}"
        return f"{what} {place}, {self._how()}" + f"; not compared: {', '.join(missing)}" * bool(missing)

    def _how(self) -> str:
        precisions = " and ".join(
            f"{'simulated ' * (self.simulated and name != 'fp32')}{name.upper()}" for name in self.precisions
        )
        inputs = _counted(self.samples, "given image" if self.inputs == "images" else "built-in input")
        return f"in {precisions}, on {inputs}"

    def __str__(self) -> str:
        found = [_counted(self.detections, "matched detection")] if self.detections or self.scenes else []
        if self.matched_share is not None:
            found.append(f"{self.matched_share:.1%} of the confident ones matched in {self.precisions[-1].upper()}")
        if self.largest_error is not None:
            found.append(f"a relative error of {self.largest_error:.1e}")
        if self.largest_rms_error is not None:
            found.append(f"an RMS error of {self.largest_rms_error:.1e} in {self.precisions[-1].upper()}")
        if self.equal_pixels is not None:
            found.append(f"{self.equal_pixels:.2%} of the pixels with the source's class")
        if self.lowest_cosine is not None:
            found.append(f"a cosine of {self.lowest_cosine:.6f}")
        parts = [f"{self.runtime}, {self._how()}: {', '.join(found)}"]
        if self.scenes:
            parts.append(f"{self.synthetic_detections} more on {_counted(self.scenes, 'synthetic test case')}")
        if self.not_compared:
            parts.append(f"not compared: {', '.join(self.not_compared)}")
        return "; ".join(parts)

    def error(self, advice: str) -> VerificationError:
        departure = [f"the first tensor that departs is {self.first_departure}"] if self.first_departure else []
        return VerificationError(
            "the result differs from its source", details=self.failures[:8] + departure, help=advice
        )

    def to_json(self) -> dict[str, Any]:
        facts = {"ok": self.ok, **vars(self), "first_departure": self.first_departure}
        del facts["find_departure"]
        return {key: None if value == float("inf") else value for key, value in facts.items()}  # JSON has no infinity


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
