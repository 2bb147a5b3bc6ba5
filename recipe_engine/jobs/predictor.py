"""An engine or an ONNX model that takes pictures and answers in their own pixels."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike
from recipe_engine.graph.files.models import load_model, looks_like_engine
from recipe_engine.images.loading import Picture, load_picture, picture_size, to_input
from recipe_engine.jobs.labels import read_labels
from recipe_engine.metadata import DETECTOR_OUTPUTS, Detection, Feed, ModelInfo, read_info
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.runtime.feeding import picture_feed
from recipe_engine.runtime.plan import describe, real_inputs
from recipe_engine.runtime.runner import Engine
from recipe_engine.runtime.tensors import Array, Tensor, fit_feeds
from recipe_engine.verify.detections import Detections, read_detections

PictureLike = PathLike | Image.Image | Array


@dataclass(frozen=True)
class DetectedObject:
    box: tuple[float, float, float, float]  # left, top, right and bottom, in the picture's pixels
    score: float
    class_id: int
    label: str | None


@dataclass(frozen=True, eq=False)
class Prediction:
    """A detector fills `detections`, an embedding model `embedding`, and any other only `outputs`."""

    image: Path | None
    width: int
    height: int
    detections: tuple[DetectedObject, ...] | None = None  # by falling score
    embedding: Array | None = field(default=None, repr=False)
    outputs: dict[str, Array] | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        found, outputs = self.detections, self.outputs
        return {
            "image": str(self.image) if self.image else None,
            "width": self.width,
            "height": self.height,
            "detections": None if found is None else [{**vars(item), "box": list(item.box)} for item in found],
            "embedding": None if self.embedding is None else finite_list(self.embedding),
            "outputs": None if outputs is None else [_summary(name, array) for name, array in outputs.items()],
        }


def detections_in(outputs: dict[str, Array], detection: Detection) -> list[Detections]:
    """Also for a model changed since its record was written, such as a bundle's copy with a float count."""
    for name in ("boxes", "scores") if detection.nms == "none" else DETECTOR_OUTPUTS:
        if name not in outputs:
            raise InputError(
                f"the model's record says that it is a detector, but it has no output `{name}`",
                help="it was edited after `recipe apply`: convert the source again",
            )
    counts = {name: array.astype(int) for name, array in outputs.items() if name == DETECTOR_OUTPUTS[0]}
    return read_detections({**outputs, **counts}, detection)


def finite_list(array: Array) -> list[Any]:
    """JSON has no NaN, so null stands for it."""
    return list(np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist())


def _summary(name: str, array: Array) -> dict[str, Any]:
    numeric = array.size and array.dtype.kind in "biuf"
    low, high = finite_list(np.array([array.min(), array.max()], float)) if numeric else (None, None)
    return {"name": name, "dtype": array.dtype.name, "shape": list(array.shape), "min": low, "max": high}


class Predictor:
    """Made by `load`. Call it with a picture: a path, a PIL image, or an RGB uint8 array."""

    def __init__(self, path: PathLike, *, labels: PathLike | None = None, plugins: Iterable[PathLike] = ()) -> None:
        self.inputs: list[Tensor]
        self.outputs: list[Tensor]
        self.info: ModelInfo | None
        self.notes: list[str] = []
        self._labels: dict[int, str] = {}
        self._backend: Engine | CpuModel
        with ExitStack() as stack:
            if looks_like_engine(path):
                self._backend = engine = stack.enter_context(Engine(path, plugins=plugins))
                self.inputs, self.outputs, self.info = engine.inputs, engine.outputs, engine.info
                self.device = "gpu"
            else:
                if list(plugins):
                    raise InputError("an ONNX model runs on the CPU, without plugin libraries", help="build it first")
                model = load_model(path)
                self.inputs = [describe(value) for value in real_inputs(model)]
                self.outputs = [describe(value) for value in model.graph.output]
                self.info = read_info(model)
                self.device = "cpu"
                self._backend = stack.enter_context(CpuModel(model))
            if labels is not None:
                self._labels, note = read_labels(labels, self._detection)
                self._note(note if self._detection else "the labels are not used: this is no converted detector")
            self._resources = stack.pop_all()

    def __enter__(self) -> Predictor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def task(self) -> str:
        """detection, embedding or other."""
        return (
            "detection" if self._detection else "embedding" if self.info and self.info.task == "embedding" else "other"
        )

    @property
    def _detection(self) -> Detection | None:
        return self.info.detection if self.info else None

    def _note(self, note: str | None) -> None:
        if note and note not in self.notes:
            self.notes.append(note)

    def infer(self, feeds: Mapping[str, Any]) -> dict[str, Array]:
        """Arrays in, arrays out, with nothing done to either."""
        return self._backend.run(fit_feeds(feeds, self.inputs))

    def __call__(self, picture: PictureLike) -> Prediction:
        return next(self.predict([picture]))

    def predict(self, pictures: Iterable[PictureLike]) -> Iterator[Prediction]:
        """One prediction for each picture, in order, computed in batches."""
        feed, note = picture_feed(self.inputs, self.info)
        self._note(note)
        tensor = self.inputs[0]
        batched = str(feed.layout).startswith("n")
        least = max((tensor.bounds[0] if tensor.bounds else tensor.shape)[0], 1) if batched else 1
        # Unknown outputs cannot be split by picture, and pictures at their own size cannot be stacked.
        together = batched and self.task != "other" and -1 not in feed.shape[1:]
        waiting = iter(pictures)
        while chunk := list(itertools.islice(waiting, max(feed.shape[0], 1) if together else 1)):
            scenes = [_pixels(picture) for picture in chunk]
            sized = _sized(feed, scenes[0])
            items = [to_input(scene, sized) for scene in scenes]
            items += items[-1:] * (least - len(items))
            outputs = self.infer({feed.name: np.stack(items) if batched else items[0]})
            found = detections_in(outputs, self._detection) if self._detection else []
            for index, (picture, scene) in enumerate(zip(chunk, scenes, strict=True)):
                path = Path(picture) if isinstance(picture, str | os.PathLike) else None
                blank = Prediction(path, scene.shape[1], scene.shape[0])
                if self.task == "detection":
                    yield replace(blank, detections=self._objects(found[index], sized, blank))
                elif self.task == "embedding":
                    yield replace(blank, embedding=self._embeddings(outputs).reshape(len(items), -1)[index])
                else:
                    yield replace(blank, outputs=outputs)

    def _embeddings(self, outputs: dict[str, Array]) -> Array:
        """An engine does not keep the outputs' order, so among several the choice goes by name."""
        floats = sorted(name for name, array in outputs.items() if array.dtype.kind == "f") or sorted(outputs)
        if len(floats) > 1:
            self._note(f"of the outputs {', '.join(floats)}, `{floats[0]}` is taken as the embedding")
        return outputs[floats[0]].astype(np.float32)

    def _objects(self, found: Detections, feed: Feed, picture: Prediction) -> tuple[DetectedObject, ...]:
        assert self._detection
        boxes = np.asarray(found.boxes, float).reshape(-1, 4)
        if self._detection.box_order == "yxyx":
            boxes = boxes[:, [1, 0, 3, 2]]
        if self._detection.box_units != "normalized":
            boxes = boxes / (picture_size(feed)[::-1] * 2)
        boxes = boxes * ((picture.width, picture.height) * 2)
        objects = [
            DetectedObject(tuple(box.tolist()), float(score), int(number), self._labels.get(int(number)))
            for box, score, number in zip(boxes, found.scores, found.classes, strict=True)
            if np.isfinite([*box, score]).all()
        ]
        if len(objects) < len(boxes):
            self._note("detections that are not finite are left out; in FP16, a layer may have overflowed")
        return tuple(objects)


def _pixels(picture: PictureLike) -> Picture:
    if isinstance(picture, str | os.PathLike):
        return load_picture(picture)
    if isinstance(picture, Image.Image):
        return np.asarray((ImageOps.exif_transpose(picture) or picture).convert("RGB"))
    array = picture if isinstance(picture, np.ndarray) else np.empty(0)
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or not array.size:
        what = f"{array.dtype} {list(array.shape)}" if array is picture else type(picture).__name__
        raise InputError(
            f"{what} is not a picture", help="give a path, a PIL image, or uint8 [height, width, 3] in RGB"
        )
    return np.asarray(Image.fromarray(array).convert("RGB"))


def _sized(feed: Feed, picture: Picture) -> Feed:
    """An input with open sides takes the picture at its own size."""
    own = {"h": picture.shape[0], "w": picture.shape[1]}
    axes = zip(str(feed.layout), feed.shape, strict=True)
    return replace(feed, shape=[own.get(axis, size) if size < 0 else size for axis, size in axes])
