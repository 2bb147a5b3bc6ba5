"""Judging one image's detections.

Where the user has changed no rule, the result must equal the source. Otherwise plain greedy suppression
stands between them: it must equal the source under the source's rules, and the result under the user's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recipe_engine.images.loading import picture_size
from recipe_engine.metadata import Detection, ModelInfo
from recipe_engine.standalone.nms import Array, sigmoid
from recipe_engine.verify.budgets import exhausted_budget
from recipe_engine.verify.detections import Detections, suppress
from recipe_engine.verify.report import Verification
from recipe_engine.verify.source_outputs import read_source
from recipe_engine.verify.twins import EXACT, FP16, FP16_CONFIDENT, FP16_SHARE, Pairing, find_twins, pair_up

NOTICEABLE_SCORE = 0.1  # on a user's picture, a budget may cost only detections that score less


class Judge:
    def __init__(self, info: ModelInfo, report: Verification) -> None:
        assert info.detection
        self.info, self.rules, self.report = info, info.detection, report
        self.cut = info.source["cut"]
        self.own_rules = Detection(**self.cut["source_rules"])
        self.score_shape = sum(self.own_rules.level_sizes or ()), self.own_rules.num_classes + self.cut["background"]
        self.size, self.own_size = self._extent(self.rules), self._extent(self.own_rules)
        unchanged = {name: getattr(self.own_rules, name) for name in ("nms", "box_order", "box_units", "clip_after")}
        self.has_own_rules = replace(self.rules, **unchanged) == self.own_rules
        self.confident = self.confident_strays = 0

    def _extent(self, rules: Detection) -> Array:
        feed = next((feed for feed in self.info.inputs if feed.layout), None)
        if rules.box_units == "normalized":
            return np.ones(4)
        height, width = picture_size(feed) if feed else (640, 640)
        return np.array([height, width] * 2 if rules.box_order == "yxyx" else [width, height] * 2, float)

    def _corners(self, boxes: Array, kind: str) -> Array:
        scaled: Array = boxes * np.array(self.cut[kind]["scale"], np.float32)
        return scaled[:, [1, 0, 3, 2]] if self.cut[kind]["swapped"] else scaled

    def scores_of(self, keys: Array) -> Array:
        return sigmoid(keys) if self.cut["activation"] == "sigmoid" else keys

    def against_source(
        self,
        name: str,
        source: Sequence[Array],
        found: Detections,
        boxes: Array | None,
        keys: Array | None,
        *,
        is_users: bool = False,
        is_fp16: bool = False,
    ) -> int:
        """How many twins there are. `boxes` and `keys` are what the result's suppression was given, if known."""
        scores = None if keys is None else self.scores_of(keys)
        final = None if boxes is None else self._corners(boxes, "corners")
        if self.cut["source_suppresses"] and self.has_own_rules:
            own_scale = np.array(self.cut["source_corners"]["scale"], np.float32)
            as_source = self._corners(np.ones((1, 4), np.float32), "corners")[0]
            order = [1, 0, 3, 2] if self.cut["corners"]["swapped"] else [0, 1, 2, 3]
            like = replace(found, boxes=(found.boxes / as_source)[:, order] * own_scale)
            expected = read_source(source, self.own_rules, like, self.own_size)
            expected = replace(expected, boxes=self._corners(expected.boxes / own_scale, "corners"))
            return self.compare(name, expected, found, final, scores, is_users=is_users, is_fp16=is_fp16)
        assert boxes is not None and final is not None and scores is not None
        if self.cut["source_suppresses"]:
            plain = suppress(self._corners(boxes, "source_corners"), scores, self.own_rules)
            expected = read_source(source, self.own_rules, plain, self.own_size)
            pairing = pair_up(expected, plain, self.own_rules, self.own_size, FP16 if is_fp16 else EXACT)
            if is_fp16:
                self._count_confident(expected, plain, pairing, self.own_size)
            elif not pairing.agrees:
                self.report.failures.append(f"{name}, under the source's own rules: {pairing}")
        return self.compare(name, suppress(final, scores, self.rules), found, final, scores, is_users=is_users)

    def compare(
        self,
        name: str,
        expected: Detections,
        found: Detections,
        boxes: Array | None = None,
        scores: Array | None = None,
        *,
        is_users: bool = False,
        is_fp16: bool = False,
    ) -> int:
        pairing = pair_up(expected, found, self.rules, self.size, FP16 if is_fp16 else EXACT)
        if np.any(np.diff(found.scores) > 1e-6):
            self.report.failures.append(f"{name}: the scores do not fall")
        if pairing.agrees and not is_fp16:
            return pairing.twins
        stray = pairing.best_stray_score
        budget = None
        if scores is not None and not pairing.agrees:
            budget = exhausted_budget(boxes, scores, self.rules, self.cut["budgets"], stray)
        if budget and not (is_users and stray >= NOTICEABLE_SCORE):
            self.report.notes.append(f"{name} differs from a score of {stray:.3f} down: {budget}")
        elif is_fp16 and not budget:
            self._count_confident(expected, found, pairing, self.size)
        else:
            self.report.failures.append(f"{name}: {pairing}" + (f"; {budget}" if budget else ""))
        return pairing.twins

    def _count_confident(self, expected: Detections, found: Detections, pairing: Pairing, size: Array) -> None:
        twinned = find_twins(expected, found, size, FP16)[0]
        strays = sum(int((side.scores >= FP16_CONFIDENT).sum()) for side in (pairing.missing, pairing.extra))
        self.confident += 2 * int((expected.scores[twinned] >= FP16_CONFIDENT).sum()) + strays
        self.confident_strays += strays

    def close(self) -> None:
        """FP16 is judged over all the samples together."""
        if self.confident_strays > (1 - FP16_SHARE) * self.confident:
            share = 1 - self.confident_strays / self.confident
            self.report.failures.append(
                f"only {share:.1%} of the detections scored {FP16_CONFIDENT} or more have a twin, "
                f"and FP16 must keep {FP16_SHARE:.0%}"
            )
