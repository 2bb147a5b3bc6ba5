"""What the user asks of an INT8 conversion, from the options as they give them."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import onnx

from recipe_engine.convert.int8 import Int8Request, Score, spread
from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, read_bytes
from recipe_engine.graph.files.models import save_model
from recipe_engine.images.datasets.base import DataSet
from recipe_engine.images.datasets.reading import read_dataset
from recipe_engine.jobs.evaluate import score
from recipe_engine.jobs.predictor import Predictor
from recipe_engine.runtime.features import has
from recipe_engine.runtime.option_values import read_choice
from recipe_engine.runtime.options import BuildOptions
from recipe_engine.targets.releases import Target
from recipe_engine.tasks.metrics import TITLES

_MOST_FROM_DATA = 500  # pictures to calibrate on, where there is no --images


def int8_request(
    target: Target,
    options: BuildOptions,
    pictures: Sequence[Path],
    data: PathLike | None,
    max_loss: float | None,
    quantization: str | None,
) -> Int8Request | None:
    """None for any other precision."""
    if options.precision != "int8":
        for flag, value in (("--data", data), ("--max-loss", max_loss), ("--quantization", quantization)):
            if value is not None:
                advice = "add --precision int8" + "; `recipe eval` measures any model's accuracy" * (flag == "--data")
                raise InputError(f"{flag} is only for INT8", help=advice)
        return None
    if max_loss is not None and not 0 <= max_loss <= 100:
        raise InputError(f"--max-loss is {max_loss:g}", help="give percentage points, from 0 to 100, such as 0.5")
    is_implicit = _is_implicit(target, options, quantization)
    labelled = None if data is None else read_dataset(data)
    if labelled and not pictures:
        pictures = spread([path for path in labelled.pictures if path.is_file()], _MOST_FROM_DATA)
    different = {hashlib.sha256(read_bytes(path, "picture")).digest(): path for path in pictures}
    return Int8Request(
        list(different.values()),
        is_implicit,
        None if max_loss is None else max_loss / 100,
        partial(_accuracy, labelled) if labelled else None,
    )


def _is_implicit(target: Target, options: BuildOptions, quantization: str | None) -> bool:
    needs_cache = not has(target, "qdq") or (options.dla_core is not None and has(target, "calibration_cache"))
    if quantization is None:
        return needs_cache
    is_implicit = read_choice("quantization", quantization, ["explicit", "implicit"]) == "implicit"
    if is_implicit and not has(target, "calibration_cache"):
        raise InputError(f"{target.label} reads no calibration cache", help="leave out --quantization")
    if needs_cache and not is_implicit:
        subject = f"DLA in {target.label}" if has(target, "qdq") else target.label
        raise InputError(f"{subject} takes no Q/DQ nodes", help="leave out --quantization, to get a calibration cache")
    return is_implicit


def _accuracy(data: DataSet, model: onnx.ModelProto) -> Score:
    """By the very route that `recipe eval` takes."""
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, path := Path(folder, "trial.onnx"))
        with Predictor(path) as predictor:
            accuracy = score(predictor, data)
    key, value = next(iter(accuracy.metrics.items()))
    return Score(TITLES[key], value, accuracy.pictures, (*data.notes, *accuracy.notes))
