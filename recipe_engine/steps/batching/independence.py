"""Whether a free first axis is a batch. It may as well hold tokens, frames or a gallery, whose rows see one another."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

import numpy as np
import onnx

from recipe_engine.graph.ir import Array
from recipe_engine.runtime.cpu import CannotRun, CpuModel
from recipe_engine.standalone.tolerances import FP16, FP32, measure

_FEWEST_ROWS = 3
_CHEAP_RUN = 2**19  # input elements, up to which all the rows that the user asked for are tried


def is_a_batch(model: onnx.ModelProto, rows: Mapping[str, Array], batched: Collection[str], most: int) -> bool:
    """Shown by running: several rows together must give what each gives alone.

    `rows` has each input for one row; only its shape and type are used. A graph that runs on one row and on no more
    has a batch of 1 written into it, and a batch is then the only thing that more rows can mean.
    """
    is_cheap = most * sum(math.prod(rows[name].shape) for name in batched) <= _CHEAP_RUN
    count = most if is_cheap else min(most, _FEWEST_ROWS)
    random = np.random.default_rng(0)
    whole = {name: _noise(random, row, count if name in batched else None) for name, row in rows.items()}
    try:
        cpu = CpuModel(model)
        alone = [
            cpu.run({name: values[row : row + 1] if name in batched else values for name, values in whole.items()})
            for row in range(count)
        ]
    except CannotRun:
        return False
    try:
        together = cpu.run(whole)
    except CannotRun:
        return is_cheap or count == most
    return all(_is_stack_of(values, [outputs[name] for outputs in alone]) for name, values in together.items())


def _noise(random: np.random.Generator, like: Array, rows: int | None) -> Array:
    """Each row has a level of its own, so that a statistic over all rows differs from any one row's."""
    shape = like.shape if rows is None else (rows, *like.shape[1:])
    levels = random.uniform(0.3, 1, (shape[0],) + (1,) * (len(shape) - 1)) if shape else 1
    largest = {"f": 1, "b": 4, "u": 256}.get(like.dtype.kind, 7)
    values = random.random(shape) * levels * largest
    return np.asarray(values if like.dtype.kind == "f" else np.floor(values)).astype(like.dtype)


def _is_stack_of(whole: Array, parts: list[Array]) -> bool:
    if not isinstance(whole, np.ndarray) or whole.dtype.kind not in "biuf" or not whole.ndim:
        return False
    if any(part.shape != (1, *whole.shape[1:]) for part in parts) or len(whole) != len(parts):
        return False
    return not measure(np.concatenate(parts), whole, FP16 if whole.dtype == np.float16 else FP32, len(parts)).fault
