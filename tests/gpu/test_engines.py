"""Real engines against their sources."""

import pytest

import recipe_engine

from ..support.detectors import save_photos
from .support import NEEDS_A_GPU, OPTIONS, TARGET, timing_cache

pytestmark = NEEDS_A_GPU


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ssd_mobilenet_v2_tf2", {"parameters": {"nms": "efficient"}}),
        ("ssd_mobilenet_v2_tf2", {"parameters": {"nms": "batched"}}),
        ("ssd_mobilenet_v2_tf2", {"parameters": {"nms": "portable"}}),
        ("tf2_resnet_fpn", {}),
        ("tf1_plain", {"batch": "1:2:4", "parameters": {"nms": "batched"}}),
        ("retinanet_r50_torch1", {}),
        ("retinanet_small_dynamo", {"parameters": {"nms": "efficient"}}),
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
