"""`nms=efficient`: EfficientNMS_TRT."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from recipe_engine.graph.ir import Tensor
from recipe_engine.targets.tables import table
from recipe_engine.tasks.detection.nms.candidates import best_boxes, cap_levels
from recipe_engine.tasks.detection.nms.job import Job, Selection, from_plugin, prime_from, top

PLUGIN = "EfficientNMS_TRT"
LOWEST_THRESHOLD = 0.0071  # below 0.007, the plugin sorts every pair and can return rejected ones
_SHIFTED_THRESHOLD = 2.0**-6
_DEEP = 128


def efficient(job: Job, boxes: Tensor, keys: Tensor) -> Selection:
    boxes, keys = cap_levels(job, boxes, keys)
    ops, threshold = job.ops, job.rules.score_threshold
    if threshold >= LOWEST_THRESHOLD:
        return _suppress(job, boxes, keys, _just_above(threshold), job.keys_are_logits)
    if job.target.satisfies(table("releases")["nms"]["narrows_boxes"]):
        boxes, keys, _ = best_boxes(job, boxes, keys)
    # Move the keys so that the lowest one that matters lands on a threshold that the plugin handles well.
    shift = ops.Sub(_lowest_key(job, keys), _SHIFTED_THRESHOLD)
    found = _suppress(job, boxes, ops.Sub(keys, shift), _SHIFTED_THRESHOLD * 0.99, False)
    scores = job.scores(ops.Add(found.scores, ops.reshape(shift, shift.dims[0], 1)))
    keep = ops.Mul(found.keep, job.masks.above(scores, threshold))
    return replace(found, scores=scores, keep=keep, as_outputs=())


def _just_above(threshold: float) -> float:
    """The plugin compares with >=, and ONNX with >."""
    return max(float(np.nextafter(np.float32(threshold), np.float32(2))), 1e-30)


def _lowest_key(job: Job, keys: Tensor) -> Tensor:
    """[B, 1, 1]: no higher than the key of the last candidate in the budget, and found with one short sort.

    The pairs are split into strided groups. If n groups reach a key, so do at least n pairs, and seldom many more.
    """
    ops, (batch, length, classes), most = job.ops, keys.dims, job.budgets.candidates
    floor = np.full((1, 1, 1), job.key_of(job.rules.score_threshold))
    sorts = most <= job.target.max_top_k  # else the least of the groups' bests is the bound, a looser one
    groups = prime_from(2 * most if sorts else most)
    depth = length * classes // groups
    if depth < 2:
        return ops.model.constant(floor, np.float32)
    piles = math.isqrt(depth) if depth > _DEEP else 1  # one deep reduction would leave most of a GPU idle
    depth -= depth % piles
    bests = ops.part(ops.reshape(keys, batch, length * classes), 1, 0, depth * groups)
    bests = ops.ReduceMax(ops.reshape(bests, batch, depth // piles, piles * groups), axes=[1])
    if piles > 1:
        bests = ops.ReduceMax(ops.reshape(bests, batch, piles, groups), axes=[1])
    bound = ops.part(top(ops, bests, most)[0], 2, most - 1, most) if sorts else ops.ReduceMin(bests, axes=[2])
    return job.masks.at_least(bound, floor)


def _suppress(job: Job, boxes: Tensor, keys: Tensor, threshold: float, activate: bool) -> Selection:
    batch, length = boxes.dims[0], job.budgets.survivors
    settings = {
        "score_threshold": threshold,
        "iou_threshold": _just_above(job.rules.iou_threshold),
        "max_output_boxes": length,
        "background_class": -1,
        "score_activation": int(activate),
        "box_coding": 0,
        "class_agnostic": int(job.rules.class_agnostic),
    }
    results = [(np.int32, (batch, 1)), (np.float32, (batch, length, 4)), (np.float32, (batch, length))]
    results.append((np.int32, (batch, length)))
    attrs = {name: settings[name] for name in job.target.plugin_attributes(PLUGIN)}
    outputs = job.ops.plugin(PLUGIN, [job.finite(boxes), keys], attrs, results)
    return replace(from_plugin(job, *outputs), as_outputs=tuple(outputs))
