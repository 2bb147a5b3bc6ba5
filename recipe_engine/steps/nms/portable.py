"""`nms=portable`: greedy suppression in standard ops with fixed shapes.

A candidate is kept if no kept, better one overlaps it. Starting from all of them, each round settles one
more link of every chain of overlaps, so enough rounds give exactly the greedy result.
"""

from __future__ import annotations

from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.steps.nms.candidates import best_pairs, cap_levels
from recipe_engine.steps.nms.tail import FAR, Job, Ranked, across, beats, count_kept, positive, same_class, sides


def portable(job: Job, boxes: Tensor, keys: Tensor) -> Ranked:
    ops, rules = job.ops, job.rules
    if rules.level_top_k and rules.level_top_k < job.budgets.candidates:
        boxes, keys = cap_levels(job, boxes, keys)
    boxes, best, classes = best_pairs(ops, boxes, keys, job.budgets.candidates)
    length = best.dims[1]
    scores = job.scores(best)

    rivals = beats(ops, scores)
    if not rules.class_agnostic and rules.num_classes > 1:
        rivals = ops.Mul(rivals, same_class(ops, classes))
    beaten_by = ops.Mul(positive(ops, ops.Sub(_overlaps(ops, boxes), rules.iou_threshold)), rivals)
    keep = valid = positive(ops, ops.Sub(scores, rules.score_threshold))
    for _ in range(min(job.budgets.rounds, length - 1)):
        keep = ops.Relu(ops.Sub(valid, count_kept(ops, beaten_by, keep)))
    return Ranked(boxes, scores, classes, keep, has_gaps=True)


def _overlaps(ops: Builder, boxes: Tensor) -> Tensor:
    """The IoU of all pairs, whichever way round a box has its corners."""
    corners = sides(ops, ops.Clip(boxes, -FAR, FAR))
    lengths, shared = [], []
    for first, second in zip(corners[:2], corners[2:], strict=True):
        low, high = ops.Min(first, second), ops.Max(first, second)
        lengths.append(ops.Sub(high, low))
        shared.append(ops.Relu(ops.Sub(ops.Min(*across(ops, high)), ops.Max(*across(ops, low)))))
    intersection = ops.Mul(*shared)
    union = ops.Sub(ops.Add(*across(ops, ops.Mul(*lengths))), intersection)
    return ops.Div(intersection, ops.Max(union, 1e-30))
