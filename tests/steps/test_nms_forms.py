import numpy as np
import pytest

from recipe_engine.verify.cpu import CpuModel
from recipe_engine.verify.detections import read_detections

from ..support.detectors import OUTPUTS, rows
from ..support.suppression import RULE_SETS, detector, greedy, scene, scenes_for

FORMS = ["efficient", "batched", "portable"]


def run(model, boxes, keys):
    return CpuModel(model).run({"corners": boxes[None], "keys": keys[None]})


@pytest.mark.parametrize("classes", [1, 3])
@pytest.mark.parametrize("rules", RULE_SETS.values(), ids=RULE_SETS)
@pytest.mark.parametrize("form", [*FORMS, "none"])
def test_each_form_equals_greedy_suppression(form, rules, classes, tmp_path):
    outcome = detector(tmp_path, 48, classes, form, rules)
    cpu, seen = CpuModel(outcome.model), 0
    for kind, boxes, keys in scenes_for(rules, classes=classes):
        outputs = cpu.run({"corners": boxes[None], "keys": keys[None]})
        (found,) = read_detections(outputs, outcome.info.detection)
        expected = greedy(boxes, keys, rules)
        table = np.column_stack([found.classes, found.scores, found.boxes])
        if kind == "empty" and rules.get("score_threshold") == 0:
            continue  # scores of 1e-12 have no digits left to be ordered by
        np.testing.assert_allclose(table, expected, atol=1e-6, err_msg=kind)
        assert form == "none" or not any(outputs[name][0, len(expected) :].any() for name in OUTPUTS[1:])
        seen += len(expected)
    assert seen > 50


@pytest.mark.parametrize("form", FORMS)
def test_images_of_a_batch_do_not_meet(form, tmp_path):
    rules = {**RULE_SETS["clip before, level cap"], "score_threshold": 0.001, "max_per_class": 5}
    cpu = CpuModel(detector(tmp_path, 48, 3, form, rules, batch="1:2:8").model)
    scenes = [scene(kind, 0, 48, 3) for kind in ("crowd", "empty", "faint", "scattered")]
    outputs = cpu.run(dict(zip(("corners", "keys"), map(np.stack, zip(*scenes, strict=True)), strict=True)))
    for image, (boxes, keys) in enumerate(scenes):
        np.testing.assert_allclose(rows(outputs, image), greedy(boxes, keys, rules), atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_of_equal_twins_exactly_one_is_kept(form, tmp_path):
    boxes = np.tile(np.float32([[0, 0, 0.5, 0.5], [0.6, 0.6, 1, 1]]), (10, 1))
    found = rows(run(detector(tmp_path, 20, 1, form, {}).model, boxes, np.full((20, 1), 0.9, np.float32)))
    assert sorted(found[:, 2]) == pytest.approx([0, 0.6])


@pytest.mark.parametrize(("form", "target"), [("efficient", "8.6"), ("portable", "8.5")])
def test_class_agnostic_suppression(form, target, tmp_path):
    rules, (boxes, keys) = {"class_agnostic": True}, scene("crowd", 0, 48, 3)
    found = rows(run(detector(tmp_path, 48, 3, form, rules, target=target).model, boxes, keys))
    np.testing.assert_allclose(found, greedy(boxes, keys, rules), atol=1e-6)
    assert not np.array_equal(found, greedy(boxes, keys, {}))


@pytest.mark.parametrize("form", FORMS)
def test_a_large_scene_with_a_tiny_threshold(form, tmp_path):
    """Far more pairs pass than any form takes, as with the model zoo's threshold of 1e-8."""
    rules = {"score_threshold": 1e-8, "activation": "sigmoid", "max_detections": 30}
    boxes, keys = scene("scattered", 0, 600, 20, "sigmoid")
    found = rows(run(detector(tmp_path, 600, 20, form, rules, candidates=200).model, boxes, keys - 12))
    best = np.where(keys > np.sort(keys.ravel())[-200], keys - 12, -80)
    np.testing.assert_allclose(found, greedy(boxes, best, rules), atol=1e-6)


@pytest.mark.parametrize("batch", [None, 2, "1:1:2"])
@pytest.mark.parametrize(("length", "classes"), [(5003, 1), (4200, 2), (61, 211)])
def test_long_rows_give_exactly_their_best_pairs(length, classes, batch, tmp_path):
    """With no overlaps, the detections are the candidates. The best lie side by side, and at both ends."""
    boxes = np.float32([[row, 0, row + 1, 1] for row in range(length)])
    keys = np.stack([scene("faint", seed, length, classes)[1] + 0.3 for seed in range(2)])
    keys.reshape(2, -1)[1, [0, -1, -2, *range(900, 920)]] = np.linspace(0.5, 0.9, 23)
    model = detector(tmp_path, length, classes, "portable", {"max_detections": 40}, batch=batch, candidates=40).model
    keys = keys if batch else keys[1:]
    outputs = CpuModel(model).run({"corners": np.stack([boxes] * len(keys)), "keys": keys})
    for image, own in enumerate(keys):
        found = rows(outputs, image)
        np.testing.assert_array_equal(found[:, 1], np.sort(own.ravel())[:-41:-1])
        np.testing.assert_array_equal(found[:, 1], own[found[:, 2].astype(int), found[:, 0].astype(int)])


@pytest.mark.parametrize("batch", [None, 2, "1:1:2"])
def test_long_levels_keep_exactly_their_best_pairs(batch, tmp_path):
    rules = {"level_sizes": [4201, 30, 2], "level_top_k": 9, "max_detections": 30}
    boxes = np.float32([[row, 0, row + 1, 1] for row in range(4233)])
    keys = np.stack([scene("faint", seed, 4233, 3)[1] + 0.3 for seed in range(2 if batch else 1)])
    model = detector(tmp_path, 4233, 3, "efficient", rules, batch=batch).model
    outputs = CpuModel(model).run({"corners": np.stack([boxes] * len(keys)), "keys": keys})
    for image, own in enumerate(keys):
        expected = np.concatenate([np.sort(level.ravel())[-9:] for level in np.split(own, [4201, 4231])])
        np.testing.assert_array_equal(rows(outputs, image)[:, 1], np.sort(expected)[::-1])


@pytest.mark.parametrize(("candidates", "sorts"), [(20, 2), (1100, 0)])
def test_a_tiny_threshold_is_bounded_within_the_targets_top_k(candidates, sorts, tmp_path):
    """20 candidates deal the pairs deep enough for two reductions; 8.2 sorts at most 1024."""
    rules, (boxes, keys) = {"score_threshold": 1e-8, "max_detections": 4}, scene("scattered", 0, 600, 20)
    model = detector(tmp_path, 600, 20, "efficient", rules, target="8.2", candidates=candidates).model
    assert [node.op_type for node in model.graph.node].count("TopK") == sorts
    best = np.where(keys > np.sort(keys.ravel())[-50], keys, 0)
    np.testing.assert_allclose(rows(run(model, boxes, keys)), greedy(boxes, best, rules), atol=1e-6)


def test_infinite_boxes_spoil_no_others(tmp_path):
    boxes, keys = scene("scattered", 0, 48, 3)
    boxes[keys.max(1).argmax()] = [-np.inf, -np.inf, np.inf, np.inf]
    found = rows(run(detector(tmp_path, 48, 3, "portable", {}).model, boxes, keys))
    assert len(found) == 12
    assert np.isfinite(found).all()
