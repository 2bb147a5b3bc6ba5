"""Run an engine or an ONNX model on pictures."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, check_output
from recipe_engine.images.loading import find_pictures
from recipe_engine.jobs.predictor import Predictor
from recipe_engine.runtime.tensors import Array
from recipe_engine.tasks.prediction import Prediction, finite_list
from recipe_engine.tasks.registry import task_of


@dataclass(frozen=True, eq=False)
class RunResult:
    model: Path
    device: str  # gpu for an engine, cpu for an ONNX model
    task: str  # detection, classification, embedding or other
    predictions: tuple[Prediction, ...]
    similarities: Array | None = field(repr=False)  # the cosine between each two pictures' embeddings
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    _lines: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": str(self.model),
            "device": self.device,
            "task": self.task,
            "predictions": [prediction.to_json() for prediction in self.predictions],
            "similarities": None if self.similarities is None else finite_list(self.similarities),
            "files": [str(path) for path in self.files],
            "notes": list(self.notes),
        }


def load(path: PathLike, *, labels: PathLike | None = None, plugins: Iterable[PathLike] = ()) -> Predictor:
    """Open an engine on the GPU, or an ONNX model on the CPU: `load("model.engine")("photo.jpg").detections`."""
    return Predictor(path, labels=labels, plugins=plugins)


def run(
    model: PathLike,
    images: PathLike | Iterable[PathLike],
    *,
    output: PathLike | None = None,
    labels: PathLike | None = None,
    min_score: float = 0.3,
    plugins: Iterable[PathLike] = (),
    progress: Callable[[str], None] | None = None,
) -> RunResult:
    """Predict for each picture in `images`, files or folders. Drawings or arrays go into the folder `output`."""
    if not 0 <= min_score <= 1:
        raise InputError(f"the least score cannot be {min_score}", help="give a number from 0 to 1")
    pictures = find_pictures(images)
    if not pictures:
        raise InputError("there are no pictures to run on", help="give files, or a folder of them")
    with load(model, labels=labels, plugins=plugins) as predictor:
        task = task_of(predictor.info)
        names = task.file_names(_distinct_stems(pictures))
        files = [] if output is None else _checked([Path(output, name) for name in names], pictures, model)
        if progress:
            progress(f"running {len(pictures)} picture(s) on the {predictor.device.upper()}")
        predictions = list(predictor.predict(pictures))
    shown = task.present(predictions, files, min_score)
    warnings = (f"{each.image}: {warning}" for each in predictions for warning in each.warnings)
    return RunResult(
        Path(model),
        predictor.device,
        task.name,
        tuple(shown.predictions),
        shown.similarities,
        tuple(files),
        (*predictor.notes, *warnings, *shown.notes),
        tuple(shown.lines),
    )


def _checked(files: list[Path], pictures: list[Path], model: PathLike) -> list[Path]:
    inputs = {os.path.realpath(path) for path in (*pictures, model)}
    for path in files:
        if str(check_output(path)) in inputs:
            raise InputError(f"the output {path} would overwrite an input", help="choose another folder with -o")
    return files


def _distinct_stems(pictures: list[Path]) -> list[str]:
    """a.jpg, a.png and other/a.jpg each get their own output, also on a file system that ignores case."""
    stems: dict[str, str] = {}
    for picture in pictures:
        stem, copy = picture.stem, 1
        while stem.casefold() in stems:
            copy += 1
            stem = f"{picture.stem}-{copy}"
        stems[stem.casefold()] = stem
    return list(stems.values())
