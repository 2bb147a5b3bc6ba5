"""`nms=batched`: BatchedNMS_TRT for one image, and BatchedNMSDynamic_TRT for more.

TensorRT sizes the first one's workspace for one image whatever the batch is, and it then writes past the end.
"""

from __future__ import annotations

import numpy as np

from recipe_engine.graph.ir import Tensor
from recipe_engine.tasks.detection.nms.candidates import cap_levels
from recipe_engine.tasks.detection.nms.job import Job, Selection, from_plugin

PLUGIN = "BatchedNMS_TRT"
DYNAMIC_PLUGIN = "BatchedNMSDynamic_TRT"


def batched(job: Job, boxes: Tensor, keys: Tensor) -> Selection:
    boxes, keys = cap_levels(job, boxes, keys)
    ops, scores, kept = job.ops, job.scores(keys), job.budgets.survivors
    batch, length, _ = scores.dims
    if length < kept:  # the plugin needs keepTopK <= topK <= N, and silently returns nothing otherwise
        rows = np.minimum(np.arange(kept), length - 1)
        boxes = ops.Gather(boxes, rows, axis=1)
        scores = ops.Mul(ops.Gather(scores, rows, axis=1), (np.arange(kept) < length)[None, :, None])
    boxes = job.finite(boxes)
    if job.is_batched and job.target.has_plugin(DYNAMIC_PLUGIN):
        return from_plugin(job, *_suppress(job, DYNAMIC_PLUGIN, boxes, scores))
    images = [[ops.part(values, 0, image, image + 1) for values in (boxes, scores)] for image in range(batch)]
    results = zip(*(_suppress(job, PLUGIN, *image) for image in images), strict=True)
    return from_plugin(job, *(ops.Concat(*parts, axis=0) if batch > 1 else parts[0] for parts in results))


def _suppress(job: Job, plugin: str, boxes: Tensor, scores: Tensor) -> list[Tensor]:
    ops, (batch, length, classes), kept = job.ops, scores.dims, job.budgets.survivors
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
    count = (np.int32, (batch, 1) if plugin == DYNAMIC_PLUGIN else (batch,))
    results = [count, (np.float32, (batch, kept, 4)), (np.float32, (batch, kept)), (np.float32, (batch, kept))]
    return ops.plugin(plugin, [ops.reshape(boxes, batch, length, 1, 4), scores], attrs, results)
