"""Whether one of a form's budgets, and not a fault, explains a difference from plain greedy suppression."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from recipe_engine.metadata import Detection
from recipe_engine.runtime.cpu_plugins import EFFICIENT_CANDIDATES
from recipe_engine.standalone.nms import Array, overlaps, ranked_pairs, survivors
from recipe_engine.steps.nms.efficient import LOWEST_THRESHOLD
from recipe_engine.verify.detections import candidates, groups_of


def exhausted_budget(
    boxes: Array | None, scores: Array, rules: Detection, budgets: Mapping[str, Any], stray_score: float
) -> str | None:
    """The budget that had run out by the best score at which the results differ, and what to do about it."""
    ends = _ends(boxes, scores, rules, budgets)
    return next((advice for score, advice in ends if stray_score <= score * (1 + 1e-5) + 1e-6), None)


def _ends(
    boxes: Array | None, scores: Array, rules: Detection, budgets: Mapping[str, Any]
) -> Iterator[tuple[float, str]]:
    allowed = candidates(scores, rules)
    rows, columns = ranked_pairs(scores, allowed, 4 * EFFICIENT_CANDIDATES)
    ranked, most = scores[rows, columns], budgets["candidates"]
    more_candidates = f"the budget of {most} candidates ran out; --set candidates=N raises it"
    is_sampled = rules.nms == "efficient" and rules.score_threshold < LOWEST_THRESHOLD
    if (rules.nms == "portable" or is_sampled) and len(ranked) > most:
        yield float(ranked[most]), more_candidates
    if rules.nms == "efficient" and len(ranked) > EFFICIENT_CANDIDATES:
        advice = f"EfficientNMS_TRT takes only {EFFICIENT_CANDIDATES} candidates; a higher score_threshold leaves fewer"
        yield float(ranked[EFFICIENT_CANDIDATES]), advice
    each = max(most, budgets["survivors"])
    if rules.nms == "batched" and len(scores) > each:
        yield float(np.partition(np.where(allowed, scores, 0), -each - 1, axis=0)[-each - 1].max()), more_candidates
    if boxes is None:
        return
    groups = groups_of(columns, rules)
    if rules.nms == "portable":
        advice = f"the budget of {budgets['rounds']} rounds ran out; --set rounds=N raises it"
        for index in _unsettled(boxes[rows[:most]], groups[:most], rules.iou_threshold, budgets["rounds"])[:1]:
            yield float(ranked[index]), advice
    elif rules.nms != "none":
        advice = f"the budget of {budgets['survivors']} survivors ran out; --set survivors=N raises it"
        kept = survivors(boxes[rows], groups, rules.iou_threshold)
        for index in itertools.islice(kept, budgets["survivors"], budgets["survivors"] + 1):
            yield float(ranked[index]), advice


def _unsettled(boxes: Array, groups: Array, threshold: float, rounds: int) -> Array:
    """The candidates on which that many rounds differ from greedy suppression."""
    beaten_by = np.tril((overlaps(boxes, boxes) > threshold) & (groups[:, None] == groups), -1)
    keep = np.ones(len(boxes), bool)
    for _ in range(rounds):
        keep = ~(beaten_by & keep).any(1)
    return np.flatnonzero(keep != np.isin(np.arange(len(boxes)), list(survivors(boxes, groups, threshold))))
