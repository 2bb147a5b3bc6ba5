"""Non-maximum suppression on the host, for a model converted with nms=none."""

from typing import Any

import numpy as np


def suppress(boxes: Any, scores: Any, rules: "dict[str, Any]") -> "tuple[Any, Any, Any]":
    """From one image's boxes [N, 4] and scores [N, C] to the kept boxes, scores and classes, best first."""
    rows, columns = np.divmod(_candidates(scores, rules), scores.shape[1])
    corners = np.sort(boxes[rows].reshape(-1, 2, 2), axis=1)
    low, high = corners[:, 0], corners[:, 1]
    areas = (high - low).prod(1)
    window = rules["clip_after"]
    shown = boxes[rows].clip(window[:2] * 2, window[2:] * 2) if window else boxes[rows]
    empty = (shown[:, 2:] - shown[:, :2]).prod(1) <= 0
    groups = np.zeros_like(columns) if rules["class_agnostic"] else columns
    alive, taken = np.ones(len(rows), bool), np.zeros(scores.shape[1], int)
    kept: list[int] = []
    while alive.any() and len(kept) < rules["max_detections"]:
        best = int(alive.argmax())
        rivals = np.flatnonzero(alive & (groups == groups[best]))
        overlap = (np.minimum(high[rivals], high[best]) - np.maximum(low[rivals], low[best])).clip(0).prod(1)
        alive[rivals[overlap > rules["iou_threshold"] * (areas[rivals] + areas[best] - overlap)]] = False
        alive[best] = False
        taken[groups[best]] += 1
        if taken[groups[best]] == rules["max_per_class"]:
            alive[rivals] = False
        if not (rules["drop_empty"] and empty[best]):
            kept.append(best)
    return shown[kept], scores[rows[kept], columns[kept]], columns[kept] + rules["first_class"]


def _candidates(scores: Any, rules: "dict[str, Any]") -> Any:
    """Flat indices of the scores that take part, best first."""
    flat = scores.ravel()
    order = np.flatnonzero(flat > rules["score_threshold"])
    order = order[np.argsort(-flat[order], kind="mergesort")]
    if not (rules["level_top_k"] and rules["level_sizes"]):
        return order
    levels = np.searchsorted(np.cumsum(rules["level_sizes"]), order // scores.shape[1], side="right")
    chosen = np.zeros(len(order), bool)
    for level in np.unique(levels):
        chosen[np.flatnonzero(levels == level)[: rules["level_top_k"]]] = True
    return order[chosen]
