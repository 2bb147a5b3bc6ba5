"""Moving a model to another opset, op by op.

Operands move between attributes and inputs by their schemas. The ops whose meaning changed have
a function each below. What the other opset cannot say is refused, never relabelled.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from recipe_engine.errors import ConversionError
from recipe_engine.graph.edit import detach
from recipe_engine.graph.ir import Model, Node, Tensor
from recipe_engine.graph.operands import (
    Operands,
    SpellingError,
    attribute_defaults,
    check_types,
    read_operands,
    schema_of,
    spell,
)
from recipe_engine.graph.resize import full_rank_operands, picks_alike, scales_for
from recipe_engine.graph.shapes import infer_shapes

_MOST_LISTED = 12


def convert_opset(model: Model, opset: int) -> None:
    if opset == model.opset:
        return
    failures, lacking = [], set()
    for node in list(model.graph.all_nodes()):
        try:
            _convert_node(model, node, opset)
        except SpellingError as error:
            failures.append(f"{node}: {error}")
            lacking |= {node.op} if schema_of(node.op, opset) is None else set()
    if failures:
        more = [f"and {len(failures) - _MOST_LISTED} more"] if len(failures) > _MOST_LISTED else []
        export = f"without {' and '.join(sorted(lacking))}" if lacking else f"with opset {opset}"
        raise ConversionError(
            f"{len(failures)} of the model's nodes cannot go from opset {model.opset} to opset {opset}",
            details=failures[:_MOST_LISTED] + more,
            help=f"export the model {export}, or rewrite these nodes in a recipe; "
            "`recipe targets --json` lists each release's opset and operators",
        )
    model.opset = opset
    model.revision += 1


def _convert_node(model: Model, node: Node, opset: int) -> None:
    before, after = schema_of(node.op, model.opset), schema_of(node.op, opset)
    if node.domain or before is None or not node.outputs:
        return
    if after is not None and before.since_version == after.since_version:
        return
    Translation(model, node.op, read_operands(node, model.opset), model.opset, opset, node).rewrite_node()


class Translation:
    """One op's operands on their way from one opset to another."""

    def __init__(
        self, model: Model, op: str, operands: Operands, source: int, target: int, node: Node | None = None
    ) -> None:
        self.model, self.op, self.operands, self.node = model, op, dict(operands), node
        self.source, self.target = source, target
        self.first: Any = next((value for value in operands.values() if isinstance(value, Tensor)), None)
        self.finish: Callable[[Tensor], tuple[str, Operands]] | None = None

    def crosses(self, version: int) -> bool:
        return min(self.source, self.target) < version <= max(self.source, self.target)

    def rank(self) -> int:
        tensor = self.first or self.operands["inputs"][0]
        if tensor.shape is None:
            raise SpellingError("the rank of its input is unknown")
        return len(tensor.shape)

    def constant(self, name: str) -> Any:
        value = self.operands[name]
        if isinstance(value, Tensor) and not value.is_constant:
            raise SpellingError(f"opset {self.target} needs a constant `{name}`")
        return value.value if isinstance(value, Tensor) else np.asarray(value)

    def spell(self) -> tuple[list[Tensor], dict[str, Any]]:
        old, new = attribute_defaults(self.op, self.source), attribute_defaults(self.op, self.target)
        for name in old.keys() & new.keys():
            if not np.array_equal(old[name], new[name]):
                self.operands.setdefault(name, old[name])
        if self.op in _MEANINGS and schema_of(self.op, self.target):
            _MEANINGS[self.op](self)
        if self.target < 11 <= self.source:
            _count_from_front(self)
        return spell(self.model, self.op, self.operands, self.target)

    def rewrite_node(self) -> None:
        node = self.node
        assert node
        inputs, node.attrs = self.spell()
        node.op, node.inputs = self.op, inputs
        check_types(node, self.target)
        if self.finish:
            result = node.outputs[0]
            inner = detach(self.model, result)
            inner.shape = None
            infer_shapes(node, self.target)
            self.add(*self.finish(inner), result=result)

    def add(self, op: str, operands: Operands, result: Tensor | None = None) -> Tensor:
        if self.node is None:
            raise SpellingError(f"opset {self.target} needs several nodes for this {self.op}")
        inputs, attrs = spell(self.model, op, operands, self.target)
        output = result or self.model.tensor(f"{self.node.name}/{op}")
        added = self.model.add_node(self.node.owner, op, inputs, [output], attrs, wish=f"{self.node.name}/{op}")
        added.keeps_fp32 = self.node.keeps_fp32
        if result is None:
            infer_shapes(added, self.target)
        return output


def _count_from_front(it: Translation) -> None:
    """Negative axes and indices came with opset 11."""
    for name in ("axis", "axes"):
        if it.operands.get(name) is not None and (axes := it.constant(name)).min(initial=0) < 0:
            rank = it.rank() + (axes.size if it.op in ("Unsqueeze", "OneHot") else 0)
            it.operands[name] = axes % rank
    indices = it.operands.get("indices")
    if it.op == "Gather" and isinstance(indices, Tensor) and indices.is_constant and indices.value.min(initial=0) < 0:
        it.rank()
        length = it.first.shape[int(it.operands.get("axis", 0))]
        if not isinstance(length, int):
            raise SpellingError("it has negative indices into an axis of unknown length")
        it.operands["indices"] = indices.value % length


def _softmax(it: Translation) -> None:
    """Before 13, it flattened everything from `axis` on."""
    if not it.crosses(13):
        return
    axis, data = it.operands["axis"], it.first
    if axis == -1 or (data.shape is not None and axis == len(data.shape) - 1):
        return
    if it.target >= 13:
        shape = it.add("Shape", {"data": data})
        it.operands.update(input=it.add("Flatten", {"input": data, "axis": axis}), axis=1)
        it.finish = lambda flat: ("Reshape", {"data": flat, "shape": shape})
    else:
        swap = list(range(it.rank()))
        swap[axis], swap[-1] = swap[-1], swap[axis]
        it.operands.update(input=it.add("Transpose", {"data": data, "perm": swap}), axis=len(swap) - 1)
        it.finish = lambda swapped: ("Transpose", {"data": swapped, "perm": swap})


def _resize(it: Translation) -> None:
    if it.op == "Upsample" and it.target >= 10:
        it.op = "Resize"
    if it.source < 11 <= it.target:
        if it.operands.get("mode", "nearest") == "nearest" and np.any(it.constant("scales") < 1):
            raise SpellingError("opset 10 does not define how `nearest` shrinks")
        it.operands.update(coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    if it.target < 18 <= it.source:
        it.operands = full_rank_operands(it.operands)
    transform = it.operands.get("coordinate_transformation_mode", "half_pixel")
    if transform == "half_pixel_symmetric" and it.target < 19:
        raise SpellingError(f"opset {it.target} has no {transform}")
    if transform == "tf_half_pixel_for_nn" and it.target >= 13:
        raise SpellingError(f"opset {it.target} has no {transform}")
    if it.target < 11 <= it.source:
        mode = it.operands.get("mode", "nearest")
        if it.operands.get("antialias") or it.operands.get("keep_aspect_ratio_policy", "stretch") != "stretch":
            raise SpellingError("opset 10 has neither `antialias` nor `keep_aspect_ratio_policy`")
        floors = it.operands.get("nearest_mode") == "floor"
        if transform != "asymmetric" or mode == "cubic" or (mode == "nearest" and not floors):
            raise SpellingError("opset 10 resizes only with asymmetric coordinates, linear or rounding down")
        scales = it.operands.get("scales")
        if scales is None:
            it.rank()
            scales = scales_for(it.first.shape, it.constant("sizes"))
            if mode == "nearest" and not picks_alike(it.first.shape, it.constant("sizes"), scales):
                raise SpellingError("no scales pick the same pixels as its sizes")
        it.operands = {"X": it.first, "scales": scales, "mode": mode}
        if mode == "nearest" and np.any(it.constant("scales") < 1):
            raise SpellingError("opset 10 does not define how `nearest` shrinks")


def _split(it: Translation) -> None:
    if not it.crosses(18) or it.operands.get("split") is not None:
        return
    if it.target >= 18:
        it.operands["num_outputs"] = len(it.node.outputs) if it.node else it.operands.get("num_outputs")
        return
    parts = it.operands.pop("num_outputs", None)
    it.rank()
    length = it.first.shape[it.operands.get("axis", 0)]
    if parts and isinstance(length, int):
        most = -(-length // parts)
        it.operands["split"] = [most] * (parts - 1) + [length - most * (parts - 1)]


def _reshape(it: Translation) -> None:
    if it.target < 14 and it.operands.get("allowzero"):
        result = it.node.outputs[0] if it.node else None
        has_no_zero = result is not None and result.is_static and result.size > 0
        if has_no_zero or np.all(it.constant("shape") != 0):
            del it.operands["allowzero"]


def _shape(it: Translation) -> None:
    if it.target < 15 and it.node and (it.operands.get("start") or "end" in it.operands):
        bounds = {"starts": [it.operands.pop("start", 0)], "ends": [it.operands.pop("end", 2**31 - 1)]}
        it.finish = lambda whole: ("Slice", {"data": whole, **bounds})


def _slice(it: Translation) -> None:
    if it.target < 10 and it.operands.get("steps") is not None and np.all(it.constant("steps") == 1):
        del it.operands["steps"]


def _pad(it: Translation) -> None:
    if it.operands.get("mode") == "wrap" and it.target < 19:
        raise SpellingError(f"opset {it.target} cannot pad by wrapping")
    if it.target < 18 and it.operands.get("axes") is not None:
        pads = np.zeros((2, it.rank()), np.int64)
        pads[:, it.constant("axes")] = it.constant("pads").reshape(2, -1)
        it.operands.update(pads=pads.ravel(), axes=None)


def _reduce(it: Translation) -> None:
    has_axes = it.operands.get("axes") is not None and (it.target >= 18 or it.constant("axes").size > 0)
    if has_axes and it.target < it.source:
        it.operands.pop("noop_with_empty_axes", None)


def _gemm(it: Translation) -> None:
    if it.target < 11:
        it.operands.setdefault("C", [0.0])


def _roi_align(it: Translation) -> None:
    if it.source < 16 <= it.target:
        it.operands["coordinate_transformation_mode"] = "output_half_pixel"
    elif it.crosses(16) and it.operands.pop("coordinate_transformation_mode", None) != "output_half_pixel":
        raise SpellingError("opset 10's RoiAlign does not shift by half a pixel")


def _grid_sample(it: Translation) -> None:
    if it.crosses(20):
        mode = it.operands["mode"].removeprefix("bi")
        it.operands["mode"] = mode if it.target >= 20 or mode == "nearest" else f"bi{mode}"
        if it.operands["mode"] == "linear":  # the default; TensorRT's parsers take the word for `nearest`
            del it.operands["mode"]


def _scatter(it: Translation) -> None:
    if it.op == "Scatter" and it.target >= 11:
        it.op = "ScatterElements"
    if it.target < 18 and it.operands.get("reduction") in ("min", "max"):
        raise SpellingError(f"opset {it.target} has no `{it.operands['reduction']}` reduction")


def _quantize(it: Translation) -> None:
    scale = it.operands.get("x_scale", it.operands.get("y_scale"))
    if it.target < 13 <= it.source:
        if isinstance(scale, Tensor) and not (scale.is_static and scale.size == 1):
            raise SpellingError(f"opset {it.target} has only one scale for a whole tensor")
        it.operands.pop("axis", None)


def _clip(it: Translation) -> None:
    if it.target < 11 and all(it.operands.get(name) is not None for name in ("min", "max")):
        it.operands["min"] = np.minimum(it.constant("min"), it.constant("max"))  # crossed bounds give `max`


def _mod(it: Translation) -> None:
    is_float = it.first is not None and it.first.dtype is not None and it.first.dtype.kind not in "iu"
    if is_float and not it.operands.get("fmod") and it.target < it.source:
        raise SpellingError(f"opset {it.target}'s Mod takes floats only with `fmod`")


def _dropout(it: Translation) -> None:
    if it.node and len(it.node.outputs) > 1 and min(it.source, it.target) < 12:
        mask = it.node.outputs[1]
        if mask.consumers or mask in it.node.owner.outputs:
            raise SpellingError("before opset 12, its mask has no defined value")
        it.node.outputs.pop()
    mode = it.operands.get("training_mode")
    if it.target < 12 and (mode is None or not it.constant("training_mode").any()):
        it.operands.update(training_mode=None, seed=None, ratio=None)  # none of them counts in inference


def _batch_norm(it: Translation) -> None:
    if it.crosses(14) and it.node and len(it.node.outputs) > 1:
        raise SpellingError("it is in training mode, whose outputs changed in opset 14")


def _changed_at(version: int) -> Callable[[Translation], None]:
    def refuse(it: Translation) -> None:
        if it.crosses(version):
            raise SpellingError(f"{it.op} changed its meaning in opset {version}")

    return refuse


_REDUCTIONS = ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSum", "LogSumExp", "SumSquare")
_MEANINGS: dict[str, Callable[[Translation], None]] = {
    **dict.fromkeys(("Softmax", "LogSoftmax", "Hardmax"), _softmax),
    **dict.fromkeys(("Resize", "Upsample"), _resize),
    **dict.fromkeys(("Scatter", "ScatterElements", "ScatterND"), _scatter),
    **{f"Reduce{kind}": _reduce for kind in _REDUCTIONS},
    "Split": _split,
    "Reshape": _reshape,
    "Shape": _shape,
    "Slice": _slice,
    "Pad": _pad,
    "Gemm": _gemm,
    "Clip": _clip,
    "Mod": _mod,
    "Dropout": _dropout,
    "BatchNormalization": _batch_norm,
    **dict.fromkeys(("QuantizeLinear", "DequantizeLinear"), _quantize),
    "RoiAlign": _roi_align,
    "GridSample": _grid_sample,
    "GroupNormalization": _changed_at(21),
    "DFT": _changed_at(20),
    "Scan": _changed_at(9),
}
