"""Seeded random graphs of one to four operators, over types, ranks, attributes, opsets and ranged axes."""

from __future__ import annotations

import itertools
import json

import numpy as np
import onnx

from recipe_engine.targets.skeleton import names_read
from tools.agreement.random_graphs import arithmetic, layers, movement
from tools.agreement.random_graphs.draft import Draft, Unfit
from tools.agreement.random_graphs.running import output_shapes

_FAMILIES = {**arithmetic.MAKERS, **movement.MAKERS, **layers.MAKERS}
MAKERS = {op: make for make, ops in _FAMILIES.items() for op in ops.split()}
# An operator with many attributes is drawn more often than one of the forty activations.
WEIGHTS = {op: len(ops.split()) ** -0.5 for ops in _FAMILIES.values() for op in ops.split()}
WEIGHTS |= dict.fromkeys(["Conv", "ConvTranspose", "MaxPool", "AveragePool", "Resize", "Slice", "Cast", "Pad"], 1.5)
# No release of RTX has these, which is too easy to foresee.
WEIGHTS |= dict.fromkeys(["Compress", "Unique", "RoiAlign", "NonMaxSuppression", "BitShift", "Bernoulli"], 0.1)


def random_graph(
    seed: int, number: int, only: list[str] | None = None
) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
    """A model that passes onnx's full check, and values for its inputs. Its `doc_string` is what record.py reads."""
    weights = {op: weight for op, weight in WEIGHTS.items() if not only or op in only}
    for attempt in itertools.count():
        draft = Draft(f"{seed} {number} {attempt}")
        try:
            for _ in range(draft.pick(1, 1, 1, 2, 2, 3, 4)):
                op = draft.weighted(weights)
                MAKERS[op](draft, op)
            return _finished(draft), draft.feeds
        except Unfit:
            continue
    raise AssertionError


def _finished(draft: Draft) -> onnx.ModelProto:
    model = _with_outputs(draft)
    shapes = output_shapes(model, draft.feeds)
    values = {
        name: each.ravel().tolist() for name, each in draft.feeds.items() if each.dtype.kind == "i" and each.size <= 64
    }
    notes = {"values": values, "outputs": shapes}
    if shapes and draft.chance(0.4) and (batch := _free_an_axis(draft)):
        model, notes["batch"] = _with_outputs(draft), batch
    elif draft.chance(0.15):
        notes["shapes"] = _hide_lengths(draft, model)
    model.doc_string = json.dumps(notes)
    return model


def _with_outputs(draft: Draft) -> onnx.ModelProto:
    """Every result that no node reads is an output, and so are a few others."""
    model = draft.inferred_model()
    graph = model.graph
    read = set().union(*map(names_read, graph.node)) - draft.exposed
    unread = [name for node in graph.node for name in node.output if name not in read]
    inferred = {value.name: value for value in graph.value_info}
    if not graph.input or not all(name in inferred for name in unread):
        raise Unfit
    graph.output.extend(inferred[name] for name in unread)
    del graph.value_info[:]
    for output in graph.output:
        output.type.tensor_type.shape.SetInParent()  # the checker wants one, even where the rank is unknown
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        raise Unfit from None
    return model


def _hide_lengths(draft: Draft, model: onnx.ModelProto) -> dict[str, list[int]]:
    """Name some axes instead of giving their lengths, as exporters do. The profile then fixes them."""
    for value in model.graph.input:
        for axis in value.type.tensor_type.shape.dim:
            if draft.chance(0.5) and draft.feeds[value.name].size:
                axis.dim_param = f"n{axis.dim_value}"
    for output in model.graph.output:
        for axis in output.type.tensor_type.shape.dim:
            axis.Clear()
    return {name: list(values.shape) for name, values in draft.feeds.items()}


def _free_an_axis(draft: Draft) -> list[int] | None:
    """Free one axis, mostly the first, of all inputs that have one length there, if the graph runs at both ends."""
    first = next(iter(draft.feeds.values()))
    if not first.size or not first.ndim:
        return None
    axis = 0 if draft.chance(0.75) else draft.between(0, first.ndim - 1)
    size = first.shape[axis]
    freed = {name: values for name, values in draft.feeds.items() if values.shape[axis : axis + 1] == (size,)}
    for value in draft.graph.input:
        if value.name in freed:
            value.type.tensor_type.shape.dim[axis].dim_param = "n"
    bounds = [size if axis else 1, size, size + 2]
    try:
        for length in bounds[::2]:
            resized = {name: values.take(np.arange(length) % size, axis) for name, values in freed.items()}
            output_shapes(_with_outputs(draft), draft.feeds | resized)
    except Unfit:
        return None
    return bounds
