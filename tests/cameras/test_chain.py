"""`recipe chain`: a second network on each of a detector's boxes."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import recipe_engine
from recipe_engine.images.loading import load_image
from recipe_engine.standalone import extras
from recipe_engine.tasks.detection import crops

from ..deploy.support import infer, on_board, triton_client
from ..feeding.support import saved
from ..feeding.test_frame import SHAPES
from ..support import torchvision, yolos

IMAGE = SHAPES / "pictures" / "shapes1.png"


@pytest.fixture
def parts(convert, tmp_path):
    """The trained detector of shapes, and a network whose output depends on every pixel of its crop."""

    def make(target="8.5", frame="384x384", detector=None, second=None, channels=3, first=None, source=None, **options):
        graph = f"g (float[1,{channels},12,8] x) => (float[1,6] y) {{ z = Conv(x, w)  y = Flatten(z) }}"
        network = onnx.load(path := saved(tmp_path / "s.onnx", graph))
        weights = np.random.default_rng(0).normal(0, 0.1, (6, channels, 12, 8)).astype(np.float32)
        network.graph.initializer.append(numpy_helper.from_array(weights, "w"))
        onnx.save(network, path)
        settings = {"task": "embedding", "pixels": "signed", "interpolation": "opencv_linear", **(second or {})}
        tail = convert(path, target=target, output=tmp_path / "b.onnx", parameters=settings, **options)
        settings = {"max_detections": 6, "score_threshold": 0.3, **(detector or {})}
        options |= {"frame": frame, "parameters": settings, **(first or {})}
        head = convert(source or SHAPES / "shapes.onnx", **{"target": target, "output": tmp_path / "a.onnx", **options})
        return head.model, tail.model, tmp_path / "chained.onnx"

    return make


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "7.1", "second": {"colours": "bgr", "pixels": "imagenet"}, "first": {"batch": 2}},
        {"second": {"fit": "letterbox"}, "detector": {"frame_colours": "bgr"}},
        pytest.param({"second": {"fit": "letterbox", "align": "top_left"}, "channels": 1}, marks=pytest.mark.slow),
        pytest.param({"second": {"fit": "crop", "crop_ratio": 0.8}, "target": "rtx"}, marks=pytest.mark.slow),
    ],
)
def test_each_embedding_is_that_of_the_boxs_own_crop(parts, settings):
    detector, second, output = parts(**settings)
    result, image = recipe_engine.chain(detector, second, output, images=IMAGE), load_image(IMAGE)
    assert result.verification.detections >= 3 and result.verification.synthetic_detections >= 10
    with recipe_engine.load(output) as chained, recipe_engine.load(second) as alone:
        found = chained(image).detections
        for item in found:
            left, top, right, bottom = (max(round(side), 0) for side in item.box)
            np.testing.assert_allclose(item.embedding, alone(image[top:bottom, left:right]).embedding, atol=0.03)
    assert found.embeddings.shape == (len(found), 6) and 3 <= len(found) < 6 and found.embeddings.std(0).max() > 0.1


def test_a_classifier_gives_attributes_with_its_names(cli, parts, tmp_path):
    (tmp_path / "names.txt").write_text("a\nb\nc\nd\ne\nf")
    settings = {"second": {"task": "classification"}, "labels": tmp_path / "names.txt", "first": {"labels": None}}
    detector, second, output = parts(frame=None, batch="1:2:4", **settings | {"first": {"labels": None, "batch": 1}})
    assert "detection_attributes" in cli("chain", detector, second, "-o", output).out
    best = cli("run", output, IMAGE, "--json").json["predictions"][0]["detections"][0]
    assert sum(best["attributes"]) == pytest.approx(1) and best["attribute"] == "abcdef"[np.argmax(best["attributes"])]


def test_verification_sees_a_crop_that_is_off_by_a_pixel(parts, monkeypatch):
    monkeypatch.setattr(crops, "cells_per_unit", lambda *given: extras.cells_per_unit(*given) * 1.01)
    with pytest.raises(recipe_engine.VerificationError, match="grey levels"):
        recipe_engine.chain(*(paths := parts()))
    assert not paths[2].exists()


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"first": {"target": "8.2"}}, "same --target"),
        ({"first": {"precision": "tf32"}}, "same --precision"),
        ({"first": {"batch": "1:2:4"}}, "fixed --batch"),
        ({"second": {"task": "tensors", "pixels": "unit"}}, "--set task=embedding"),
    ],
)
def test_models_that_do_not_go_together_are_refused(cli, parts, settings, says):
    detector, second, output = parts(frame=None, **settings)
    assert says in cli("chain", detector, second, "-o", output).err
    assert "is no detector" in cli("chain", second, detector, "-o", output).err


def test_too_many_crops_are_refused(convert, parts, tmp_path):
    detector, _, output = parts(frame=None, detector={"max_detections": 100})
    source = saved(tmp_path / "c.onnx", "g (float[1,3,384,128] x) => (float[1,3,1,1] y) { y = GlobalMaxPool(x) }")
    second = convert(source, parameters={"task": "embedding", "pixels": "unit"}).model
    with pytest.raises(recipe_engine.ConversionError, match=r"its size is 85(.|\n)*--set max_detections=16"):
        recipe_engine.chain(detector, second, output)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "precision"), [("jetpack-4.6.1", "fp16"), ("rtx", "fp16"), ("7.1", "fp32")])
def test_a_yolo_and_a_reid_network_become_one_engine(convert, tmp_path, target, precision):
    options, output = {"target": target, "precision": precision}, tmp_path / "chained.onnx"
    second = convert("reid_osnet_ibn_torch1", output=tmp_path / "b.onnx", **options).model
    settings = {"max_detections": 3, "frame_colours": "nv12_601"}
    detector = convert(yolos.source_of("v11_pose", tmp_path), frame="288x144", parameters=settings, **options).model
    assert recipe_engine.chain(detector, second, output).verification.detections and recipe_engine.check(output).ok
    assert target != "rtx" or recipe_engine.build(output).size


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"target": "8.5", "precision": "fp16"},
        {"target": "7.1", "precision": "int8", "images": IMAGE.parent},
        {"target": "8.5", "precision": "int8", "images": IMAGE.parent},
    ],
)
def test_a_chained_model_runs_verifies_and_bundles_like_any_other(fake, parts, tmp_path, options):
    fake({"8.5": "8.5.3.1", "7.1": "7.1.3.4"}[options["target"]])
    model = recipe_engine.chain(*parts(detector={"nms": "portable"}, **options)).model
    engine = recipe_engine.build(model).engine
    assert recipe_engine.compare(model, engine, images=IMAGE).ok
    found, on_gpu = (recipe_engine.run(each, IMAGE).predictions[0].detections for each in (model, engine))
    assert on_gpu.embeddings.shape == found.embeddings.shape
    folder = recipe_engine.bundle(model, tmp_path / "b", images=IMAGE).folder
    assert "onnx-file=" not in (config := (folder / "deepstream/config_infer.txt").read_text())
    assert "output-tensor-meta=1" in config and on_board("sh", folder / "build.sh").returncode == 0
    said = infer(folder, "--check").stdout
    assert "self-check passed" in said and "the second network is checked only on the" in said
    served = [each["embedding"] for each in triton_client(folder, IMAGE)["detections"]]
    assert np.shape(served) == found.embeddings.shape


@pytest.mark.slow
@pytest.mark.parametrize(("family", "name"), [(yolos, "v8_seg"), (torchvision, "mask_rcnn_dynamo")])
def test_verifying_a_chained_model_sees_wrong_embeddings(parts, tmp_path, family, name):
    source = family.source_of(name, tmp_path)
    path = recipe_engine.chain(*parts(frame=None, source=source, detector={"score_threshold": 0.01})).model
    assert recipe_engine.compare(path, path).ok
    model = onnx.load(path)
    (weights,) = (each for each in model.graph.initializer if each.name == "second/w")
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) * np.float32(1.01), weights.name))
    onnx.save(model, tmp_path / "damaged.onnx")
    assert "embeddings" in recipe_engine.compare(path, tmp_path / "damaged.onnx").failures[0]


@pytest.mark.parametrize("gain", [1, 1.05])
def test_embeddings_are_verified_where_each_box_has_another_crop_than_the_sources(parts, tmp_path, gain):
    path = recipe_engine.chain(*parts()).model
    model = onnx.load(path)
    (weights,) = (each for each in model.graph.initializer if each.name == "second/w")
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) * np.float32(gain), weights.name))
    ((place, node),) = (each for each in enumerate(model.graph.node) if "detection_boxes" in each[1].output)
    node.output[0] = "exact"
    model.graph.initializer.append(numpy_helper.from_array(np.float32([1, 1, 1.005, 1.005]), "drift"))
    model.graph.node.insert(place + 1, onnx.helper.make_node("Mul", ["exact", "drift"], ["detection_boxes"]))
    onnx.save(model, tmp_path / "moved.onnx")
    report = recipe_engine.compare(path, tmp_path / "moved.onnx", images=IMAGE, precision="fp16")
    assert report.matched_share == 1
    assert ["detection_embeddings" in each for each in report.failures] == [True] * (gain != 1)


@pytest.mark.slow
def test_deepstream_gets_the_embeddings_beside_the_masks(parts, tmp_path):
    model = recipe_engine.chain(*parts(frame=None, source=yolos.source_of("v8_seg", tmp_path))).model
    folder = recipe_engine.bundle(model, tmp_path / "b").folder / "deepstream"
    assert "output-tensor-meta=1" in (folder / "config_infer.txt").read_text()
    assert "detection_embeddings" in [output.name for output in onnx.load(folder / "model.onnx").graph.output]
