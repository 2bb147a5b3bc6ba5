"""The further outputs with which an engine tells that its NMS reached a limit, and lets the host finish that frame.

The converted model does not have them, so that trtexec builds it with the four outputs alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import reduce
from typing import Any

import numpy as np
import onnx

from recipe_engine.errors import InputError
from recipe_engine.graph.builder import Builder
from recipe_engine.graph.edit import redirect, rename
from recipe_engine.graph.exporting import export_model, reopen
from recipe_engine.graph.ir import Model, Tensor
from recipe_engine.metadata import ModelInfo, inner_info, write_info
from recipe_engine.standalone.detections import CANDIDATE_COUNT
from recipe_engine.standalone.extras import PROTOTYPES, keypoint_factors
from recipe_engine.standalone.finishing import CANDIDATES, EXACT_FROM, UNFINISHED
from recipe_engine.standalone.preprocessing import image_size, transform_for
from recipe_engine.tasks.base import Route
from recipe_engine.tasks.detection.budgets import candidate_limit, count_candidates
from recipe_engine.tasks.detection.cut import Cut, cut_of
from recipe_engine.tasks.detection.frame import FrameMap
from recipe_engine.tasks.detection.nms.traces import Trace

_FEWEST_IN_A_PLUGIN = 2000  # EfficientNMS's limit on a Nano, TX1 or TX2; FP16 also counts exactly up to there


def with_finishing(model: onnx.ModelProto, info: ModelInfo, route: Route) -> onnx.ModelProto:
    """A copy with those outputs, or `model` itself where no frame can reach a limit."""
    cut, rules = cut_of(info), info.detection
    if not (cut and rules) or info.finishing:
        return model
    most = _most_counted(info, cut, on_the_cpu=route == "cpu")
    if most is None and not cut.traces:
        return model
    can_finish = cut.can_finish(rules)
    roles = {"boxes": "boxes", "keys": "keys", **cut.extra_roles}
    needed = [*(cut.tensors[role] for role in roles.values()), *(n for each in cut.traces or () for n in each.tensors)]
    if missing := set(needed) - {name for node in model.graph.node for name in node.output}:
        advice = "it was edited after `recipe apply`: convert the source again"
        raise InputError(f'the model lacks the tensor "{min(missing)}" that its metadata names', help=advice)
    declared = [value.name for value in model.graph.output]
    editable = reopen(model, info.fp32_nodes, needed)
    graph, old_nodes = editable.graph, set(editable.graph.nodes)
    tensors = {tensor.name: tensor for node in graph.nodes for tensor in node.outputs}
    ops, keys = Builder(editable, "finishing"), tensors[cut.tensors["keys"]]
    if can_finish and route != "bundle":  # a bundle's engine also serves Triton, whose clients may not finish a frame
        cut = _without_second_pass(editable, tensors, cut)

    added = {UNFINISHED: _unfinished(ops, tensors, info, cut, most)}
    added |= {CANDIDATES + name: tensors[cut.tensors[role]] for name, role in roles.items() if can_finish}
    if route == "bundle" and CANDIDATE_COUNT not in declared and candidate_limit(rules, cut.budgets):
        added[CANDIDATE_COUNT] = count_candidates(ops, keys, rules, cut.activation == "sigmoid")
    for name, value in added.items():
        assert value.shape and graph.outputs[0].shape
        output = editable.tensor(name, value.dtype, (graph.outputs[0].shape[0], *value.shape[1:]))
        rename(editable, output, name)
        ops.node("Identity", [value], [output], {})
        graph.outputs.append(output)
    extended, plan = export_model(editable), _plan(info, can_finish, added.get(CANDIDATES + PROTOTYPES))
    fp32_nodes = [*info.fp32_nodes, *(node.name for node in graph.nodes if node not in old_nodes)]
    write_info(extended, replace(info, fp32_nodes=fp32_nodes, finishing=plan))
    return extended


def _without_second_pass(model: Model, tensors: dict[str, Tensor], cut: Cut) -> Cut:
    """Every frame would pay for it, and the host finishes the few that need it."""
    traces = cut.traces or []
    passes = [trace for trace in traces if trace.kind in ("first_pass", "both_passes")]
    if not passes:
        return cut
    first, both = passes
    bound, *results = first.tensors
    for old, new in zip(both.tensors, results, strict=True):
        redirect(model, tensors[old], tensors[new])
    return replace(cut, traces=[*traces[: traces.index(first)], Trace("bounds", [bound], 1)])


def _most_counted(info: ModelInfo, cut: Cut, on_the_cpu: bool) -> int | None:
    """Where no trace shows whether every candidate took part: the count of them up to which all do."""
    assert info.detection
    if cut.traces is not None and info.detection.nms not in ("efficient", "batched"):
        return None
    if on_the_cpu and info.detection.nms == "portable":  # so few cannot form a chain that is too long either
        return min(cut.budgets.rounds, cut.budgets.candidates)
    limit = candidate_limit(info.detection, cut.budgets, _FEWEST_IN_A_PLUGIN)
    return limit and min(limit.limit, _FEWEST_IN_A_PLUGIN)


def _unfinished(ops: Builder, tensors: dict[str, Tensor], info: ModelInfo, cut: Cut, most: int | None) -> Tensor:
    """By how much the best score that NMS may have got wrong is above those that matter."""
    assert info.detection
    rules = replace(info.detection, score_threshold=max(info.detection.score_threshold, EXACT_FROM))

    def doubts(*kinds: str) -> Iterator[Tensor]:
        return (_doubt(ops, trace, tensors, cut) for trace in cut.traces or () if trace.kind in kinds)

    scores = list(doubts("bounds", "candidates", "survivors", "rounds"))
    if most is not None:
        count = count_candidates(ops, tensors[cut.tensors["keys"]], rules, cut.activation == "sigmoid")
        scores.append(ops.Sub(ops.Cast(count, to=np.float32), float(most)))
    # A full list has lost nothing that scores less than its last row.
    least = ops.Max(ops.ReduceMin(tensors["detection_scores"], axes=[1]), rules.score_threshold)
    flags = [ops.Sub(reduce(ops.Max, scores or [least]), least)]
    flags += [ops.Sub(doubt, EXACT_FROM) for doubt in doubts("proposal_rounds")]
    return ops.Relu(ops.Concat(*flags, axis=1) if len(flags) > 1 else flags[0])


def _doubt(ops: Builder, trace: Trace, tensors: dict[str, Tensor], cut: Cut) -> Tensor:
    """[B, 1]: the best score that the limit behind this trace may have cost."""
    values, *defeats = (ops.reshape(tensors[name], -1, trace.size) for name in trace.tensors)
    if defeats:  # a round that changes nothing above a score has settled all above it
        change = ops.Abs(reduce(ops.Sub, (ops.Min(each, 1.0) for each in defeats)))
        return ops.ReduceMax(ops.Mul(change, values), axes=[1])
    key = (ops.ReduceMax if trace.kind == "bounds" else ops.ReduceMin)(values, axes=[1])
    return ops.Sigmoid(key) if cut.activation == "sigmoid" and trace.kind != "survivors" else key


def _plan(info: ModelInfo, can_finish: bool, prototypes: Tensor | None) -> dict[str, Any]:
    """What standalone/finishing.py needs to do as the model between the nodes of `--frame`, and then as those."""
    inner = inner_info(info)
    cut, rules = cut_of(inner), inner.detection
    assert cut and rules
    frame = FrameMap(inner, transform_for(image_size(info.inputs[0])[::-1], inner.inputs[0])) if info.frame else None
    return {
        "rules": asdict(rules) if can_finish else None,
        "activation": cut.activation,
        "best_class_only": cut.best_class_only,
        "scale": cut.corners.scale,
        "swapped": cut.corners.swapped,
        "keypoint_scale": keypoint_factors(cut.source_rules, rules).tolist()
        if can_finish and rules.keypoints
        else None,
        "most_pairs": cut.most_pairs,
        "frame_maps": frame.maps() if frame else {},
        "frame_crops": {"detection_masks": frame.crop(prototypes.shape)} if frame and prototypes else {},
    }
