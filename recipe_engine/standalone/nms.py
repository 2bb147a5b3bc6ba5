"""Plain greedy non-maximum suppression: the meaning that every form is held to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def overlaps(first: Array, second: Array) -> Array:
    """The IoU of each box in `first` with each in `second`, whichever way round their corners are."""
    (low_a, high_a), (low_b, high_b) = (
        (np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])) for boxes in (first, second)
    )
    with np.errstate(all="ignore"):
        sides = np.minimum(high_a[:, None], high_b) - np.maximum(low_a[:, None], low_b)
        shared = np.maximum(sides, 0).prod(2)
        union = (high_a - low_a).prod(1)[:, None] + (high_b - low_b).prod(1) - shared
        return np.nan_to_num(np.where(shared > 0, shared / union, 0), copy=False)


def survivors(boxes: Array, groups: Array, threshold: float, *, or_equal: bool = False) -> Iterator[int]:
    """Of boxes in falling order of score, those that no earlier survivor of their group overlaps."""
    kept: dict[int, list[int]] = {}
    limit = boxes.dtype.type(threshold)
    for index, group in enumerate(groups.tolist()):
        rivals = kept.setdefault(group, [])
        worst = overlaps(boxes[index : index + 1], boxes[rivals]).max() if rivals else -1
        if worst < limit or (worst == limit and not or_equal):
            rivals.append(index)
            yield index


def ranked_pairs(scores: Array, allowed: Array, most: int | None = None) -> tuple[Array, Array]:
    """The rows and columns of the allowed scores, best first."""
    flat, pairs = scores.ravel(), np.flatnonzero(allowed)
    if most is not None and len(pairs) > most:
        pairs = pairs[flat[pairs] >= np.partition(flat[pairs], -most)[-most]]
    rows, columns = np.divmod(pairs[np.argsort(-flat[pairs], kind="stable")][:most], scores.shape[1])
    return rows, columns


def sigmoid(logits: Array) -> Array:
    with np.errstate(over="ignore"):
        scores: Array = 1 / (1 + np.exp(-logits))
    return scores
