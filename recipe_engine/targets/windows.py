"""How TensorRT reads the windows of a pool or a convolution, and where that is not what the model means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from recipe_engine.graph.windows import WindowAxis, window_axes
from recipe_engine.targets.tensors import Shape


def output_lengths(op: str, axes: list[WindowAxis]) -> list[int]:
    return [(axis.transposed() if op == "ConvTranspose" else axis.sliding())[1] for axis in axes]


def parsed_lengths(op: str, axes: list[WindowAxis]) -> list[int]:
    return [_parsed_transposed_length(axis) if op == "ConvTranspose" else _parsed_count(axis) for axis in axes]


def window_traits(op: str, axes: list[WindowAxis]) -> list[str]:
    """The words that data/rules/windows.yaml asks for."""
    by_axis = [_transposed_traits(axis) if op == "ConvTranspose" else _sliding_traits(op, axis) for axis in axes]
    traits = {name for axis in by_axis for name, holds in axis.items() if holds}
    if parsed_lengths(op, axes) != output_lengths(op, axes):
        traits.add("other_length")
    if len(axes) == 3 and by_axis[0].get("extended"):
        traits.add("extended_in_depth")
    return sorted(traits)


def may_start_in_padding(attributes: Mapping[str, Any], lengths: Shape, kernel: Sequence[int | None]) -> bool:
    """Whether some size of an axis that is not fixed would put a pool's last window wholly in the padding."""
    if attributes.get("ceil_mode") != 1:
        return False
    axes = window_axes(attributes, [0 if length is None else None for length in lengths], kernel)
    return any(not axis.pads_to_same and axis.pad_after + axis.stride > axis.span for axis in axes)


def _parsed_count(axis: WindowAxis) -> int:
    """TensorRT keeps a last window that starts in the padding, and has none if the kernel exceeds the input."""
    if axis.pads_to_same:
        return -(-axis.length // axis.stride)
    room = axis.length + axis.pad_before + axis.pad_after - axis.span
    return (room + (axis.stride - 1) * axis.ceil_mode) // axis.stride + 1


def _parsed_transposed_length(axis: WindowAxis) -> int:
    """With any auto_pad, the parser drops output_padding and output_shape."""
    if axis.auto_pad == "NOTSET":
        return axis.transposed()[1]
    if axis.pads_to_same:
        return min(axis.whole_transposed_length, axis.length * axis.stride)
    return axis.whole_transposed_length - axis.pad_before - axis.pad_after


def _parsed_cut(axis: WindowAxis) -> int:
    """How much TensorRT cuts from the start of a ConvTranspose's whole result."""
    if axis.pads_to_same:
        surplus = axis.whole_transposed_length - _parsed_transposed_length(axis)
        return (surplus + (axis.auto_pad == "SAME_LOWER")) // 2
    if axis.auto_pad == "NOTSET" and axis.output_length is not None:
        # The parser puts an odd pixel of padding at the end, where ONNX has it at the start.
        return int((axis.whole_transposed_length + axis.output_padding - axis.output_length) / 2)
    return axis.pad_before


def _sliding_traits(op: str, axis: WindowAxis) -> dict[str, bool]:
    before, count = axis.sliding()
    end = (count - 1) * axis.stride + axis.span - before
    total = end + before - axis.length
    # onnxruntime rounds a Conv's negative padding one step later than a pool's.
    is_cropped = before < 0 and (op != "Conv" or total + (axis.auto_pad == "SAME_LOWER") < -2)
    return {
        "cropped": is_cropped,
        "overhanging": not axis.pads_to_same and end > axis.length + axis.pad_after,
    }


def _transposed_traits(axis: WindowAxis) -> dict[str, bool]:
    cut, kept = axis.transposed()
    cut_at_end = axis.whole_transposed_length - cut - kept
    parsed_cut = _parsed_cut(axis)
    return {
        "shifted": parsed_cut != cut and _parsed_transposed_length(axis) == kept,
        "asymmetric": cut != max(cut_at_end, 0),
        "extended": cut_at_end < 0,
        "negative_padding": parsed_cut < 0,
    }
