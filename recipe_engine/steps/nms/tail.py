"""What the forms of suppression share: the job, and arithmetic that every release can build.

Masks are floats that are 0 or 1. Booleans would send the graph to TensorRT's code generator, which old
releases lack, and which on 8.5.3 gave wrong detections in an FP16 engine despite the FP32 constraints.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.metadata import Detection
from recipe_engine.targets.releases import Target

NEVER = -1e30  # the key of a pair that takes no part
FAR = 1e18  # corners beyond it would overflow an area
_SMALL_MASK = 256  # up to here a product fuses with the mask's arithmetic; beyond, MatMul moves less memory


@dataclass(frozen=True)
class Budgets:
    candidates: int
    rounds: int
    survivors: int


@dataclass(frozen=True)
class Job:
    ops: Builder
    target: Target
    rules: Detection
    budgets: Budgets
    keys_are_logits: bool  # else the keys that order the pairs are the scores themselves
    clip_after: list[float] | None  # in the coordinates that suppression sees
    is_ranged: bool

    def scores(self, keys: Tensor) -> Tensor:
        return self.ops.Sigmoid(keys) if self.keys_are_logits else keys

    def key_of(self, score: float) -> float:
        if not self.keys_are_logits:
            return score
        bounded = min(max(score, 1e-35), 1 - 1e-9)
        return float(np.log(bounded / (1 - bounded)))


@dataclass(frozen=True)
class Ranked:
    """Detections: boxes [B, M, 4]; scores, float classes and the mask of real ones [B, M]."""

    boxes: Tensor
    scores: Tensor
    classes: Tensor
    keep: Tensor
    has_gaps: bool  # else the real ones come first, by falling score


def positive(ops: Builder, values: Tensor) -> Tensor:
    return ops.Ceil(ops.Clip(values, 0.0, 1.0))


def across(ops: Builder, values: Tensor) -> tuple[Tensor, Tensor]:
    """[B, M] as a column and as a row, which broadcast to all pairs."""
    batch, length = values.dims
    return ops.reshape(values, batch, length, 1), ops.reshape(values, batch, 1, length)


def beats(ops: Builder, scores: Tensor) -> Tensor:
    """[B, i, j] is 1 where j scores more than i, or as much and comes first."""
    column, row = across(ops, scores)
    place = np.arange(scores.dims[1])
    lead = ops.Sub(ops.Mul(ops.Sub(row, column), -NEVER), place[None, None])
    return ops.Clip(ops.Add(lead, place[None, :, None]), 0.0, 1.0)


def count_kept(ops: Builder, rivals: Tensor, keep: Tensor) -> Tensor:
    """[B, M]: for each row of the mask [B, M, M], how many of its marked columns are kept."""
    column, row = across(ops, keep)
    if keep.dims[1] > _SMALL_MASK:
        return ops.reshape(ops.MatMul(rivals, column), *keep.dims)
    return ops.ReduceSum(ops.Mul(rivals, row), axes=[2], keepdims=0)


def prime_from(least: int) -> int:
    """Pairs dealt to a prime number of groups give each group all classes and anchors alike."""
    return next(n for n in itertools.count(max(least, 2)) if all(n % d for d in range(2, math.isqrt(n) + 1)))


def same_class(ops: Builder, classes: Tensor) -> Tensor:
    return ops.Relu(ops.Sub(1.0, ops.Abs(ops.Sub(*across(ops, classes)))))


def pick(ops: Builder, data: Tensor, indices: Tensor) -> Tensor:
    """For each image, these rows of its data: [B, N, ...] and [B, M] give [B, M, ...]."""
    batch, length, *rest = data.dims
    if batch > 1:
        indices = ops.Add(indices, np.arange(batch)[:, None] * length)
    return ops.Gather(ops.reshape(data, batch * length, *rest), indices, axis=0)


def top(ops: Builder, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    values, indices = ops.call("TopK", [keys, [count]], {"axis": len(keys.dims) - 1}, 2)
    return values, indices


def clip_boxes(ops: Builder, boxes: Tensor, window: list[float]) -> Tensor:
    low, high = window[:2] * 2, window[2:] * 2
    if len(set(low)) == len(set(high)) == 1:
        return ops.Clip(boxes, low[0], high[0])
    return ops.Max(ops.Min(boxes, np.reshape(high, (1, 1, 4))), np.reshape(low, (1, 1, 4)))


def sides(ops: Builder, boxes: Tensor) -> list[Tensor]:
    batch, length, _ = boxes.dims
    return [ops.reshape(ops.part(boxes, 2, index, index + 1), batch, length) for index in range(4)]


def from_plugin(ops: Builder, count: Tensor, boxes: Tensor, scores: Tensor, classes: Tensor) -> Ranked:
    batch, length = scores.dims
    total = ops.Cast(ops.reshape(count, batch, 1), to=np.float32)
    keep = ops.Clip(ops.Sub(total, np.arange(length)[None]), 0.0, 1.0)
    numbers = classes if classes.dtype == np.float32 else ops.Cast(classes, to=np.float32)
    return Ranked(boxes, scores, numbers, keep, has_gaps=False)
