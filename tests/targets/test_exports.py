import pytest

from recipe_engine.graph.files.models import load_model
from recipe_engine.targets.check import check_model
from recipe_engine.targets.releases import resolve_target

TARGETS = ("7.1", "8.4", "rtx")
slow = pytest.mark.slow


def messages(model, target):
    return " | ".join(blocker.message for blocker in check_model(model, resolve_target(target)).blockers)


# `causes` holds a blocker of each model for the two parsers that were run on it.
@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("ssd_mobilenet_v2_fpnlite_tf2", {"8.5.3": "K must be constant", "rtx": "uint8"}),
        pytest.param("ssd_mobilenet_v2_tf2", {"8.5.3": "uint8", "rtx": "uint8"}, marks=slow),
        pytest.param("ssd_resnet50_fpn_tf2", {"8.5.3": "uint8", "rtx": "uint8"}, marks=slow),
        pytest.param("ssdlite_mobilenet_v2_tf1", {"8.5.3": "[1024, 96, 150, 150]", "rtx": "no trip limit"}, marks=slow),
        pytest.param("retinanet_r50_torch1", {"8.5.3": "K must be constant", "rtx": "NonZero"}, marks=slow),
        pytest.param("retinanet_r50_v2_torch2", {"8.5.3": "K must be constant", "rtx": "NonZero"}, marks=slow),
        pytest.param("retinanet_r50_dynamo", {"8.5.3": "K must be constant", "rtx": "NonZero"}, marks=slow),
    ],
)
def test_every_raw_detector_is_flagged(export, name, causes):
    model = load_model(export(name))
    found = {target: messages(model, target) for target in {*TARGETS, *causes}}
    for target in TARGETS:
        assert "NonZero" in found[target] or "NonMaxSuppression" in found[target]
    for target, cause in causes.items():
        assert cause in found[target]


@slow
@pytest.mark.parametrize("name", ["reid_r50_ibn_a", "reid_fastreid_ibn"])
def test_the_exports_that_build_as_they_are_pass(export, name):
    assert messages(load_model(export(name)), "rtx") == ""
