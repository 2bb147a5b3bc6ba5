"""Stretching, letterboxing and cropping, and the way back to the image's pixels."""

import configparser
import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from PIL import Image

import recipe_engine
from recipe_engine.metadata import Feed, read_info, write_info
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.standalone.preprocessing import fit_image, to_input, transform_for
from tests.deploy.support import detector

from .support import convert, echo, saved, seen

STORED = np.load(Path(__file__).with_name("fitted.npz"))
FEED = Feed("x", "float32", [1, 3, 32, 32], "nchw")
LETTERBOX = replace(FEED, fit="letterbox", pad=114, interpolation="opencv_linear")
FITS = {
    "letterbox": replace(LETTERBOX, shape=[1, 3, 24, 32]),
    "top_left": replace(LETTERBOX, align="top_left"),
    "crop": replace(FEED, fit="crop", crop_ratio=0.875),
    "bicubic_crop": replace(FEED, fit="crop", crop_ratio=0.95, interpolation="bicubic"),
}


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("image", ["wide", "tall", "small"])
def test_an_image_is_fitted_as_by_the_training_framework(name, image):
    """tools/models/fitted_images.py stored the frameworks' own results."""
    difference = fit_image(STORED[image], FITS[name]).astype(int) - STORED[f"{name}/{image}"]
    assert np.abs(difference).max() <= 1 and abs(difference.mean()) < 0.2


@pytest.mark.parametrize("image", ["wide", "tall", "small"])
def test_a_cubic_stretch_is_paddles(image):
    expected = cv2.resize(STORED[image], (32, 32), interpolation=2)  # `interp: 2` in PaddleDetection's configs
    assert np.array_equal(fit_image(STORED[image], replace(FEED, interpolation="opencv_cubic")), expected)


@pytest.mark.parametrize("colours", ["rgb", "bgr"])
@pytest.mark.parametrize("feed", [LETTERBOX, Feed("x", "uint8", [1, *STORED["wide"].shape], "nhwc")])
def test_a_view_of_opencvs_frame_is_fed_as_its_copy_is(feed, colours):
    feed, with_alpha = replace(feed, colours=colours), cv2.cvtColor(STORED["wide"], cv2.COLOR_RGB2BGRA)
    expected = to_input(STORED["wide"], feed)
    for view in (with_alpha[..., :3].copy()[..., ::-1], with_alpha[..., 2::-1]):
        assert np.array_equal(to_input(view, feed), expected)
    assert expected.flags.c_contiguous and to_input(with_alpha[..., :3].copy()[..., ::-1], feed).flags.c_contiguous


def test_a_stretched_image_is_what_it_was_before_there_were_other_fits():
    feed = replace(FEED, colours="bgr", scale=1 / 255, mean=[0.1, 0.2, 0.3], std=[0.5])
    pixels = np.asarray(Image.fromarray(STORED["wide"]).resize((32, 32), Image.Resampling.BILINEAR))[..., ::-1]
    expected = ((pixels * feed.scale - np.array(feed.mean)) / 0.5).transpose(2, 0, 1).astype(np.float32)
    assert np.array_equal(to_input(STORED["wide"], feed), expected)


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("size", [(300, 170), (171, 301), (200, 200)])
def test_the_transform_finds_a_spot_again(name, size):
    image = np.zeros((size[1], size[0], 3), np.uint8)
    image[90:130, 80:120] = 255
    feed = replace(FITS[name], pad=0, shape=[1, 3, 384, 416])
    weights = fit_image(image, feed)[..., 0] / 1.0
    centre = [np.average(axis + 0.5, weights=weights) for axis in np.indices(weights.shape)[::-1]]
    assert transform_for(size, feed).to_image(centre) == pytest.approx([100, 110], abs=0.3)


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 50_000, 3), (50_000, 1, 3)])
def test_any_image_fits(name, shape):
    assert to_input(np.zeros(shape, np.uint8), FITS[name]).shape == tuple(FITS[name].shape[1:])


def test_boxes_come_back_from_a_letterbox_clipped_to_the_image(tmp_path):
    model = onnx.load(detector(tmp_path / "m.onnx"))
    info = read_info(model)
    info.inputs[0].fit = "letterbox"
    write_info(model, info)
    onnx.save(model, tmp_path / "m.onnx")
    # The image fills columns 4 to 12 of 16, and the first box spans columns 1.6 to 8 and rows 1.6 to 4.8.
    found = recipe_engine.load(tmp_path / "m.onnx")(np.full((80, 80, 3), 200, np.uint8)).detections
    assert found[0].box == pytest.approx((0, 16, 40, 48)) and found[1].box == pytest.approx((40, 8, 80, 24))


def test_every_consumer_follows_the_parameters(tmp_path):
    result = convert(echo(tmp_path), fit="Letterbox", align="top-left", pad=7, pixels="raw", colors="BGR")
    assert result.verification.ok
    output = seen(result, (10, 20, 30), (40, 40))
    assert (output[:, :, :8].T == [30, 20, 10]).all() and (output[:, :, 8:] == 7).all()

    made = recipe_engine.bundle(result.model, tmp_path / "b")
    assert json.loads((made.folder / "model.json").read_text())["picture"]["fit"] == "letterbox"
    assert 'key: "fit" value { string_value: "letterbox" }' in next(made.folder.rglob("config.pbtxt")).read_text()
    config = configparser.ConfigParser()
    config.read(made.folder / "deepstream/config_infer.txt")
    keys = ("maintain-aspect-ratio", "symmetric-padding", "model-color-format", "net-scale-factor")
    assert [config["property"][key] for key in keys] == ["1", "0", "1", "1"]
    assert config["property"]["crop-objects-to-roi-boundary"] == "1"  # or a box that reaches the padding is dropped
    assert any("pads a letterbox with 0" in note for note in made.notes)


@pytest.mark.parametrize(("fit", "size"), [("squash", (50, 70)), ("crop", (40, 80))])
def test_deepstream_gets_the_same_crop_as_the_host(tmp_path, fit, size):
    source = saved(tmp_path / "m.onnx", "g (float[1,3,8,16] x) => (float[1,384] y) { y = Flatten(x) }")
    model = convert(source, task="embedding", pixels="raw", fit=fit, crop_ratio=0.8).model
    folder = recipe_engine.bundle(model, tmp_path / "b").folder / "deepstream"
    assert "infer-dims=3;10;20" in (folder / "config_infer.txt").read_text()
    image = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    scaled = np.float32(Image.fromarray(image).resize((20, 10), Image.Resampling.BILINEAR)).transpose(2, 0, 1)
    [found] = CpuModel(onnx.load(folder / "model.onnx")).run({"x": scaled[None]}).values()
    with recipe_engine.load(model) as loaded:
        np.testing.assert_array_equal(found, loaded(image).embedding[None])
