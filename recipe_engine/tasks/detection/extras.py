"""Keypoints, angles and masks in the graph: gathered, or made, for the kept rows only."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from recipe_engine.graph.ir import Tensor
from recipe_engine.metadata import Detection
from recipe_engine.standalone.extras import COEFFICIENTS, OUTPUT_PREFIX, PROTOTYPES, cells_per_unit, keypoint_factors
from recipe_engine.tasks.detection.nms.job import Job, Selection, pick


def extra_outputs(
    job: Job, extras: Mapping[str, Tensor], own_rules: Detection, kept: Selection, boxes: Tensor
) -> dict[str, Tensor]:
    """By output name. `extras` have a row for each of the source's boxes, and `boxes` is the output of that name."""
    if not extras:
        return {}
    assert kept.rows is not None
    ops = job.ops
    rows = {name: job.finite(pick(ops, values, kept.rows)) for name, values in extras.items() if name != PROTOTYPES}
    outputs = {}
    for name, values in in_output_units(job, rows, own_rules).items():
        if name == COEFFICIENTS:
            outputs["masks"] = _masks(job, values, extras[PROTOTYPES], boxes)
        else:
            outputs[name] = ops.Mul(values, ops.reshape(kept.keep, *kept.keep.dims, *[1] * (len(values.dims) - 2)))
    return {OUTPUT_PREFIX + name: values for name, values in outputs.items()}


def in_output_units(job: Job, extras: Mapping[str, Tensor], own_rules: Detection) -> dict[str, Tensor]:
    result = dict(extras)
    if "keypoints" in extras and job.rules.box_units != own_rules.box_units:
        factors = keypoint_factors(own_rules, job.rules)
        result["keypoints"] = job.ops.Mul(extras["keypoints"], factors.reshape(1, 1, 1, -1))
    return result


def _masks(job: Job, coefficients: Tensor, prototypes: Tensor, boxes: Tensor) -> Tensor:
    """Rows past the count have an empty box, and so an empty mask."""
    ops, (batch, count, _), (_, depth, height, width) = job.ops, boxes.dims, prototypes.dims
    logits = ops.MatMul(coefficients, ops.reshape(prototypes, batch, depth, height * width))
    x_gain, y_gain = cells_per_unit((height, width), job.rules)
    x_axis = int(job.rules.box_order == "yxyx")
    in_columns = ops.reshape(_between(job, boxes, x_axis, x_gain, width), batch, count, 1, width)
    in_rows = ops.reshape(_between(job, boxes, 1 - x_axis, y_gain, height), batch, count, height, 1)
    return ops.Mul(ops.Mul(ops.Sigmoid(ops.reshape(logits, batch, count, height, width)), in_columns), in_rows)


def _between(job: Job, boxes: Tensor, axis: int, gain: float, length: int) -> Tensor:
    """[B, K, length]: which cells along one axis start inside each box."""
    ops, cells = job.ops, np.arange(length)[None, None]
    low, high = (ops.Mul(ops.part(boxes, 2, side, side + 1), float(gain)) for side in (axis, axis + 2))
    return ops.Mul(ops.Sub(1.0, job.masks.above(low, cells)), job.masks.above(high, cells))
