"""The tasks by name, and the verbs with which a recipe describes them."""

from __future__ import annotations

from collections.abc import Callable

from recipe_engine.metadata import ModelInfo
from recipe_engine.tasks.base import Task
from recipe_engine.tasks.classification import ClassificationTask, classify
from recipe_engine.tasks.detection.description import detect
from recipe_engine.tasks.detection.task import DetectionTask
from recipe_engine.tasks.embedding import EmbeddingTask

TASK_VERBS: dict[str, Callable[..., None]] = {"detect": detect, "classify": classify}


def task_of(info: ModelInfo | None) -> Task:
    """A model with no metadata, or with a task that this release does not know, gives plain tensors."""
    if info and info.detection:
        return DetectionTask(info)
    if info and info.classification:
        return ClassificationTask(info.classification)
    return EmbeddingTask() if info and info.task == EmbeddingTask.name else Task()
