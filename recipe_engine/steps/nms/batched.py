"""`nms=batched`: BatchedNMS_TRT, and BatchedNMSDynamic_TRT for a ranged batch."""

from __future__ import annotations

import numpy as np

from recipe_engine.graph.ir import Tensor
from recipe_engine.steps.nms.candidates import cap_levels
from recipe_engine.steps.nms.tail import Job, Ranked, from_plugin

PLUGIN = "BatchedNMS_TRT"
RANGED_PLUGIN = "BatchedNMSDynamic_TRT"


def batched(job: Job, boxes: Tensor, keys: Tensor) -> Ranked:
    boxes, keys = cap_levels(job, boxes, keys)
    ops, scores, kept = job.ops, job.scores(keys), job.budgets.survivors
    batch, length, classes = scores.dims
    if length < kept:  # the plugin needs keepTopK <= topK <= N, and silently returns nothing otherwise
        rows = np.minimum(np.arange(kept), length - 1)
        boxes = ops.Gather(boxes, rows, axis=1)
        scores = ops.Mul(ops.Gather(scores, rows, axis=1), (np.arange(kept) < length)[None, :, None])
        length = kept
    plugin = RANGED_PLUGIN if job.is_ranged else PLUGIN
    settings = {
        "shareLocation": 1,
        "backgroundLabelId": -1,
        "numClasses": classes,
        "topK": min(length, max(kept, job.budgets.candidates)),
        "keepTopK": kept,
        "scoreThreshold": float(job.rules.score_threshold),
        "iouThreshold": float(job.rules.iou_threshold),
        "isNormalized": 1,  # 0 adds a pixel to every side
        "clipBoxes": 0,
        "scoreBits": 16,
        "caffeSemantics": 0,
    }
    attrs = {name: settings[name] for name in job.target.plugin_attributes(plugin)}
    count = (np.int32, (batch, 1) if job.is_ranged else (batch,))
    results = [count, (np.float32, (batch, kept, 4)), (np.float32, (batch, kept)), (np.float32, (batch, kept))]
    corners = ops.reshape(job.finite(boxes), batch, length, 1, 4)
    return from_plugin(job, *ops.plugin(plugin, [corners, scores], attrs, results))
