"""A resize along one axis as weighted Gathers, which every release has, whatever the filter."""

from __future__ import annotations

from functools import reduce

import numpy as np

from recipe_engine.graph.chain import Chain
from recipe_engine.graph.ir import Array

_NEGLIGIBLE = 1e-6


def _is_used(weights: Array) -> Array:
    return np.abs(weights) > _NEGLIGIBLE


def reads(weights: Array) -> Array:
    """Marks the old places that `resample` reads. It reads no other, not even to multiply it by zero."""
    return np.asarray(_is_used(weights).any(0))


def resample(chain: Chain, tensor: str, axis: int, weights: Array) -> str:
    """`tensor` has four axes. `weights` is [new length, old length], with a few neighbours in each row.

    Where a row has none, the result is the nearest other row's.
    """
    if weights.shape[0] == weights.shape[1] and np.allclose(weights, np.eye(len(weights)), atol=_NEGLIGIBLE):
        return tensor
    rows, filled = np.arange(len(weights)), np.flatnonzero(weights.any(1))
    weights = weights[rows.clip(filled[0], filled[-1])]
    is_used = _is_used(weights)
    shape, terms = [-1 if each == axis else 1 for each in range(4)], []
    for tap in np.argsort(~is_used, axis=1, kind="stable").T[: is_used.sum(1).max()]:
        places = np.where(is_used[rows, tap], tap, is_used.argmax(1))
        factors = (weights[rows, tap] * is_used[rows, tap]).astype(np.float32)
        term = chain.add("Gather", tensor, places.astype(np.int32), axis=axis)
        terms.append(term if np.all(factors == 1) else chain.add("Mul", term, factors.reshape(shape)))
    return reduce(lambda total, term: chain.add("Add", total, term), terms)
