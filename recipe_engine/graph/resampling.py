"""A resize along one axis as weighted Gathers, which every release has, whatever the filter."""

from __future__ import annotations

from functools import reduce

import numpy as np

from recipe_engine.graph.chain import Chain
from recipe_engine.graph.ir import Array

_NEGLIGIBLE = 1e-6


def resample(chain: Chain, tensor: str, axis: int, weights: Array) -> str:
    """`tensor` has four axes. `weights` is [new length, old length], with a few neighbours in each row, or none."""
    if weights.shape[0] == weights.shape[1] and np.allclose(weights, np.eye(len(weights)), atol=_NEGLIGIBLE):
        return tensor
    is_used = np.abs(weights) > _NEGLIGIBLE
    first, last = is_used.argmax(1), weights.shape[1] - 1
    taps = int((last - is_used[:, ::-1].argmax(1) - first)[is_used.any(1)].max()) + 1
    shape, rows, terms = [-1 if each == axis else 1 for each in range(4)], np.arange(len(weights)), []
    for tap in range(taps):
        places = np.minimum(first + tap, last)
        factors = np.where(first + tap <= last, weights[rows, places], 0).astype(np.float32)
        term = chain.add("Gather", tensor, places.astype(np.int32), axis=axis)
        terms.append(term if np.all(factors == 1) else chain.add("Mul", term, factors.reshape(shape)))
    return reduce(lambda total, term: chain.add("Add", total, term), terms)
