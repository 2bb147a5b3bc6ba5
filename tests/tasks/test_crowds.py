"""With default settings, every NMS equals greedy NMS on crowds and on chains, by each runtime of ours."""

import json

import numpy as np
import onnx
import pytest
from PIL import Image

import recipe_engine
from recipe_engine.metadata import read_info
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.standalone.preprocessing import to_input
from recipe_engine.tasks.registry import task_of

from ..deploy.support import image, infer, on_board, triton_client
from ..support import torchvision, yolos
from ..support.detectors import photos, rows
from ..support.suppression import chain, crowd, detector, greedy
from ..verify.support import ADD_NMS, convert, fixed_heads, white

pytestmark = pytest.mark.slow

LENGTH = 3200


def loaded(outcome, folder):
    onnx.save(outcome.model, folder / "m.onnx")
    return recipe_engine.load(folder / "m.onnx")


@pytest.mark.parametrize(("classes", "best_class_only"), [(1, False), (3, False), (3, True)])
@pytest.mark.parametrize(
    ("form", "target"),
    [("portable", "7.1"), ("portable", "8.5"), ("efficient", "8.2"), ("batched", "7.1"), ("auto", "rtx")],
)
def test_crowds_and_chains_give_what_greedy_nms_gives(form, target, classes, best_class_only, tmp_path):
    rules = {"max_detections": 100, "score_threshold": 0.1, "best_class_only": best_class_only}
    random = np.random.default_rng([classes, len(form + target)])
    scenes = [
        crowd(random, 100, 30, LENGTH, classes),
        crowd(random, random.integers(20, 100), random.integers(10, 30), LENGTH, classes),
        chain(random, random.integers(20, 200), LENGTH, classes),
        chain(random, 1500, LENGTH, classes),
    ]
    with loaded(detector(tmp_path, LENGTH, classes, form, rules, target=target), tmp_path) as model:
        for boxes, keys in scenes:
            found = rows(model.infer({"corners": boxes[None], "keys": keys[None]}))
            np.testing.assert_allclose(found, greedy(boxes, keys, rules), atol=1e-6)


def test_a_tray_of_289_objects_needs_no_runtime_of_ours_and_ours_need_no_second_pass(tmp_path):
    rules = {"max_detections": 300, "best_class_only": True}
    boxes, keys = crowd(random := np.random.default_rng(0), 289, 10, LENGTH, 2)
    keys[keys > 0] = random.permutation(keys[keys > 0])  # as in a real image, each object has good and poor ones
    model = detector(tmp_path, LENGTH, 2, "auto", rules, target="jetpack-4.6").model
    feeds, info = {"corners": boxes[None], "keys": keys[None]}, read_info(model)
    bundled, built = (task_of(info).as_run(model, info, route) for route in ("bundle", "engine"))
    assert [len(rows(CpuModel(each).run(feeds))) for each in (model, bundled)] == [289, 289]

    assert [sum(node.op_type == "TopK" for node in each.graph.node) for each in (model, built)] == [4, 2]
    outputs = CpuModel(built).run(feeds)
    assert len(rows(outputs)) < 289
    task_of(read_info(built)).complete(outputs, 0, "the tray")
    np.testing.assert_allclose(rows(outputs), greedy(boxes, keys, rules), atol=1e-6)


@pytest.mark.parametrize("rounds", [1, 2, 16])
def test_only_the_image_with_a_chain_is_finished_in_a_batch(tmp_path, rounds):
    random, rules = np.random.default_rng(0), {"max_detections": 100}
    scenes = [crowd(random, 5, 3, 80, 1), chain(random, 60, 80, 1), crowd(random, 9, 2, 80, 1)]
    with loaded(detector(tmp_path, 80, 1, "portable", rules, batch="1:2:4", rounds=rounds), tmp_path) as model:
        outputs = model.infer(dict(zip(("corners", "keys"), map(np.stack, zip(*scenes, strict=True)), strict=True)))
    assert outputs["num_detections"].ravel().tolist() == [5, 30, 9] and len(outputs) == 4


@pytest.fixture
def row_of_60(tmp_path):
    """A detector that sees a chain of 60 boxes in a white image, and nothing in a black one."""
    corners, scores = (",".join(map(str, each.ravel())) for each in chain(np.random.default_rng(0), 60, 60, 1))
    return fixed_heads(tmp_path / "m.onnx", corners, scores)


@pytest.mark.parametrize("overlap", [False, True])
def test_an_engine_finishes_its_crowded_frames_on_the_host(fake, row_of_60, overlap):
    fake()
    result = convert(row_of_60, ADD_NMS, build=True, parameters={"nms": "portable"})
    frames = [np.full((8, 8, 3), level, np.uint8) for level in (255, 0, 0, 255, 255, 0)]
    with recipe_engine.load(result.engine) as engine:
        assert [len(each.detections) for each in engine.predict(frames, overlap=overlap)] == [30, 0, 0, 30, 30, 0]
        assert len(engine.outputs) == 4 and not engine.notes


def test_a_bundles_scripts_finish_too_and_trtexec_is_not_offered_for_such_images(fake, row_of_60, tmp_path):
    fake()
    result = convert(row_of_60, ADD_NMS, images=white(tmp_path), parameters={"nms": "portable"})
    assert result.trtexec is None and result.to_json()["bundle"].startswith("recipe bundle ")
    folder = recipe_engine.bundle(result.model, tmp_path / "b").folder
    assert on_board("sh", folder / "build.sh").returncode == 0
    ran = infer(folder, white(tmp_path), image(tmp_path / "black.png", (0, 0, 0)), "--min-score", 0, "--check")
    assert ran.returncode == 0, ran.stderr
    assert [len(json.loads(line)["detections"]) for line in ran.stdout.splitlines()[:2]] == [30, 0]
    assert len(triton_client(folder, white(tmp_path))["detections"]) == 30


@pytest.mark.parametrize("frame", [None, (192, 96)])
@pytest.mark.parametrize("name", ["v11_pose", "v8_seg", "v11_obb"])
def test_the_host_finishes_masks_keypoints_and_angles_as_the_graph_would(convert, tmp_path, name, frame):
    source, image = yolos.source_of(name, tmp_path), Image.fromarray(photos()[0]).resize((192, 96))
    outputs = []
    for candidates in ({}, {"candidates": 2}):
        settings = {"nms": "portable", "score_threshold": 0.1, **candidates}
        result = convert(source, input_shape="1x3x64x96", frame=frame, parameters=settings)
        (feed,) = result.info.inputs
        with recipe_engine.load(result.model) as model:
            outputs.append(model.infer({feed.name: to_input(np.asarray(image), feed)[None]}))
    assert outputs[0]["num_detections"] > 2
    for output, expected in outputs[0].items():
        np.testing.assert_allclose(outputs[1][output], expected, atol=1e-3, err_msg=output)


@pytest.mark.parametrize("settings", [{"frame": (320, 240)}, {"batch": "1:1:2"}])
def test_masks_are_the_same_without_the_second_pass(convert, tmp_path, settings):
    source, parameters = yolos.source_of("v8_seg", tmp_path), {"max_detections": 20, "score_threshold": 0.1}
    result = convert(source, input_shape="1x3x256x256", parameters=parameters, **settings)
    model, (feed,) = onnx.load(result.model), result.info.inputs
    built = task_of(result.info).as_run(model, result.info, "engine")
    feeds = {feed.name: to_input(photos()[0], feed)[None]}
    expected, found = CpuModel(model).run(feeds), CpuModel(built).run(feeds)
    assert len(built.graph.node) < len(model.graph.node) and expected["num_detections"] > 2
    for output, values in expected.items():
        np.testing.assert_allclose(found[output], values, atol=1e-5, err_msg=output)


@pytest.mark.parametrize(
    ("name", "limit"), [("mask_rcnn_dynamo", {"candidates": 2}), ("faster_rcnn_legacy", {"proposal_rounds": 1})]
)
def test_a_frame_that_the_host_cannot_finish_is_an_error(convert, tmp_path, name, limit):
    result = convert(torchvision.source_of(name, tmp_path), parameters=limit)
    with recipe_engine.load(result.model) as model, pytest.raises(recipe_engine.InputError) as refusal:
        model(photos()[0])
    assert "NMS cannot be exact" in refusal.value.message and f"--set {next(iter(limit))}=N" in refusal.value.help
