"""The references keep the plugins' documented traps, so that a lowering which falls into one fails on the CPU."""

import numpy as np

from recipe_engine.runtime.cpu_plugins import batched_nms, batched_nms_dynamic, efficient_nms

BOXES = np.float32([[[0, 0, 2, 2], [0, 0, 2, 1], [5, 5, 6, 6]]])  # the first two have an IoU of 0.5
SCORES = np.float32([[[0.9], [0.8], [0.25]]])
EFFICIENT = {"score_threshold": 0.25, "iou_threshold": 0.5, "max_output_boxes": 3}
BATCHED = {"scoreThreshold": 0.25, "iouThreshold": 0.5, "topK": 3, "keepTopK": 3, "isNormalized": 1, "clipBoxes": 0}


def test_efficient_includes_both_thresholds_and_pads_with_zero():
    count, _, scores, classes = efficient_nms([BOXES, SCORES], EFFICIENT)
    assert (count.tolist(), classes.tolist(), classes.dtype) == ([[2]], [[0, 0, 0]], np.int32)
    np.testing.assert_allclose(scores, [[0.9, 0.25, 0]])


def test_efficient_returns_rejected_pairs_under_a_tiny_threshold():
    count, _, scores, _ = efficient_nms([BOXES, SCORES * [[1], [1], [0]]], {**EFFICIENT, "score_threshold": 1e-8})
    assert (count.item(), scores[0, 1]) == (2, -32768)


def test_efficient_decodes_against_anchors():
    deltas, anchors = np.float32([[[0.5, 0, np.log(2), 0]]]), np.float32([[[4, 4, 2, 2]]])
    _, boxes, _, _ = efficient_nms([deltas, SCORES[:, :1], anchors], {**EFFICIENT, "box_coding": 1})
    np.testing.assert_allclose(boxes[0, 0], [3, 3, 7, 5], rtol=1e-6)


def test_batched_excludes_both_thresholds_and_pads_with_minus_one():
    count, _, scores, classes = batched_nms([BOXES[:, :, None], SCORES], BATCHED)
    assert (count.tolist(), classes.tolist(), classes.dtype) == ([2], [[0, 0, -1]], np.float32)
    np.testing.assert_allclose(scores, [[0.9, 0.8, 0]])


def test_batched_returns_nothing_when_it_may_keep_more_than_it_takes():
    assert batched_nms_dynamic([BOXES[:, :, None], SCORES], {**BATCHED, "topK": 2})[0].tolist() == [[0]]
