"""What a bundle's scripts do with a classifier's output. `model` is the bundle's model.json."""

from typing import Any

import numpy as np

from .preprocessing import ImageTransform
from .tensors import judge as judge  # the output is compared as a tensor


def probabilities(values: Any, activation: str) -> Any:
    """Along the last axis."""
    values = np.asarray(values, np.float64)
    with np.errstate(invalid="ignore"):
        if activation == "sigmoid":
            return np.exp(-np.logaddexp(0, -values))
        if activation == "softmax":
            powers = np.exp(values - values.max(-1, keepdims=True))
            return powers / powers.sum(-1, keepdims=True)
    return values


def best_classes(row: Any, activation: str, count: int) -> "list[tuple[int, float]]":
    """Class numbers with their scores, best first. There are none for a row that has overflowed."""
    scores = probabilities(row, activation)
    if not np.isfinite(scores).all():
        return []
    order = np.argsort(-np.asarray(row, np.float64), kind="mergesort")[:count]
    return [(int(number), float(scores[number])) for number in order]


def describe(outputs: "dict[str, Any]", transform: ImageTransform, model: "dict[str, Any]", min_score: float) -> Any:
    rules = model["classification"]
    row = outputs[rules["output"]].reshape(-1, rules["num_classes"])[0]
    best = best_classes(row, rules["activation"], rules["top_k"])
    return {"classes": [{"score": score, "class_id": n, "label": model["labels"].get(str(n))} for n, score in best]}
