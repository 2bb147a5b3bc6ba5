"""Comparing detections as sets, and tensors by their error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recipe_engine.metadata import Detection
from recipe_engine.standalone.nms import Array, overlaps
from recipe_engine.verify.detections import Detections

RELATIVE_ERROR = 1e-4
FP16_COSINE = 0.9999
FP16_COSINE_AT_A_CUT = 0.999
FP16_CONFIDENT = 0.3
FP16_SHARE = 0.97


@dataclass(frozen=True)
class Tolerance:
    score: float
    corner: float | None  # as a share of the image's size; None compares by IoU
    iou_tie: float


EXACT = Tolerance(score=1e-3, corner=1e-3, iou_tie=2e-3)
FP16 = Tolerance(score=0.03, corner=None, iou_tie=0.02)
_FP16_IOU = 0.9
_MOST_SWAPS = 0.1  # for each twin


@dataclass(frozen=True)
class Pairing:
    twins: int
    missing: Detections  # only in the expected set, and no tie explains it
    extra: Detections

    @property
    def agrees(self) -> bool:
        return not len(self.missing) and not len(self.extra)

    @property
    def best_stray_score(self) -> float:
        return float(np.concatenate([self.missing.scores, self.extra.scores]).max(initial=-np.inf))

    def __str__(self) -> str:
        strays, kind = (self.missing, "missing") if len(self.missing) else (self.extra, "extra")
        box = ", ".join(f"{corner:.4g}" for corner in strays.boxes[0])
        return (
            f"{self.twins} agree, {len(self.missing)} missing, {len(self.extra)} extra; "
            f"the best {kind} one is class {strays.classes[0]}, score {strays.scores[0]:.4f}, box [{box}]"
        )


def find_twins(first: Detections, second: Detections, size: Array, tolerance: Tolerance) -> tuple[Array, Array]:
    """Which of each set have a twin in the other. `size` is the image's extent at each of the four corners."""
    fits = (first.classes[:, None] == second.classes) & (
        np.abs(first.scores[:, None] - second.scores) <= tolerance.score
    )
    with np.errstate(invalid="ignore"):
        distance = (np.abs(first.boxes[:, None] - second.boxes) / size).max(2)
        # A box far larger than the image has no more digits than any other.
        is_near = distance <= np.maximum(EXACT.corner or 0, 1e-5 * (np.abs(first.boxes) / size).max(1))[:, None]
    fits &= is_near if tolerance.corner else is_near | (overlaps(first.boxes, second.boxes) >= _FP16_IOU)
    in_first, in_second = np.zeros(len(first), bool), np.zeros(len(second), bool)
    rows, columns = np.nonzero(fits)
    gaps = distance[rows, columns] + np.abs(first.scores[rows] - second.scores[columns])
    for pair in np.argsort(gaps, kind="stable"):
        if not in_first[rows[pair]] and not in_second[columns[pair]]:
            in_first[rows[pair]] = in_second[columns[pair]] = True
    return in_first, in_second


def pair_up(expected: Detections, found: Detections, rules: Detection, size: Array, tolerance: Tolerance) -> Pairing:
    in_expected, in_found = find_twins(expected, found, size, tolerance)
    missing, extra = expected.only(~in_expected), found.only(~in_found)
    tied_missing, tied_extra = _is_tied(missing, found, rules, tolerance), _is_tied(extra, expected, rules, tolerance)
    # Two rivals with one score may win in either order; and a box that a tie keeps suppresses its own rivals.
    rivals = _rivalry(missing, extra, rules) > rules.iou_threshold - tolerance.iou_tie
    gap = missing.scores[:, None] - extra.scores
    swapped = rivals & (np.abs(gap) <= (1e-5 if tolerance.corner else tolerance.score))
    # A misplaced box looks like a swap too; but swaps are the exception, and misplacement is the rule.
    swapped &= swapped.any(1).sum() <= _MOST_SWAPS * in_expected.sum()
    tied_missing, tied_extra = tied_missing | swapped.any(1), tied_extra | swapped.any(0)
    for _ in range(len(missing) + len(extra)):
        more_missing = (rivals & (gap < 0) & tied_extra).any(1) & ~tied_missing
        more_extra = (rivals & (gap > 0) & tied_missing[:, None]).any(0) & ~tied_extra
        if not more_missing.any() and not more_extra.any():
            break
        tied_missing, tied_extra = tied_missing | more_missing, tied_extra | more_extra
    tied_missing, tied_extra = (
        tied_missing | _is_crowded_out(missing, found, extra.only(tied_extra), rules),
        tied_extra | _is_crowded_out(extra, expected, missing.only(tied_missing), rules),
    )
    return Pairing(int(in_expected.sum()), missing.only(~tied_missing), extra.only(~tied_extra))


def _rivalry(first: Detections, second: Detections, rules: Detection) -> Array:
    compete = rules.class_agnostic | (first.classes[:, None] == second.classes)
    return np.where(compete, overlaps(first.boxes, second.boxes), 0)


def _full_caps(strays: Detections, other: Detections, rules: Detection) -> Iterator[tuple[Array, Array]]:
    """For each cap that the other set has reached: the strays that it applies to, and the scores that fill it."""
    if len(other) >= rules.max_detections:
        yield np.ones(len(strays), bool), other.scores
    for number in np.unique(strays.classes) if rules.max_per_class else ():
        rivals = other.scores[rules.class_agnostic | (other.classes == number)]
        if len(rivals) >= (rules.max_per_class or 0):
            yield strays.classes == number, rivals


def _is_crowded_out(strays: Detections, other: Detections, let_in: Detections, rules: Detection) -> Array:
    """Each box that a tie let into the other set pushes one over its cap."""
    out = np.zeros(len(strays), bool)
    for subject, scores in _full_caps(strays, other, rules):
        out[np.flatnonzero(subject & (strays.scores <= scores.min()))[: len(let_in)]] = True
    return out


def _is_tied(strays: Detections, other: Detections, rules: Detection, tolerance: Tolerance) -> Array:
    """Whether rounding at a threshold or a cap can explain that the other set lacks each of these."""
    tied: Array = np.abs(strays.scores - rules.score_threshold) <= tolerance.score
    for subject, scores in _full_caps(strays, other, rules):
        tied |= subject & (np.abs(strays.scores - scores.min()) <= tolerance.score)
    at_threshold = np.abs(_rivalry(strays, other, rules) - rules.iou_threshold) <= tolerance.iou_tie
    tied |= (at_threshold & (other.scores > strays.scores[:, None]) & (rules.iou_threshold > tolerance.iou_tie)).any(1)
    return tied


def relative_error(expected: Array, found: Array) -> float:
    """The largest difference, relative to the largest value. Infinities and NaNs must be in the same places."""
    first, second = expected.astype(np.float64).ravel(), found.astype(np.float64).ravel()
    finite = np.isfinite(first)
    if first.size != second.size or not np.array_equal(first[~finite], second[~finite], equal_nan=True):
        return float("inf")
    difference = np.nan_to_num(np.abs(first[finite] - second[finite]), nan=np.inf, posinf=np.inf).max(initial=0)
    if not difference or expected.dtype.kind != "f":
        return float(difference)
    return float(difference / max(np.abs(first[finite]).max(), 1e-30))


def cosine(expected: Array, found: Array, rows: int) -> float:
    """The worst among the rows."""
    if expected.size != found.size:
        return 0.0
    first, second = (
        values.astype(np.float64).reshape(rows if values.size % rows == 0 else 1, -1) for values in (expected, found)
    )
    if np.array_equal(first, second, equal_nan=True):
        return 1.0
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        return float(np.nan_to_num((first * second).sum(1) / lengths).min())
