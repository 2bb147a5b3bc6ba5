"""Seeded random graphs of one to four operators, over types, ranks, attributes, opsets and a ranged batch."""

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
    if shapes and draft.chance(0.35) and (batch := _free_the_batch(draft)):
        model, notes["batch"] = _with_outputs(draft), batch
    model.doc_string = json.dumps(notes)
    return model


def _with_outputs(draft: Draft) -> onnx.ModelProto:
    """Every result that no node reads is an output."""
    model = draft.inferred_model()
    graph = model.graph
    read = set().union(*map(names_read, graph.node))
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


def _free_the_batch(draft: Draft) -> list[int] | None:
    """Free the first axis of the inputs that share the first one's, if the graph runs at both ends of a range."""
    first = next(iter(draft.feeds.values()))
    if not first.ndim or not len(first):
        return None
    size = len(first)
    names = [name for name, values in draft.feeds.items() if values.ndim and len(values) == size]
    axes = [value.type.tensor_type.shape.dim[0] for value in draft.graph.input if value.name in names]
    for axis in axes:
        axis.dim_param = "batch"
    try:
        for batch in (1, size + 2):
            resized = {name: np.resize(draft.feeds[name], (batch, *draft.feeds[name].shape[1:])) for name in names}
            output_shapes(_with_outputs(draft), draft.feeds | resized)
    except Unfit:
        return None
    return [1, size, size + 2]
