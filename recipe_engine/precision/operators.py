"""What each ONNX operator does to the range and the precision of its values."""

from __future__ import annotations

# Their outputs hold only values of their inputs, so they add no rounding of their own.
ONLY_MOVE_VALUES = frozenset({
    "Abs", "Clip", "Concat", "DepthToSpace", "Expand", "Flatten", "Gather", "GatherElements", "GatherND",
    "GlobalMaxPool", "Identity", "Max", "MaxPool", "Min", "Neg", "Pad", "ReduceMax", "ReduceMin", "Relu", "Reshape",
    "Slice", "SpaceToDepth", "Split", "Squeeze", "Tile", "TopK", "Transpose", "Trilu", "Unsqueeze", "Where",
})  # fmt: skip

# How many leading inputs are data. TensorRT's parser reads the others as settings, and they are never rounded.
_DATA_INPUTS = {
    "BatchNormalization": 1,
    "DequantizeLinear": 0,
    "NonMaxSuppression": 2,
    "QuantizeLinear": 0,
    "Range": 0,
    "Resize": 1,
    "Shape": 0,
    "Upsample": 1,
}


def data_inputs(op: str, count: int) -> range:
    """The indices of the inputs that a layer in FP16 reads as FP16."""
    return range(min(count, _DATA_INPUTS.get(op, count)))
