"""Real engines against their sources."""

import numpy as np
import onnx
import pytest

import recipe_engine
from recipe_engine.runtime.runner import Engine

from ..support.detectors import rows, save_photos
from ..support.suppression import RULE_SETS, detector, greedy, scenes_for
from .support import NEEDS_A_GPU, OPTIONS, TARGET, timing_cache

pytestmark = NEEDS_A_GPU


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ssd_mobilenet_v2_tf2", {"parameters": {"nms": "efficient"}}),
        ("ssd_mobilenet_v2_tf2", {"parameters": {"nms": "batched"}}),
        ("tf2_resnet_fpn", {}),
        ("tf1_plain", {"batch": "1:2:4", "parameters": {"nms": "batched"}}),
        ("retinanet_small_dynamo", {}),
        ("retinanet_tuned_torch2_slim", {"batch": "1:2:4", "parameters": {"nms": "portable"}}),
        ("reid_ibn_b_torch1", {"parameters": {"instance_norm": "plain"}}),
    ],
    ids=str,
)
def test_an_engine_matches_its_source(name, settings, export, convert, tmp_path):
    cache = timing_cache(name, tmp_path)
    result = convert(name, target=TARGET.name, build=True, timing_cache=cache, **settings, **OPTIONS)
    report = recipe_engine.compare(export(name), result.engine, images=save_photos(tmp_path / "photos"))
    print(name, settings, report)
    assert report.failures == []
    assert report.detections > 50 or report.tensors


@pytest.mark.parametrize("rules", list(RULE_SETS)[1:4])
@pytest.mark.parametrize("form", ["efficient", "batched", "portable"])
def test_each_form_equals_greedy_suppression(form, rules, tmp_path):
    onnx.save(detector(tmp_path, 48, 3, form, RULE_SETS[rules], target=TARGET.name).model, tmp_path / "tail.onnx")
    with Engine(recipe_engine.build(tmp_path / "tail.onnx", **OPTIONS).engine) as engine:
        for kind, boxes, keys in scenes_for(RULE_SETS[rules]):
            found = rows(engine.run({"corners": boxes[None], "keys": keys[None]}))
            np.testing.assert_allclose(found, greedy(boxes, keys, RULE_SETS[rules]), atol=1e-5, err_msg=kind)
