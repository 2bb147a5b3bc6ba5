"""`nms=portable`: greedy suppression in standard ops with fixed shapes.

A candidate is kept if no kept, better one overlaps it. Starting from all of them, each round settles one
more link of every chain of overlaps, so enough rounds give exactly the greedy result.
"""

from __future__ import annotations

from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.steps.nms.candidates import best_pairs
from recipe_engine.steps.nms.masks import as_rivals, column, row
from recipe_engine.steps.nms.tail import Job, Ranked, sides


def portable(job: Job, boxes: Tensor, keys: Tensor) -> Ranked:
    ops, masks, rules = job.ops, job.masks, job.rules
    boxes, best, classes = best_pairs(job, boxes, keys)
    boxes, scores = job.finite(boxes), job.scores(best)
    valid = masks.above(scores, rules.score_threshold)

    ahead = masks.where_ahead(valid, classes if job.tells_classes_apart else None)
    beaten_by = masks.where_both(ahead, masks.where_above(_overlaps(ops, boxes), rules.iou_threshold))
    keep = valid
    for _ in range(min(job.budgets.rounds, best.dims[1] - 1)):
        keep = ops.Max(ops.Sub(1.0, masks.count_kept(beaten_by, keep)), 0.0)
    return Ranked(boxes, scores, classes, ops.Mul(keep, valid), has_gaps=True)


def _overlaps(ops: Builder, boxes: Tensor) -> Tensor:
    """The IoU of all pairs."""
    own = [column(ops, values) for values in _extents(ops, boxes)]
    other = [row(ops, values) for values in _extents(ops, as_rivals(ops, boxes))]
    shared = [
        ops.Max(ops.Sub(ops.Min(own[axis + 2], other[axis + 2]), ops.Max(own[axis], other[axis])), 0.0)
        for axis in (0, 1)
    ]
    intersection = ops.Mul(*shared)
    union = ops.Sub(ops.Add(own[4], other[4]), intersection)
    return ops.Div(intersection, ops.Max(union, 1e-30))


def _extents(ops: Builder, boxes: Tensor) -> list[Tensor]:
    """The two low sides, the two high ones and the area, whichever way round a box has its corners."""
    corners = sides(ops, boxes)
    lows, highs = ([extreme(corners[axis], corners[axis + 2]) for axis in (0, 1)] for extreme in (ops.Min, ops.Max))
    return [*lows, *highs, ops.Mul(*map(ops.Sub, highs, lows))]
