"""The several ways in which a Resize says its size."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from recipe_engine.graph.ir import Array, Shape, Tensor
from recipe_engine.graph.operands import Operands, SpellingError


def scales_for(shape: Shape, sizes: Sequence[int] | Array) -> Array:
    """Scales that give `sizes` whether they are multiplied in float32, as runtimes do, or in float64, as onnx does."""
    scales = []
    for before, after in zip(shape, sizes, strict=True):
        if not isinstance(before, int):
            raise SpellingError("its input has no fixed size to take scales from")
        scale = np.float32(after / before)
        while before * float(scale) < after:
            scale = np.nextafter(scale, np.float32(np.inf))
        scales.append(scale)
    return np.array(scales, np.float32)


def picks_alike(shape: Shape, sizes: Sequence[int] | Array, scales: Array) -> bool:
    """Whether `nearest`, rounding down, reads the same pixels by these scales as by these sizes."""
    for before, after, scale in zip(shape, sizes, scales, strict=True):
        assert isinstance(before, int)
        places = np.arange(after, dtype=np.float32)
        if not np.array_equal(np.floor(places / scale), np.floor(places / np.float32(after / before))):
            return False
    return True


def full_rank_operands(operands: Operands) -> Operands:
    """The same Resize without opset 18's `axes`."""
    if operands.get("axes") is None:
        return operands
    source: Tensor = operands["X"]
    key = "scales" if operands.get("sizes") is None else "sizes"
    given = operands[key]
    is_known = source.is_static or (key == "scales" and source.shape is not None)
    if not is_known or (isinstance(given, Tensor) and not given.is_constant):
        raise SpellingError("`axes` can only be spelt out for a fixed size")
    if operands.get("coordinate_transformation_mode") == "tf_crop_and_resize":
        raise SpellingError("`axes` cannot be spelt out for a crop")
    full = np.ones(len(source.shape or ()), np.float32) if key == "scales" else np.array(source.dims, np.int64)
    full[list(operands["axes"])] = given.value if isinstance(given, Tensor) else given
    return {**operands, key: full, "axes": None}
