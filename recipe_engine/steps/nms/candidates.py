"""Choosing the box and class pairs that take part, on their keys, before any activation."""

from __future__ import annotations

import numpy as np

from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.steps.nms.tail import NEVER, Job, pick, positive, prime_from, top

HAND = 16


def only_from(ops: Builder, keys: Tensor, least: Tensor) -> Tensor:
    """The keys, with those below `least` taken out."""
    return ops.Add(keys, ops.Mul(positive(ops, ops.Sub(least, keys)), NEVER))


def best_pairs(ops: Builder, boxes: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The boxes, keys and float classes of the best pairs, which lie among as many best boxes."""
    batch, length, classes = keys.dims
    if length > count and classes > 1:
        _, chosen = top(ops, ops.ReduceMax(keys, axes=[2], keepdims=0), count)
        boxes, keys, length = pick(ops, boxes, chosen), pick(ops, keys, chosen), count
    best, pairs = top(ops, ops.reshape(keys, batch, length * classes), min(count, length * classes))
    return _located(ops, boxes, best, pairs, classes)


def dealt_pairs(ops: Builder, boxes: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """As `best_pairs`, but in no order: all pairs are dealt to hands, and each hand's best few are taken.

    A short TopK on many rows is far quicker than a long one. The price is that one hand may hold more than its share.
    """
    batch, length, classes = keys.dims
    hands, total = hands_for(count), length * classes
    if total <= 2 * hands * HAND:
        return best_pairs(ops, boxes, keys, count)
    depth = -(-total // hands)
    flat = ops.reshape(keys, batch, total)
    if depth * hands > total:
        flat = ops.Concat(flat, np.full((batch, depth * hands - total), 2 * NEVER), axis=1)
    best, places = top(ops, ops.Transpose(ops.reshape(flat, batch, depth, hands), perm=[0, 2, 1]), HAND)
    pairs = ops.reshape(ops.Add(ops.Mul(places, hands), np.arange(hands)[None, :, None]), batch, hands * HAND)
    return _located(ops, boxes, ops.reshape(best, batch, hands * HAND), pairs, classes)


def hands_for(count: int) -> int:
    return prime_from(-(-count // HAND))


def _located(ops: Builder, boxes: Tensor, best: Tensor, pairs: Tensor, classes: int) -> tuple[Tensor, Tensor, Tensor]:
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
    bounds, chosen = top(ops, best, width)
    last = np.array(sizes)[None, :, None] - 1
    chosen = ops.reshape(ops.Add(_at_most(ops, chosen, last), starts[None]), batch, levels * width)
    rows = ops.Min(pick(ops, keys, chosen), ops.reshape(bounds, batch, levels * width, 1))  # silences the padding
    rows = ops.reshape(rows, batch, levels, width * classes)
    if classes > 1:
        rows = only_from(ops, rows, ops.part(top(ops, rows, most)[0], 2, most - 1, most))
    return pick(ops, boxes, chosen), ops.reshape(rows, batch, levels * width, classes)


def _at_most(ops: Builder, indices: Tensor, last: np.ndarray[tuple[int, ...], np.dtype[np.int64]]) -> Tensor:
    """Indices past `last` wrap around. Opset 11 has no integer Min."""
    return ops.Sub(indices, ops.Mul(ops.Div(indices, last + 1), last + 1))
