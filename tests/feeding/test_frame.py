"""`--frame`: the graph fits a camera frame, and answers in its pixels."""

import lzma

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from PIL import Image

import recipe_engine
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.standalone.preprocessing import to_input

from ..support import MODELS, ROOT, torchvision, yolos
from ..support.detectors import photos
from .support import echo

SHAPES = ROOT / "examples" / "shapes"


def frame_of(width, height, photo=0):
    return np.asarray(Image.fromarray(photos()[photo]).resize((width, height)))


def blocks(width, height):
    """Each block is one of the input's pixels, so that the host's rounding of a fit changes nothing."""
    return np.asarray(Image.fromarray(frame_of(width // 3, height // 3)).resize((width, height), Image.NEAREST))


@pytest.mark.parametrize("size", [(50, 30), (9, 31), (16, 8)])
@pytest.mark.parametrize(
    ("target", "channels", "settings"),
    [
        ("7.1", 3, {"fit": "letterbox", "colours": "bgr", "pixels": "raw"}),
        ("8.5", 3, {"fit": "letterbox", "align": "top_left", "pixels": "imagenet", "frame_colours": "bgr"}),
        ("rtx", 3, {"fit": "crop", "interpolation": "bicubic", "pixels": "signed"}),
        ("8.5", 3, {"fit": "stretch", "interpolation": "opencv_cubic", "pixels": "imagenet"}),
        ("8.2", 1, {"fit": "stretch", "pixels": "unit"}),
    ],
)
def test_the_network_sees_what_the_host_would_feed_it(convert, tmp_path, size, target, channels, settings):
    source = echo(tmp_path, channels=channels)
    plain = {name: value for name, value in settings.items() if name != "frame_colours"}
    (feed,) = convert(source, "generic", target=target, parameters=plain).info.inputs
    result = convert(source, "generic", target=target, parameters=settings, frame=size, verify=True)
    (frame,) = result.info.inputs
    assert (frame.shape, frame.dtype) == ([1, *size[::-1], 3], "float32" if target in ("7.1", "8.2") else "uint8")
    image = frame_of(*size)
    with recipe_engine.load(result.model) as model:
        seen = model(image).outputs["y"][0]
    levels = np.abs(seen - to_input(image, feed)) * min(feed.std) / feed.scale
    assert np.quantile(levels, 0.98 if feed.interpolation == "bicubic" else 1) <= 1.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("v8_seg", {"input_shape": "1x3x64x96", "target": "jetpack-4.6.1"}),
        ("v11_pose", {"batch": "1:2:2", "target": "rtx"}),
        ("v11_obb", {}),
        ("x_raw", {"parameters": {"nms": "none", "box_order": "yxyx", "box_units": "normalized"}}),
    ],
)
def test_detections_are_those_of_the_host_in_the_frames_pixels(convert, tmp_path, name, settings):
    source, image, found = yolos.source_of(name, tmp_path), blocks(288, 144), []
    for frame in (None, "288x144"):
        result = convert(source, frame=frame, verify=bool(frame), **settings)
        with recipe_engine.load(result.model) as model:
            found.append(model(image).detections[:8])
    assert len(found[0]) >= 3 and result.info.format == 2
    for expected, framed in zip(*found, strict=True):
        assert framed.box == pytest.approx(expected.box, abs=0.01)
        assert (framed.class_id, framed.angle) == (expected.class_id, pytest.approx(expected.angle, abs=1e-4))
        np.testing.assert_allclose(framed.keypoints or 0, expected.keypoints or 0, atol=0.01)
        assert expected.mask is None or (framed.mask != expected.mask)[6:-6].mean() < 1e-3  # but for half a cell
    assert recipe_engine.compare(source, result.model).ok and recipe_engine.compare(result.model, result.model).ok


def test_fractions_become_pixels_in_the_outputs_themselves(convert):
    image = np.asarray(Image.open(SHAPES / "pictures" / "shapes1.png").convert("RGB").resize((640, 360)))
    with recipe_engine.load(convert(SHAPES / "shapes.onnx").model) as model:
        left, top, right, bottom = model(image).detections[0].box
    result = convert(SHAPES / "shapes.onnx", frame="640 X 360", verify=True)
    outputs = CpuModel(onnx.load(result.model)).run({result.info.inputs[0].name: image[None]})
    assert outputs["detection_boxes"][0, 0] == pytest.approx([top, left, bottom, right], abs=1)


@pytest.mark.parametrize(("wanted", "says"), [(3.0, "the boxes are off"), (114.0, "grey levels")])
def test_verification_sees_a_wrong_mapping_and_a_wrong_fit(convert, tmp_path, wanted, says):
    """The constants are the gain on the boxes, and the letterbox's grey."""
    source = yolos.source_of("v8", tmp_path)
    model = onnx.load(convert(source, frame="288x144").model)
    added = {name for node in model.graph.node if node.name.startswith("frame/") for name in node.input}
    constants = [tensor for tensor in model.graph.initializer if tensor.name in added]
    tensor = next(each for each in constants if each.data_type == 1 and numpy_helper.to_array(each).max() == wanted)
    tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) * np.float32(0.9), tensor.name))
    onnx.save(model, tmp_path / "damaged.onnx")
    [failure, *_] = recipe_engine.compare(source, tmp_path / "damaged.onnx").failures
    assert says in failure


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_a_framed_model_builds_and_bundles(convert, tmp_path, precision):
    options = {"precision": precision, "images": SHAPES / "pictures", "verify": True, "build": True}
    result = convert(SHAPES / "shapes.onnx", frame="320x180", target="rtx", **options)
    assert result.engine and "deepstream/model.onnx" in recipe_engine.bundle(result.model, tmp_path / "b").files


@pytest.mark.slow
def test_a_second_stage_and_a_classifier_take_frames_too(convert, tmp_path):
    (tmp_path / "vit.onnx").write_bytes(lzma.decompress((MODELS / "classifiers" / "timm_vit.onnx.xz").read_bytes()))
    rcnn = torchvision.source_of("keypoint_rcnn_legacy", tmp_path)
    for source, given in ((tmp_path / "vit.onnx", {"pixels": "signed"}), (rcnn, {})):
        assert convert(source, frame="320x180", target="jetpack-4.6.1", verify=True, parameters=given).verification.ok


@pytest.mark.parametrize(
    ("options", "says"),
    [({"frame": "1080p"}, "as in 1920x1080"), ({"parameters": {"frame_colours": "bgr"}}, "add --frame")],
)
def test_a_wrong_frame_is_refused(convert, tmp_path, options, says):
    with pytest.raises(recipe_engine.InputError, match=says):
        convert(echo(tmp_path), "generic", **options)
