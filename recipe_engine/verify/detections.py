"""One image's detections: read from a converted model's outputs, or worked out on the host."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from recipe_engine.metadata import DETECTOR_OUTPUTS, Detection
from recipe_engine.standalone.nms import Array, ranked_pairs, survivors

_FIRST_TRY = 4096  # candidates; nearly every scene is decided by far fewer than it has


@dataclass(frozen=True)
class Detections:
    boxes: Array
    scores: Array
    classes: Array

    def __len__(self) -> int:
        return len(self.scores)

    def only(self, chosen: Array) -> Detections:
        return Detections(self.boxes[chosen], self.scores[chosen], self.classes[chosen])


def read_detections(outputs: Mapping[str, Array], detection: Detection) -> list[Detections]:
    """One for each image, in the model's own box order and units."""
    if detection.nms == "none":
        return [suppress(*image, detection) for image in zip(outputs["boxes"], outputs["scores"], strict=True)]
    counts, *lists = (outputs[name] for name in DETECTOR_OUTPUTS)
    return [Detections(*(rows[image, :count] for rows in lists)) for image, count in enumerate(counts.ravel())]


def suppress(boxes: Array, scores: Array, rules: Detection) -> Detections:
    """What the rules make of one image's boxes [N, 4] and scores [N, C], with no budget."""
    allowed = candidates(scores, rules)
    final = boxes if rules.clip_after is None else np.clip(boxes, rules.clip_after[:2] * 2, rules.clip_after[2:] * 2)
    is_real = (final[:, 2:] - final[:, :2]).prod(1) > 0 if rules.drop_empty else np.ones(len(boxes), bool)
    most = _FIRST_TRY
    while True:
        rows, columns = ranked_pairs(scores, allowed, most)
        kept: list[int] = []
        for index in _within_class_caps(boxes[rows], columns, rules):
            kept += [index] * int(is_real[rows[index]])
            if len(kept) == rules.max_detections:
                break
        if len(kept) == rules.max_detections or len(rows) < most:
            rows, columns = rows[kept], columns[kept]
            return Detections(final[rows].astype(np.float32), scores[rows, columns], columns + rules.first_class)
        most *= 8


def candidates(scores: Array, rules: Detection) -> Array:
    """Which pairs take part: those above the threshold and within their level's cap."""
    allowed: Array = scores > np.float32(rules.score_threshold)
    if rules.level_top_k and rules.level_sizes:
        starts = np.cumsum(rules.level_sizes)[:-1]
        for level, chosen in zip(np.split(scores, starts), np.split(allowed, starts), strict=True):
            best = ranked_pairs(level, chosen, rules.level_top_k)
            chosen[:] = False
            chosen[best] = True
    return allowed


def groups_of(columns: Array, rules: Detection) -> Array:
    return np.zeros_like(columns) if rules.class_agnostic else columns


def _within_class_caps(boxes: Array, columns: Array, rules: Detection) -> Iterator[int]:
    counts: Counter[int] = Counter()
    groups, group_count = groups_of(columns, rules), 1 if rules.class_agnostic else rules.num_classes
    for index in survivors(boxes, groups, rules.iou_threshold):
        counts[groups[index]] += 1
        if counts[groups[index]] <= (rules.max_per_class or len(columns)):
            yield index
        elif len(counts) == group_count and min(counts.values()) >= (rules.max_per_class or 0):
            return
