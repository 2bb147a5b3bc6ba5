"""`nms=portable`: greedy NMS in standard ops with fixed shapes, and with no number that FP16 cannot hold.

A candidate is kept if no kept, better one overlaps it. Starting from all of them, each round settles one
more link of every chain of overlaps, so enough rounds give exactly the greedy result.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recipe_engine.graph.ir import Tensor
from recipe_engine.standalone.extras import extra_names
from recipe_engine.tasks.detection.nms.candidates import Pairs, best_boxes_of_classes, best_classes, best_pairs
from recipe_engine.tasks.detection.nms.finish import first_rows
from recipe_engine.tasks.detection.nms.job import Job, Selection, area_scale, sides
from recipe_engine.tasks.detection.nms.masks import NEVER, Masks, column, face_to_face, places_of, row
from recipe_engine.tasks.detection.nms.traces import Traces

_SHORTEST_LIST = 8  # TensorRT-RTX unrolls shorter sums, and then never finishes building the rounds
_PAST_ROUNDING = 1 + 2**-22  # an overlap of exactly the threshold must not suppress


class _Facts(NamedTuple):
    """What is compared of each candidate."""

    low_a: Tensor
    low_b: Tensor
    high_a: Tensor
    high_b: Tensor
    allowance: Tensor  # two boxes' IoU is over the threshold where they share more than both allowances
    number: Tensor


@dataclass(frozen=True)
class Suppression:
    masks: Masks
    threshold: float
    scale: float  # on the corners: see `area_scale`
    by_class: bool = False
    class_offset: float | None = None

    def survivors(
        self, boxes: Tensor, valid: Tensor, rounds: int, classes: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """The mask [B, M] of the kept boxes. They come best first, and `valid` marks those that take part.

        Where the rounds may be too few, also gives each box's count of defeats in the last two, or in the only one.
        """
        masks, ops, longest_chain = self.masks, self.masks.ops, valid.dims[1] - 1
        if 1 < longest_chain < _SHORTEST_LIST - 1:  # copies of the last box follow, and cannot suppress any other
            rows = np.minimum(np.arange(_SHORTEST_LIST, dtype=np.int32), longest_chain)
            longer = [ops.Gather(each, rows, axis=1) for each in (boxes, valid, classes or valid)]
            keep, last = self.survivors(longer[0], longer[1], min(rounds, longest_chain), longer[2])
            keep, *last = (ops.part(each, 1, 0, longest_chain + 1) for each in (keep, *last))
            return keep, last if rounds < longest_chain else []
        facts = self._facts(boxes, classes or valid)
        (*own, _), (*other, places) = face_to_face(ops, [*facts, places_of(ops, valid)])
        beaten_by = masks.where_both(masks.where_ahead(places, None), self._rivalry(_Facts(*own), _Facts(*other)))
        defeats = [masks.count(beaten_by)]
        for _ in range(1, min(rounds, longest_chain)):
            defeats.append(masks.count_unbeaten(beaten_by, defeats[-1]))
        return ops.Max(ops.Sub(valid, defeats[-1]), 0.0), defeats[-2:] if rounds < longest_chain else []

    def count_rivals(self, boxes: Tensor, classes: Tensor, kept: Selection) -> Tensor:
        """[B, N]: how many of the kept boxes suppress each of these."""
        ops = self.masks.ops
        own = _Facts(*(column(ops, values) for values in self._facts(boxes, classes)))
        points = ops.Mul(kept.boxes, column(ops, kept.keep))  # where a row is not kept; those overlap nothing
        other = _Facts(*(row(ops, values) for values in self._facts(points, kept.classes)))
        return self.masks.count(self._rivalry(own, other))

    def _facts(self, boxes: Tensor, classes: Tensor) -> _Facts:
        """Whichever way round a box has its corners."""
        ops = self.masks.ops
        first_a, first_b, second_a, second_b = sides(ops, ops.Mul(boxes, self.scale))
        low_a, low_b = ops.Min(first_a, second_a), ops.Min(first_b, second_b)
        high_a, high_b = ops.Max(first_a, second_a), ops.Max(first_b, second_b)
        area = ops.Mul(ops.Sub(high_a, low_a), ops.Sub(high_b, low_b))
        allowance = ops.Mul(area, self.threshold / (1 + self.threshold) * _PAST_ROUNDING)
        return _Facts(low_a, low_b, high_a, high_b, allowance, classes)

    def _rivalry(self, own: _Facts, other: _Facts) -> Tensor:
        """The relation of the pairs in which one box would suppress the other."""
        masks, ops = self.masks, self.masks.ops
        if self.class_offset:  # shifted pair by pair, so that boxes of one class keep all their digits
            shift = ops.Mul(ops.Sub(other.number, own.number), self.class_offset * self.scale)
            other = _Facts(*(ops.Add(side, shift) for side in other[:4]), *other[4:])  # type: ignore[call-arg]
        shared = ops.Mul(
            ops.Max(ops.Sub(ops.Min(own.high_a, other.high_a), ops.Max(own.low_a, other.low_a)), 0.0),
            ops.Max(ops.Sub(ops.Min(own.high_b, other.high_b), ops.Max(own.low_b, other.low_b)), 0.0),
        )
        overlap = masks.where_above(shared, ops.Add(own.allowance, other.allowance))
        return masks.where_both(overlap, masks.where_equal(own.number, other.number)) if self.by_class else overlap


def portable(job: Job, boxes: Tensor, keys: Tensor) -> Selection:
    if not job.budgets.second_pass:
        return _one_pass(job, best_pairs(job, boxes, keys))
    return _two_passes(job, job.finite(boxes), keys)


def _suppression(job: Job) -> Suppression:
    rules, scale = job.rules, area_scale(job.input_side)
    return Suppression(job.masks, rules.iou_threshold, scale, job.suppresses_by_class, rules.class_offset)


def _one_pass(job: Job, best: Pairs, border: Tensor | None = None) -> Selection:
    """Only the pairs whose keys are above any `border` take part."""
    boxes, scores = job.finite(best.boxes), job.scores(best.keys)
    valid = job.masks.above(scores, job.rules.score_threshold)
    valid = valid if border is None else job.ops.Mul(valid, job.masks.above(best.keys, border))
    keep, last_rounds = _suppression(job).survivors(boxes, valid, job.budgets.rounds, best.classes)
    if last_rounds:
        job.traces.add("rounds", scores, *last_rounds)
    return Selection(boxes, scores, best.classes, keep, has_gaps=True, rows=best.rows)


def _two_passes(job: Job, boxes: Tensor, keys: Tensor) -> Selection:
    """In a crowd, most candidates past the first pass lie on objects that it has found. The second takes the others."""
    ops, masks, budgets = job.ops, job.masks, job.budgets
    classes, keys = best_classes(job, keys), ops.ReduceMax(keys, axes=[2], keepdims=0)
    best, border = best_boxes_of_classes(replace(job, traces=Traces()), boxes, keys, classes)
    first = first_rows(job, _one_pass(job, best, border), job.rules.max_detections)
    job.traces.add("first_pass", border, *_columns(job, first))

    is_settled = ops.Min(ops.Add(masks.above(keys, border), _suppression(job).count_rivals(boxes, classes, first)), 1.0)
    left = ops.Add(keys, ops.Mul(is_settled, NEVER))
    job = replace(job, budgets=replace(budgets, candidates=budgets.second_pass, rounds=max(budgets.rounds // 2, 1)))
    second = _one_pass(job, *best_boxes_of_classes(job, boxes, left, classes))

    boxes, scores, classes, keep, *rows = (
        ops.Concat(*pair, axis=1) for pair in zip(_columns(job, first), _columns(job, second), strict=True)
    )
    joined = Selection(boxes, scores, classes, keep, has_gaps=True, rows=rows[0] if rows else None)
    both = first_rows(job, joined, job.rules.max_detections)
    job.traces.add("both_passes", *_columns(job, both))
    return both


def _columns(job: Job, found: Selection) -> list[Tensor]:
    """The tensors that the outputs are made from."""
    rows = [found.rows] if found.rows is not None and extra_names(job.rules) else []
    return [found.boxes, found.scores, found.classes, found.keep, *rows]
