"""An engine or an ONNX model that takes pictures and answers in their own pixels."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike
from recipe_engine.graph.files.models import load_model, looks_like_engine
from recipe_engine.images.loading import PictureLike
from recipe_engine.jobs.labels import chosen_labels
from recipe_engine.jobs.picture_batch import PictureBatch
from recipe_engine.metadata import ModelInfo, read_info
from recipe_engine.precision.simulation import as_computed
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.runtime.feeding import picture_feed
from recipe_engine.runtime.plan import describe, real_inputs
from recipe_engine.runtime.runner import Engine
from recipe_engine.runtime.tensors import Array, Tensor, fit_feeds
from recipe_engine.tasks.base import Inference
from recipe_engine.tasks.prediction import Prediction
from recipe_engine.tasks.registry import task_of

_AHEAD = 2  # with one, the GPU would idle whenever the host's work and the child's reply outlast a run


class Predictor:
    """Made by `load`. Call it with a picture: a path, a PIL image, or an RGB uint8 array."""

    def __init__(self, path: PathLike, *, labels: PathLike | None = None, plugins: Iterable[PathLike] = ()) -> None:
        self.inputs: list[Tensor]
        self.outputs: list[Tensor]
        self.info: ModelInfo | None
        self.notes: list[str] = []
        self._watched: tuple[str, ...] = ()
        self._backend: Engine | CpuModel
        with ExitStack() as stack:
            if looks_like_engine(path):
                self._backend = engine = stack.enter_context(Engine(path, plugins=plugins))
                self.inputs, self.outputs, self.info = engine.inputs, engine.outputs, engine.info
                self.device, self._task = "gpu", task_of(self.info)
            else:
                if list(plugins):
                    raise InputError("an ONNX model runs on the CPU, without plugin libraries", help="build it first")
                model = load_model(path)
                self.inputs = [describe(value) for value in real_inputs(model)]
                self.outputs = [describe(value) for value in model.graph.output]
                self.info = read_info(model)
                self.device, self._task = "cpu", task_of(self.info)
                computed = {name for node in model.graph.node for name in node.output}
                self._watched = self._task.watched if computed.issuperset(self._task.watched) else ()
                if self.info and self.info.measured_inputs:  # what 0.1.0 converted keeps giving what it gave there
                    model = as_computed(model, self.info)
                self._backend = stack.enter_context(CpuModel(model, self._watched))
            self._labels, note = chosen_labels(labels, self.info, self._task.class_numbers)
            self._note(note)
            self._resources = stack.pop_all()

    def __enter__(self) -> Predictor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def task(self) -> str:
        """detection, classification, embedding or other."""
        return self._task.name

    @property
    def labels(self) -> dict[int, str]:
        """Class names by number: those given to `load`, else those that the model carries."""
        return self._labels

    def _note(self, note: str | None) -> None:
        if note and note not in self.notes:
            self.notes.append(note)

    def infer(self, feeds: Mapping[str, Any]) -> dict[str, Array]:
        """Arrays in, arrays out, with nothing done to either. An engine's inputs may be on the GPU."""
        arrays = self._run(feeds)
        return {tensor.name: arrays[tensor.name] for tensor in self.outputs}

    def _run(self, feeds: Mapping[str, Any]) -> dict[str, Array]:
        """The outputs, and the inner tensors that the task watches."""
        return self._backend.run(feeds if isinstance(self._backend, Engine) else fit_feeds(feeds, self.inputs))

    def __call__(self, picture: PictureLike) -> Prediction:
        return next(self.predict([picture]))

    def predict(self, pictures: Iterable[PictureLike], *, overlap: bool = False) -> Iterator[Prediction]:
        """One prediction for each picture, in order, computed in batches.

        With `overlap`, an engine works on each batch while later ones are read, so results come two batches later.
        """
        batches = self._batches(pictures)
        if not (overlap and isinstance(self._backend, Engine)):
            for batch in batches:
                yield from self._read(batch, self._run(batch.feeds))
            return
        under_way: deque[tuple[PictureBatch, Callable[[], dict[str, Array]]]] = deque()
        while True:
            try:
                batch = next(batches)
                under_way.append((batch, self._backend.start(batch.feeds)))
            except Exception as error:  # the pictures before a bad one still get their results
                for batch, finish in under_way:
                    yield from self._read(batch, finish())
                if isinstance(error, StopIteration):
                    return
                raise
            if len(under_way) > _AHEAD:
                batch, finish = under_way.popleft()
                arrays = finish()
                del finish  # its memory serves the next batch
                yield from self._read(batch, arrays)

    def _batches(self, pictures: Iterable[PictureLike]) -> Iterator[PictureBatch]:
        feed, note = picture_feed(self.inputs, self.info)
        self._note(note)
        tensor = self.inputs[0]
        batched = str(feed.layout).startswith("n")
        least = max((tensor.bounds[0] if tensor.bounds else tensor.shape)[0], 1) if batched else 1
        # Unknown outputs cannot be split by picture, and pictures at their own size cannot be stacked.
        together = batched and self._task.splits_by_image and -1 not in feed.shape[1:]
        waiting = iter(pictures)
        while chunk := list(itertools.islice(waiting, max(feed.shape[0], 1) if together else 1)):
            yield PictureBatch(chunk, feed, least)

    def _read(self, batch: PictureBatch, arrays: dict[str, Array]) -> Iterator[Prediction]:
        outputs = {tensor.name: arrays[tensor.name] for tensor in self.outputs}
        watched = {name: arrays[name] for name in self._watched}
        return batch.predictions(self._task, Inference(outputs, watched, batch.size, self._labels, self._note))
