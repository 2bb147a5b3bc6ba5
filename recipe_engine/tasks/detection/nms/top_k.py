"""No NMS at all: the best box and class pairs are the detections."""

from __future__ import annotations

from recipe_engine.graph.ir import Tensor
from recipe_engine.tasks.detection.nms.candidates import best_pairs
from recipe_engine.tasks.detection.nms.job import Job, Selection


def top_k(job: Job, boxes: Tensor, keys: Tensor) -> Selection:
    boxes, best, classes, rows = best_pairs(job, boxes, keys)
    scores = job.scores(best)
    keep = job.masks.above(scores, job.rules.score_threshold)
    return Selection(job.finite(boxes), scores, classes, keep, has_gaps=False, rows=rows)
