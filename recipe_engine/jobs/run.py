"""Run an engine or an ONNX model on pictures."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, check_output
from recipe_engine.images.loading import find_pictures, is_video
from recipe_engine.jobs.predictor import Predictor
from recipe_engine.runtime.tensors import Array
from recipe_engine.tasks.base import Presentation
from recipe_engine.tasks.prediction import Prediction, finite_list
from recipe_engine.tasks.registry import task_of

_Naming = Callable[[list[str]], list[Path]]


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
    """Predict for each picture in `images`, which are files, folders or one video. `output` is a folder for results."""
    if not 0 <= min_score <= 1:
        raise InputError(f"the least score cannot be {min_score}", help="give a number from 0 to 1")
    sources = find_pictures(images)
    if not sources:
        raise InputError("there are no pictures to run on", help="give files, or a folder of them")
    if len(sources) > 1 and (video := next(filter(is_video, sources), None)):
        raise InputError(f"the video {video} is given with other files", help="run on one video, or on pictures")

    def files_named(names: list[str]) -> list[Path]:
        return [] if output is None else _checked([Path(output, name) for name in names], sources, model)

    with load(model, labels=labels, plugins=plugins) as predictor:
        if progress:
            what = f"the video {sources[0]}" if is_video(sources[0]) else f"{len(sources)} picture(s)"
            progress(f"running {what} on the {predictor.device.upper()}")
        run_on = _run_on_video if is_video(sources[0]) else _run_on_pictures
        shown, files = run_on(predictor, sources, files_named, min_score)
    warnings = (f"{each.name}: {warning}" for each in shown.predictions for warning in each.warnings)
    return RunResult(
        Path(model),
        predictor.device,
        predictor.task,
        tuple(shown.predictions),
        shown.similarities,
        tuple(files),
        (*predictor.notes, *warnings, *shown.notes),
        tuple(shown.lines),
    )


def _run_on_pictures(
    predictor: Predictor, pictures: list[Path], files_named: _Naming, min_score: float
) -> tuple[Presentation, list[Path]]:
    task = task_of(predictor.info)
    files = files_named(task.file_names(_distinct_stems(pictures)))
    return task.present(list(predictor.predict(pictures, overlap=True)), files, min_score), files


def _run_on_video(
    predictor: Predictor, sources: list[Path], files_named: _Naming, min_score: float
) -> tuple[Presentation, list[Path]]:
    """The video is read again to draw on it, so that no frame is kept in memory."""
    from recipe_engine.images.video import frame_rate, read_frames, write_video  # PyAV takes a while to import

    (video,), task = sources, task_of(predictor.info)
    files = files_named([str(Path(name).with_suffix(".mp4")) for name in task.file_names([video.stem]) if task.draws])
    found = predictor.predict(read_frames(video), overlap=True)
    predictions = [replace(each, image=video, frame=number) for number, each in enumerate(found)]
    if not task.draws:
        files = files_named(task.file_names([f"{video.stem}-{each.frame:06}" for each in predictions]))
        return task.present(predictions, files, min_score), files
    shown = task.present(predictions, [], min_score)
    for path in files:
        write_video(path, map(task.draw, read_frames(video), shown.predictions), frame_rate(video))
    return shown, files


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
