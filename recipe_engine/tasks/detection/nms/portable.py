"""`nms=portable`: greedy NMS in standard ops with fixed shapes.

A candidate is kept if no kept, better one overlaps it. Starting from all of them, each round settles one
more link of every chain of overlaps, so enough rounds give exactly the greedy result.
"""

from __future__ import annotations

from typing import NamedTuple

from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.tasks.detection.nms.candidates import best_pairs
from recipe_engine.tasks.detection.nms.job import Job, Selection, sides
from recipe_engine.tasks.detection.nms.masks import Masks, face_to_face, places_of

_PAST_ROUNDING = 1 + 2**-22  # an overlap of exactly the threshold must not suppress


class _Facts(NamedTuple):
    """What is compared of each candidate."""

    low_a: Tensor
    low_b: Tensor
    high_a: Tensor
    high_b: Tensor
    allowance: Tensor  # two boxes' IoU is over the threshold where they share more than both allowances
    number: Tensor
    place: Tensor


def portable(job: Job, boxes: Tensor, keys: Tensor) -> Selection:
    boxes, best, classes, rows = best_pairs(job, boxes, keys)
    boxes, scores = job.finite(boxes), job.scores(best)
    valid = job.masks.above(scores, job.rules.score_threshold)
    keep = greedy_survivors(
        job.masks,
        job.as_compared(boxes, classes),
        valid,
        job.rules.iou_threshold,
        job.budgets.rounds,
        classes,
        by_class=job.suppresses_by_class,
    )
    return Selection(boxes, scores, classes, keep, has_gaps=True, rows=rows)


def greedy_survivors(
    masks: Masks,
    boxes: Tensor,
    valid: Tensor,
    threshold: float,
    rounds: int,
    classes: Tensor | None = None,
    *,
    by_class: bool = False,
) -> Tensor:
    """[B, M]: the mask of the boxes that are kept. They come best first, and `valid` marks those that take part."""
    ops = masks.ops
    facts = _Facts(*_extents(ops, boxes, threshold), classes or valid, places_of(ops, valid))
    own, other = (_Facts(*side) for side in face_to_face(ops, facts))
    shared = ops.Mul(
        ops.Max(ops.Sub(ops.Min(own.high_a, other.high_a), ops.Max(own.low_a, other.low_a)), 0.0),
        ops.Max(ops.Sub(ops.Min(own.high_b, other.high_b), ops.Max(own.low_b, other.low_b)), 0.0),
    )
    beaten_by = masks.where_both(
        masks.where_ahead(other.place, (own.number, other.number) if by_class else None),
        masks.where_above(shared, ops.Add(own.allowance, other.allowance)),
    )
    keep = valid
    for _ in range(min(rounds, valid.dims[1] - 1)):
        keep = ops.Max(ops.Sub(1.0, masks.count_kept(beaten_by, keep)), 0.0)
    return ops.Mul(keep, valid)


def _extents(ops: Builder, boxes: Tensor, threshold: float) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The sides and the allowance, whichever way round a box has its corners."""
    first_a, first_b, second_a, second_b = sides(ops, boxes)
    low_a, low_b = ops.Min(first_a, second_a), ops.Min(first_b, second_b)
    high_a, high_b = ops.Max(first_a, second_a), ops.Max(first_b, second_b)
    area = ops.Mul(ops.Sub(high_a, low_a), ops.Sub(high_b, low_b))
    return low_a, low_b, high_a, high_b, ops.Mul(area, threshold / (1 + threshold) * _PAST_ROUNDING)
