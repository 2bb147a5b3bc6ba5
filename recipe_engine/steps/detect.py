"""`detect`: replace a detector's post-processing by the form of suppression that the target has."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from recipe_engine.errors import ConversionError
from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.images.loading import picture_size
from recipe_engine.metadata import DETECTOR_OUTPUTS, Detection
from recipe_engine.steps.marks import keep_fp32, replace_outputs
from recipe_engine.steps.nms.batched import batched
from recipe_engine.steps.nms.choice import choose_budgets, choose_form, choose_masks
from recipe_engine.steps.nms.efficient import efficient
from recipe_engine.steps.nms.finish import Corners, finish
from recipe_engine.steps.nms.portable import portable
from recipe_engine.steps.nms.tail import Job
from recipe_engine.steps.state import Conversion

_FORMS = {"efficient": efficient, "batched": batched, "portable": portable}
_OVERRIDES = ("score_threshold", "iou_threshold", "max_detections", "max_per_class", "level_top_k")


@dataclass(frozen=True)
class Source:
    """The step's arguments; language/signatures/ describes them."""

    boxes: Tensor
    scores: Tensor
    activation: str
    background: bool
    first_class: int
    score_threshold: float
    iou_threshold: float
    max_detections: int
    max_per_class: int | None
    level_sizes: list[float] | None
    level_top_k: int | None
    best_class_only: bool
    class_agnostic: bool
    clip_before: list[float] | None
    clip_after: list[float] | None
    drop_empty: bool
    box_scale: list[float] | None
    box_order: str
    box_units: str
    raw_boxes: Tensor | None
    raw_scores: Tensor | None


def detect(conversion: Conversion, **arguments: Any) -> None:
    source = Source(**arguments)
    _validate(conversion, source)
    model = conversion.model
    own_corners = Corners(source.box_scale or [1.0] * 4, swapped=False)
    own_rules = _rules_of(source, own_corners)
    rules, corners = _as_requested(conversion, source, own_rules, own_corners)
    budgets = choose_budgets(conversion, rules, _visible_share(source))
    heads = [source.raw_boxes or source.boxes, source.raw_scores or source.scores]
    suppresses = any(node.op == "NonMaxSuppression" for node in model.graph.all_nodes())
    old_outputs = [tensor.name for tensor in model.graph.outputs]
    shared = {tensor: tensor.name for tensor in (heads if suppresses else model.graph.outputs)}

    ops = Builder(model, "detect")
    masks, is_batched = choose_masks(ops, conversion.target), max(conversion.batch) > 1
    job = Job(
        ops, masks, conversion.target, rules, budgets, source.activation == "sigmoid", source.clip_after, is_batched
    )
    boxes = job.clipped(source.boxes, source.clip_before) if source.clip_before else source.boxes
    keys = ops.Softmax(source.scores, axis=2) if source.activation == "softmax" else source.scores
    keys = ops.part(keys, 2, int(source.background), keys.dims[2])
    if source.best_class_only:
        keys = masks.only_from(keys, ops.ReduceMax(keys, axes=[2]))
    if rules.nms == "none":
        outputs = {"boxes": corners.apply(ops, boxes), "scores": job.scores(keys)}
    else:
        outputs = dict(zip(DETECTOR_OUTPUTS, finish(job, _FORMS[rules.nms](job, boxes, keys), corners), strict=True))

    watched = {"raw_boxes": heads[0], "raw_scores": heads[1], "boxes": boxes, "keys": keys}
    source_names = {role: tensor.name for role, tensor in watched.items()}
    for tensor in [*watched.values(), *shared]:
        tensor.is_cut = True
    replace_outputs(model, outputs)
    keep_fp32(conversion, heads)
    conversion.task, conversion.detection = "detection", rules
    conversion.cut = {
        "tensors": {role: tensor.name for role, tensor in watched.items()},
        "source_heads": [source_names["raw_boxes"], source_names["raw_scores"]],
        "shared": {tensor.name: name for tensor, name in shared.items() if tensor.producer is not None},
        "scores_are_raw": _reshaped(source.scores) is _reshaped(heads[1]),
        "source_suppresses": suppresses,
        "source_rules": asdict(own_rules),
        "source_corners": asdict(own_corners),
        "corners": asdict(corners),
        "activation": source.activation,
        "background": source.background,
        "decodes": source.raw_boxes is not None,
        "budgets": asdict(budgets),
    }
    _tell(conversion, rules, old_outputs, list(outputs))


def _validate(conversion: Conversion, source: Source) -> None:
    boxes, scores = source.boxes, source.scores
    if conversion.detection is not None:
        raise ConversionError("the model has already been through `detect`", help="use the step once")
    if not (boxes.is_static and scores.is_static):
        message = f"the boxes {boxes} and the scores {scores} need fixed shapes"
        raise ConversionError(message, help="use `pin_input` and `inline_control_flow` first")
    fits = len(boxes.dims) == len(scores.dims) == 3 and boxes.dims == (*scores.dims[:2], 4)
    if not fits or scores.dims[2] <= source.background or not boxes.size:
        message = f"the boxes {boxes} and the scores {scores} are not [B, N, 4] and [B, N, C]"
        raise ConversionError(message, help="reshape them in a `rewrite` first")
    if {str(boxes.dtype), str(scores.dtype)} != {"float32"}:
        message = f"the boxes are {boxes.dtype} and the scores {scores.dtype}"
        raise ConversionError(message, help="export the model in float32, and give --precision fp16 if you want FP16")
    raw = source.raw_scores
    if raw is not None and not (raw.is_static and raw.size == scores.size and raw.dims[:1] == scores.dims[:1]):
        raise ConversionError("`raw_scores` has another batch or size than `scores`", help="leave it out")
    if any(len(four) != 4 for four in (source.clip_before, source.clip_after, source.box_scale) if four is not None):
        raise ConversionError("a window and `box_scale` are four numbers each", help="give one for each corner")
    if source.level_sizes and (sum(source.level_sizes) != boxes.dims[1] or min(source.level_sizes) < 1):
        raise ConversionError(f"the levels do not add up to {boxes.dims[1]} boxes", help="check `level_sizes`")


def _visible_share(source: Source) -> float:
    if not source.clip_after or source.box_units != "normalized":
        return 1.0
    low_a, low_b, high_a, high_b = source.clip_after
    return min((high_a - low_a) * (high_b - low_b), 1.0)


def _reshaped(tensor: Tensor) -> Tensor:
    """What the tensor was before any Reshapes."""
    while tensor.producer and tensor.producer.op == "Reshape":
        tensor = tensor.producer.inputs[0]
    return tensor


def _rules_of(source: Source, corners: Corners) -> Detection:
    return Detection(
        nms="none",
        box_order=source.box_order,
        box_units=source.box_units,
        num_classes=source.scores.dims[2] - source.background,
        first_class=source.first_class,
        class_agnostic=source.class_agnostic,
        level_sizes=[int(size) for size in source.level_sizes or [source.boxes.dims[1]]],
        clip_after=corners.of(source.clip_after) if source.clip_after else None,
        drop_empty=source.drop_empty,
        **{name: getattr(source, name) for name in _OVERRIDES},
    )


def _as_requested(
    conversion: Conversion, source: Source, own: Detection, corners: Corners
) -> tuple[Detection, Corners]:
    parameters = conversion.parameters
    changes = {name: parameters[name] for name in _OVERRIDES if parameters[name] is not None}
    changes.update({name: None for name in ("max_per_class", "level_top_k") if changes.get(name) == 0})
    changes.update({name: parameters[name] for name in ("box_order", "box_units") if parameters[name] != "source"})
    for name, value in changes.items():
        if value != getattr(own, name):
            before, after = (
                f"{v:g}" if isinstance(v, float) else v or "unlimited" for v in (getattr(own, name), value)
            )
            conversion.note(f"{name} is {after}, where the source has {before}")
    rules = replace(own, **changes)
    rules = replace(rules, nms=choose_form(conversion, rules))
    scale = corners.scale
    if rules.box_units != own.box_units:
        feed = next((feed for feed in conversion.source_feeds if feed.layout), None)
        if feed is None:
            raise ConversionError("the model has no picture input to measure boxes by", help="leave box_units unset")
        sizes = picture_size(feed)[:: 1 if own.box_order == "yxyx" else -1] * 2
        scale = [f * size if rules.box_units == "pixels" else f / size for f, size in zip(scale, sizes, strict=True)]
    corners = Corners(scale, swapped=rules.box_order != own.box_order)
    return replace(rules, clip_after=corners.of(source.clip_after) if source.clip_after else None), corners


def _tell(conversion: Conversion, rules: Detection, old: list[str], new: list[str]) -> None:
    gone = [name for name in old if name not in new]
    conversion.note(f"the outputs are now {', '.join(new)}" + (f"; gone: {', '.join(gone)}" if gone else ""))
    if rules.nms == "none":
        conversion.note(
            f"nms=none leaves thresholds, suppression and caps to you; column 0 is class {rules.first_class}, "
            "and the model's metadata holds the rules"
        )
    else:
        conversion.note(
            f"the count and the classes are int32, and rows past the count are 0, of {rules.max_detections}"
        )
