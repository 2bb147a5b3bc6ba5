"""The comparisons and the suppression that a bundle carries."""

from dataclasses import asdict

import numpy as np
import pytest

from recipe_engine.deploy.board.selfcheck import compare_detections, compare_tensors
from recipe_engine.deploy.board.suppress import suppress
from recipe_engine.metadata import Detection
from recipe_engine.verify.detections import read_detections

from .support import BOXES

SCORES, CLASSES = np.float32([0.9, 0.7, 0.5]), np.int32([1, 2, 3])
RULES = {"score_threshold": 0.1, "max_detections": 10}


@pytest.mark.parametrize(
    ("actual", "in_fp32", "in_fp16"),
    [
        ((BOXES[::-1], SCORES[::-1], CLASSES[::-1]), True, True),
        ((BOXES + 0.003, SCORES - 0.01, CLASSES), False, True),
        ((BOXES + 0.05, SCORES, CLASSES), False, False),
        ((BOXES, SCORES - 0.05, CLASSES), False, False),
        ((BOXES, SCORES, CLASSES[::-1]), False, False),
        ((BOXES, SCORES * [1, 1, np.nan], CLASSES), False, False),
        ((BOXES[:2], SCORES[:2], CLASSES[:2]), False, False),
        ((BOXES[:0], SCORES[:0], CLASSES[:0]), False, False),
        ((BOXES[[0, 1, 2, 0]], np.append(SCORES, 0.6), np.append(CLASSES, 2)), False, False),
        ((BOXES[[0, 1, 2, 0]], np.append(SCORES, 0.1002), np.append(CLASSES, 2)), True, True),
    ],
)
def test_which_detections_pass_the_self_check(actual, in_fp32, in_fp16):
    verdicts = [compare_detections((BOXES, SCORES, CLASSES), actual, RULES, exact)[0] for exact in (True, False)]
    assert verdicts == [in_fp32, in_fp16]


@pytest.mark.parametrize(
    ("factor", "in_fp32", "in_fp16"),
    [
        (1.00001, True, True),
        (1.001, False, True),
        (2, False, False),
        ([1, 1, 0.9], False, False),
        (np.nan, False, False),
    ],
)
def test_which_tensors_pass_the_self_check(factor, in_fp32, in_fp16):
    assert [compare_tensors("y", SCORES, SCORES * factor, exact)[0] for exact in (True, False)] == [in_fp32, in_fp16]


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"class_agnostic": True},
        {"max_per_class": 3},
        {"max_per_class": 3, "class_agnostic": True},
        {"level_sizes": [40, 20], "level_top_k": 7},
        {"clip_after": [0, 0, 1, 1], "drop_empty": True, "max_per_class": 8},
        {"drop_empty": True},
    ],
)
@pytest.mark.parametrize("threshold", [0.0, 0.9, 1.0])
def test_the_boards_suppression_is_the_packages(rules, threshold):
    random = np.random.default_rng(0)
    corners = random.uniform(-0.4, 1.2, (60, 2))
    sides = random.uniform(0.2, 0.6, (60, 2)) * (random.random((60, 1)) > 0.1)
    boxes, scores = np.float32(np.hstack([corners, corners + sides])), random.random((60, 3), np.float32)
    detection = Detection("none", "xyxy", "normalized", 3, 1, threshold, 0.3, 20, **rules)
    wanted = read_detections({"boxes": boxes[None], "scores": scores[None]}, detection)[0]
    found = suppress(boxes, scores, asdict(detection))
    for ours, theirs in zip(found, (wanted.boxes, wanted.scores, wanted.classes), strict=True):
        np.testing.assert_array_equal(ours, theirs)
