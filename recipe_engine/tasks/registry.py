"""The tasks by name, and the verbs with which a recipe describes them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from recipe_engine.metadata import ModelInfo
from recipe_engine.tasks.base import Task
from recipe_engine.tasks.classification import ClassificationTask, classify
from recipe_engine.tasks.detection.class_scores import boxes_per_class, top_k_per_class
from recipe_engine.tasks.detection.description import detect
from recipe_engine.tasks.detection.regions.heads import pool_regions, region_keypoints, region_masks
from recipe_engine.tasks.detection.regions.proposals import propose
from recipe_engine.tasks.detection.task import DetectionTask
from recipe_engine.tasks.embedding import EmbeddingTask

TASK_VERBS: dict[str, Callable[..., dict[str, Any] | None]] = {
    verb.__name__: verb
    for verb in (
        classify,
        detect,
        top_k_per_class,
        boxes_per_class,
        propose,
        pool_regions,
        region_masks,
        region_keypoints,
    )
}


def task_of(info: ModelInfo | None) -> Task:
    """A model with no metadata, or with a task that this release does not know, gives plain tensors."""
    if info and info.detection:
        return DetectionTask(info)
    if info and info.classification:
        return ClassificationTask(info.classification)
    return EmbeddingTask() if info and info.task == EmbeddingTask.name else Task()
