"""Choosing the box and class pairs that take part, on their keys, before any activation."""

from __future__ import annotations

import math

import numpy as np

from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.steps.nms.tail import NEVER, Job, pick, positive, top

_SHORT_ROW = 4096
_LARGEST_GROUP = 12


def only_from(ops: Builder, keys: Tensor, least: Tensor) -> Tensor:
    """The keys, with those below `least` taken out."""
    return ops.Add(keys, ops.Mul(positive(ops, ops.Sub(least, keys)), NEVER))


def best_of(ops: Builder, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """TopK of each row of [B, L]. TensorRT's takes time in proportion to L, so a long row is searched in stages.

    The best keys lie in the groups with the best maxima, and there are at most as many such groups.
    """
    batch, length = keys.dims
    if length <= max(_SHORT_ROW, _LARGEST_GROUP * count):
        return top(ops, keys, count)
    size = _group_size(length, count)
    whole = length - length % size
    groups = ops.reshape(ops.part(keys, 1, 0, whole), batch, whole // size, size)
    _, chosen = best_of(ops, ops.ReduceMax(groups, axes=[2], keepdims=0), count)
    members = ops.reshape(pick(ops, groups, chosen), batch, count * size)
    places = ops.Add(ops.Mul(ops.reshape(chosen, batch, count, 1), size), np.arange(size)[None, None])
    places = ops.reshape(places, batch, count * size)
    if whole < length:
        members = ops.Concat(members, ops.part(keys, 1, whole, length), axis=1)
        places = ops.Concat(places, np.tile(np.arange(whole, length), (batch, 1)), axis=1)
    best, among_members = top(ops, members, count)
    return best, pick(ops, places, among_members)


def _group_size(length: int, count: int) -> int:
    """The size that makes all stages alike, or a near one that leaves no remainder."""
    stages = math.ceil(math.log(length / count, _LARGEST_GROUP))
    even = math.ceil((length / count) ** (1 / stages))
    return next((size for size in range(even, _LARGEST_GROUP + 1) if length % size == 0), even)


def best_pairs(ops: Builder, boxes: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The boxes, keys and float classes of the best pairs, which lie among as many best boxes."""
    batch, length, classes = keys.dims
    if length > count and classes > 1:
        _, chosen = best_of(ops, ops.ReduceMax(keys, axes=[2], keepdims=0), count)
        boxes, keys, length = pick(ops, boxes, chosen), pick(ops, keys, chosen), count
    best, pairs = best_of(ops, ops.reshape(keys, batch, length * classes), min(count, length * classes))
    rows = ops.Div(pairs, classes) if classes > 1 else pairs
    return pick(ops, boxes, rows), best, ops.Cast(ops.Sub(pairs, ops.Mul(rows, classes)), to=np.float32)


def cap_levels(job: Job, boxes: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Fewer boxes, with only each level's best pairs left in. The levels share their TopKs, which are slow."""
    ops, sizes, most = job.ops, job.rules.level_sizes, job.rules.level_top_k
    batch, _, classes = keys.dims
    if not sizes or not most or max(sizes) * classes <= most:
        return boxes, keys
    levels, longest = len(sizes), max(sizes)
    places, starts = np.arange(longest), np.cumsum([0, *sizes[:-1]])[:, None]
    is_padding = places >= np.array(sizes)[:, None]
    width = min(most, longest)

    best = ops.Gather(
        ops.ReduceMax(keys, axes=[2], keepdims=0),
        np.where(is_padding, 0, starts + places).ravel().astype(np.int32),
        axis=1,
    )
    best = ops.Add(ops.reshape(best, batch, levels, longest), (is_padding * NEVER)[None])
    bounds, chosen = _best_of_each(ops, best, width)
    last = np.array(sizes)[None, :, None] - 1
    chosen = ops.reshape(ops.Add(_at_most(ops, chosen, last), starts[None]), batch, levels * width)
    rows = ops.Min(pick(ops, keys, chosen), ops.reshape(bounds, batch, levels * width, 1))  # silences the padding
    rows = ops.reshape(rows, batch, levels, width * classes)
    if classes > 1:
        rows = only_from(ops, rows, ops.part(_best_of_each(ops, rows, most)[0], 2, most - 1, most))
    return pick(ops, boxes, chosen), ops.reshape(rows, batch, levels * width, classes)


def _best_of_each(ops: Builder, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    batch, levels, length = keys.dims
    best, places = best_of(ops, ops.reshape(keys, batch * levels, length), count)
    return ops.reshape(best, batch, levels, count), ops.reshape(places, batch, levels, count)


def _at_most(ops: Builder, indices: Tensor, last: np.ndarray[tuple[int, ...], np.dtype[np.int64]]) -> Tensor:
    """Indices past `last` wrap around. Opset 11 has no integer Min."""
    return ops.Sub(indices, ops.Mul(ops.Div(indices, last + 1), last + 1))
