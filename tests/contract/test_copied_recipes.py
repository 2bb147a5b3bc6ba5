"""Recipes that users copied from 0.1.0, or built on its libraries. The files in bundled_0_1/ are never rewritten."""

import shutil
from pathlib import Path

import pytest

import recipe_engine

from ..support import ROOT

STORED = Path(__file__).with_name("bundled_0_1")
# One of each recipe's own tests, and a target that the test claims.
CASES = {
    "generic": ("folds shape arithmetic", "8.5"),
    "reid_ibn": ("8.5 is faster", "8.5"),
    "yolo_nms": (None, "8.5"),
    "ssd_tf2": ("each form of suppression", "8.5"),
    "ssd_tf1": ("the Loop goes", "8.5"),
    "ssd_resnet_fpn": ("five levels", "8.2"),
    "retinanet_torchvision": ("from the legacy exporter", "8.5"),
}
ON_LIB_SSD = """\
format: 1
name: mine
version: "1.0.0"
summary: Reads what lib/ssd found.
steps:
  - include: lib/ssd
  - require:
      - len(nms) == len(nms.iou) == len(nms.cap) == len(nms.threshold) == len(nms.column) == columns
      - 0 < same(scalar(nms.iou)) < 1 and dtype(nms.iou[0]) == "float32" and dtype(nms.cap[0]) == "int64"
      - decode.corners == same(nms.corners) and shape(decode.encodings)[1] == shape(heads.logits)[1]
      - is_constant([decode.y_step, decode.x_centre]) and decode.grown_h is not None
      - window == [0, 0, scalar(clip.bottom[0]), scalar(clip.right[0])] and len(scale) == 4
      - len(final_boxes) == len(survivors.boxes) == len(total.most) == images and len(frame.down) <= images
      - numbering.found in results.y and changes == [] and len(pairs.constant) == 4 and rank(boxes.corners) == 3
      - converter.scores == class_scores and len(background) == 1 and not is_agnostic
      - len(mask) == len(centre_boxes) == len(fewer_boxes) == 0
tests:
  - name: converts
    model_file: tests/ssd_tf2.onnx.xz
    target: "8.5"
    expect: {matches: {decode: 1, total: 1}}
"""
ON_RETINANET = """\
format: 1
name: mine
version: "1.0.0"
summary: Reads what the bundled recipe found.
steps:
  - include: retinanet_torchvision
  - require:
      - len(nms.iou) == len(result.most) == len(result.across) == images and dtype(nms.iou[0]) == "float32"
      - len(level.threshold) == len(level.top_k) == len(decode.wx) == len(decode.limit) == len(level)
      - len(unique(scalar(decode.right))) == 1 and numbering.first == filter.threshold == shortened.most == []
tests:
  - name: converts
    model_file: tests/retinanet.onnx.xz
    target: "8.5"
    expect: {matches: {nms: 1}}
"""


def copy_out(folder, with_libraries):
    shutil.copytree(STORED, folder, ignore=None if with_libraries else shutil.ignore_patterns("lib"))
    shutil.copytree(ROOT / "recipes" / "tests", folder / "tests")
    return folder


@pytest.mark.parametrize("with_libraries", [False, True])
def test_the_copies_load_without_a_finding(tmp_path, with_libraries):
    folder = copy_out(tmp_path / "copy", with_libraries)
    assert recipe_engine.lint([folder / f"{name}.yaml" for name in CASES]).findings == ()


@pytest.mark.slow
@pytest.mark.parametrize("with_libraries", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_copy_passes_its_own_test(tmp_path, name, with_libraries):
    only, target = CASES[name]
    path = copy_out(tmp_path / "copy", with_libraries) / f"{name}.yaml"
    result = recipe_engine.run_tests(path, only=only, target=target)
    assert result.ok and result.tests, str(result)


@pytest.mark.parametrize(
    ("text", "with_libraries"),
    [
        pytest.param(ON_LIB_SSD, False, id="ssd"),
        pytest.param(ON_LIB_SSD, True, id="copied ssd", marks=pytest.mark.slow),
        pytest.param(ON_RETINANET, False, id="retinanet", marks=pytest.mark.slow),
    ],
)
def test_an_includer_reads_the_steps_that_it_includes(tmp_path, text, with_libraries):
    path = copy_out(tmp_path / "copy", with_libraries) / "mine.yaml"
    path.with_name("retinanet_torchvision.yaml").unlink()
    path.write_text(text)
    result = recipe_engine.run_tests(path)
    assert result.ok and result.tests, str(result)
