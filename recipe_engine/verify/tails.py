"""Driving the source's tail and the result's with the same synthetic head outputs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import onnx

from recipe_engine.graph.exporting import export_region
from recipe_engine.graph.folding import fold
from recipe_engine.graph.importing import import_model
from recipe_engine.graph.ir import Model, Tensor
from recipe_engine.metadata import DETECTOR_OUTPUTS
from recipe_engine.runtime.cpu import CannotRun, CpuModel, exposing
from recipe_engine.standalone.nms import Array
from recipe_engine.steps.pin_input import set_input_shapes
from recipe_engine.verify.detections import read_detections
from recipe_engine.verify.judge import Judge
from recipe_engine.verify.scenes import Scene, scenes
from recipe_engine.verify.source_outputs import outputs_by_image


class Tail:
    """The part of a model after its heads. It may still ask the input for its shape."""

    def __init__(self, model: Model, heads: list[Tensor]) -> None:
        self.heads, self.inputs = heads, model.graph.inputs
        self.names = [tensor.name for tensor in model.graph.outputs]
        self.cpu = CpuModel(export_region(model, [*heads, *self.inputs], model.graph.outputs))

    def run(self, heads: Sequence[Array]) -> dict[str, Array]:
        batch = len(heads[1])
        feeds = {
            tensor.name: np.zeros([n if isinstance(n, int) else batch for n in tensor.shape or ()], tensor.dtype)
            for tensor in self.inputs
        }
        for head, values in zip(self.heads, heads, strict=True):
            feeds[head.name] = values.reshape([n if isinstance(n, int) else batch for n in head.shape or ()])
        return {**feeds, **self.cpu.run(feeds)}


def _named(model: Model, names: Sequence[str]) -> list[Tensor]:
    tensors = {tensor.name: tensor for node in model.graph.nodes for tensor in node.outputs}
    return [tensors[name] for name in names if name in tensors]


def source_tail(source: onnx.ModelProto, judge: Judge) -> Tail | None:
    model = import_model(source)
    set_input_shapes(model, {feed["name"]: tuple(feed["shape"]) for feed in judge.info.source["inputs"]})
    fold(model, control_flow=True)
    heads = _named(model, judge.cut["source_heads"])
    return Tail(model, heads) if len(heads) == 2 else None


def result_tail(converted: onnx.ModelProto, judge: Judge) -> Tail | None:
    names = judge.cut["tensors"]
    with exposing(converted, list(names.values())):
        model = import_model(converted)
    heads = _named(model, [names["raw_boxes"], names["raw_scores"]])
    model.graph.outputs = [tensor for tensor in model.graph.outputs if tensor not in heads]
    return Tail(model, heads) if len(heads) == 2 else None


def drive_tails(source: onnx.ModelProto, converted: onnx.ModelProto, judge: Judge, batch: int, own_batch: int) -> None:
    report, cut = judge.report, judge.cut
    ours = result_tail(converted, judge)
    theirs = source_tail(source, judge) if cut["source_suppresses"] else None
    if ours is None or (theirs is None and cut["source_suppresses"]):
        report.notes.append("the tails were not driven: the recipe's raw_boxes and raw_scores are not in both models")
        return
    every = list(scenes(judge.score_shape[0], judge.own_rules))
    for start in range(0, len(every), batch):
        chunk = every[start : start + batch]
        heads = [_heads(chunk[index % len(chunk)], ours, judge) for index in range(batch)]
        outputs = ours.run([np.stack(column) for column in zip(*heads, strict=True)])
        found = read_detections(outputs, judge.rules)
        check_padding(outputs, judge)
        for index, scene in enumerate(chunk):
            name = f'the synthetic scene "{scene.name}"'
            try:
                answer = _answer(theirs, heads[index], own_batch)
            except CannotRun:
                report.notes.append(f"the source itself fails on {name}")
                continue
            boxes, keys = (outputs[cut["tensors"][role]][index] for role in ("boxes", "keys"))
            report.synthetic_detections += judge.against_source(name, answer, found[index], boxes, keys)
            report.scenes += 1


def _heads(scene: Scene, tail: Tail, judge: Judge) -> tuple[Array, Array]:
    box_shape, score_shape = tuple(map(int, (tail.heads[0].shape or ())[1:])), judge.score_shape  # type: ignore[arg-type]
    size = judge.own_size / judge.cut["source_corners"]["scale"]
    boxes = scene.encodings(box_shape) if judge.cut["decodes"] else scene.corners(score_shape[0], size)
    return boxes, scene.raw_scores(score_shape, judge.cut["activation"], judge.cut["background"])


def _answer(tail: Tail | None, heads: tuple[Array, Array], batch: int) -> list[Array]:
    if tail is None:
        return []
    outputs = tail.run([np.stack([values] * batch) for values in heads])
    return outputs_by_image([outputs[name] for name in tail.names], batch)[0]


def check_padding(outputs: dict[str, Array], judge: Judge) -> None:
    if judge.rules.nms == "none":
        return
    counts, *lists = (outputs[name] for name in DETECTOR_OUTPUTS)
    if any(np.any(rows[image, count:] != 0) for rows in lists for image, count in enumerate(counts.ravel())):
        judge.report.failures.append("rows past the count are not zero")
