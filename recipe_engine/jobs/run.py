"""Run an engine or an ONNX model on pictures."""

from __future__ import annotations

import io
import os
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, check_output, write_bytes
from recipe_engine.images.loading import find_pictures, load_picture
from recipe_engine.jobs.drawing import draw_detections
from recipe_engine.jobs.predictor import Prediction, Predictor, finite_list
from recipe_engine.runtime.tensors import Array

MOST_COMPARED = 1000  # the matrix of similarities grows with the square of this


@dataclass(frozen=True, eq=False)
class RunResult:
    model: Path
    device: str  # gpu for an engine, cpu for an ONNX model
    task: str  # detection, embedding or other
    predictions: tuple[Prediction, ...]
    similarities: Array | None = field(repr=False)  # the cosine between each two pictures' embeddings
    files: tuple[Path, ...]
    notes: tuple[str, ...]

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
        task = predictor.task
        files = _output_files(Path(output), task, pictures, model) if output is not None else []
        if progress:
            progress(f"running {len(pictures)} picture(s) on the {predictor.device.upper()}")
        predictions = list(predictor.predict(pictures))
        notes = list(predictor.notes)
    similarities = None
    if task == "detection":
        total = _count(predictions)
        predictions = [
            replace(each, detections=tuple(item for item in each.detections or () if item.score >= min_score))
            for each in predictions
        ]
        if hidden := total - _count(predictions):
            notes.append(f"{hidden} detection(s) scored under {min_score:g} are left out; `--min-score 0` keeps all")
        for path, picture, prediction in zip(files, pictures, predictions, strict=False):
            write_bytes(path, draw_detections(load_picture(picture), prediction.detections or ()))
    elif task == "embedding":
        embeddings = np.array([prediction.embedding for prediction in predictions])
        if len(pictures) <= MOST_COMPARED:
            similarities = _cosines(embeddings)
        else:
            notes.append(f"similarities are computed for at most {MOST_COMPARED:,} pictures")
        for path in files:
            _save_arrays(path, {"images": np.array([str(picture) for picture in pictures]), "embeddings": embeddings})
    else:
        for path, prediction in zip(files, predictions, strict=False):
            _save_arrays(path, prediction.outputs or {})
    return RunResult(Path(model), predictor.device, task, tuple(predictions), similarities, tuple(files), tuple(notes))


def _count(predictions: list[Prediction]) -> int:
    return sum(len(prediction.detections or ()) for prediction in predictions)


def _cosines(embeddings: Array) -> Array:
    vectors = embeddings.astype(np.float64)
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    return np.asarray(unit @ unit.T).clip(-1, 1)


def _output_files(folder: Path, task: str, pictures: list[Path], model: PathLike) -> list[Path]:
    files = [folder / "embeddings.npz"]
    if task != "embedding":
        ending = ".detections.png" if task == "detection" else ".outputs.npz"
        files = [folder / (stem + ending) for stem in _distinct_stems(pictures)]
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


def _save_arrays(path: Path, arrays: dict[str, Array]) -> None:
    """As `np.savez` would, which cannot take an output that is named `file`."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array)
    write_bytes(path, data.getvalue())
