"""The input and expected outputs with which the target machine checks its own engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx

from recipe_engine.errors import VerificationError
from recipe_engine.images.loading import Picture, load_picture, to_input
from recipe_engine.jobs.predictor import detections_in
from recipe_engine.metadata import Feed, ModelInfo
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.runtime.tensors import Array, Tensor
from recipe_engine.verify.samples import built_in_picture

MOST_TRIED = 8
_BUILT_IN_TRIED = 3


@dataclass(frozen=True)
class Sample:
    feeds: dict[str, Array]
    outputs: dict[str, Array]
    confident: int  # detections scored 0.3 or more, which are those that an FP16 engine is held to


def make_sample(model: onnx.ModelProto, info: ModelInfo, inputs: Sequence[Tensor], pictures: Sequence[Path]) -> Sample:
    """For a detector, the picture with the most confident detections, since those are what gets compared."""
    scenes = map(load_picture, pictures[:MOST_TRIED]) if pictures else map(built_in_picture, range(_BUILT_IN_TRIED))
    recorded = {feed.name: feed for feed in info.inputs if feed.layout}
    samples = []
    with CpuModel(model) as cpu:
        for scene in scenes:
            feeds = {tensor.name: _fill(tensor, recorded.get(tensor.name), scene) for tensor in inputs}
            outputs = cpu.run(feeds)
            found = detections_in(outputs, info.detection)[0] if info.detection else None
            samples.append(Sample(feeds, outputs, int((found.scores >= 0.3).sum()) if found is not None else 0))
            if found is None:
                break
    best = max(samples, key=lambda sample: sample.confident)
    if not all(np.isfinite(array).all() for array in best.outputs.values()):
        raise VerificationError(
            "the model's outputs on the sample are not finite", help="give real pictures with --images"
        )
    return best


def smallest_shape(tensor: Tensor) -> tuple[int, ...]:
    return tensor.bounds[0] if tensor.bounds else tensor.shape


def _fill(tensor: Tensor, feed: Feed | None, scene: Picture) -> Array:
    shape = smallest_shape(tensor)
    if feed:
        return np.ascontiguousarray(np.broadcast_to(to_input(scene, replace(feed, shape=list(shape))), shape))
    if np.dtype(tensor.dtype).kind == "f":
        return np.asarray(np.random.default_rng(0).random(shape), tensor.dtype)
    return np.zeros(shape, tensor.dtype)  # integers may be indices, where only zero is sure to be in range
