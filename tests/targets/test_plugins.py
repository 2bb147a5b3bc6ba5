import pytest

from recipe_engine.targets.check import check_model
from recipe_engine.targets.plugins import check_plugin
from recipe_engine.targets.releases import resolve_target
from tools.agreement.probes import BATCHED, EFFICIENT, plugin

SCORES = [1, 50, 3]


def efficient(boxes=(1, 50, 4), scores=SCORES, **changes):
    attributes = {key: value for key, value in (EFFICIENT | changes).items() if value is not None}
    return plugin("EfficientNMS_TRT", [boxes, scores], 4, attributes)


def batched(boxes=(1, 50, 1, 4), op="BatchedNMS_TRT", scores=SCORES, **changes):
    attributes = {key: value for key, value in (BATCHED | changes).items() if value is not None}
    return plugin(op, [boxes, scores], 4, attributes)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (efficient(), "8.2"),
        (efficient(boxes=[1, 50, 3, 4]), "11"),
        (efficient(class_agnostic=0), "8.5"),
        (efficient(class_agnostic=1, plugin_version="1"), "8.6"),
        (batched(), "7.1"),
        (batched(boxes=[1, 50, 3, 4], shareLocation=0), "10.3"),
        (batched(topK=100), "8.4"),
        (batched([2, 50, 1, 4], "BatchedNMSDynamic_TRT", [2, 50, 3]), "8.5"),
    ],
)
def test_a_node_within_its_contract_has_no_findings(model, target):
    report = check_model(model, resolve_target(target))
    assert report.blockers + report.warnings == ()


@pytest.mark.parametrize(
    ("model", "target", "message", "first_release"),
    [
        (efficient(), "7.1", "has no EfficientNMS_TRT plugin", "8.0"),
        (efficient(), "rtx", "none of NVIDIA's plugins", "8.0"),
        (batched(), "7.0", "cannot import a plugin node", "7.1"),
        (batched(), "11", "has no BatchedNMS_TRT plugin", "7.1"),
        (batched(op="BatchedNMSDynamic_TRT"), "7.1", "has no BatchedNMSDynamic_TRT", "7.2"),
        (batched(op="BatchedNMS_TRTT"), "8.5", "neither an operator", None),
        (efficient(scores=[1, 3, 50]), "8.5", "with B = 1, N = 50, not [1, 3, 50]", None),
        (batched(boxes=[1, 50, 4]), "8.5", "boxes must be [B, N, 1, 4], not [1, 50, 4]", None),
        (batched(shareLocation=0), "8.5", "boxes must be [B, N, C, 4] with C = 3", None),
        (batched(numClasses=4), "8.5", "C = 4", None),
        (efficient(iou_threshold=1), "8.5", "iou_threshold must be FLOAT, not INT", None),
        (efficient(max_output_boxes=10.0), "8.5", "must be INT, not FLOAT", None),
        (efficient(iou_threshold=0.0), "8.5", "must be above 0", None),
        (efficient(box_coding=None), "8.5", "needs the attribute box_coding", "8.0"),
        (batched(clipBoxes=None), "7.1", "needs the attribute clipBoxes", "7.2"),
        (efficient(class_agnostic=1), "8.5", "ignores class_agnostic in this release", "8.6"),
        (efficient(plugin_version=1), "8.5", "plugin_version must be STRING", None),
        (batched([2, 50, 1, 4], scores=[2, 50, 3]), "8.5", "workspace of one image", "8.6"),
        (batched(topK=4097), "8.5", "at most 4096", None),
        (batched(keepTopK=30), "8.5", "reports no detections", None),
        (batched(topK=100), "8.2", "reads past each row", "8.4"),
    ],
)
def test_blockers(model, target, message, first_release):
    [blocker] = check_model(model, resolve_target(target)).blockers
    assert message in blocker.message
    assert (blocker.node, blocker.first_release) == ("nms", first_release)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (efficient(score_threshold=1e-8), "below 0.007"),
        (efficient(clip=1), "ignores the attribute clip"),
        (batched(isNormalized=0), "adds 1"),
        (batched(isNormalized=None), "has no isNormalized"),
    ],
)
def test_traps_are_warnings(model, message):
    report = check_model(model, resolve_target("8.5"))
    assert report.ok
    assert [message in warning.message for warning in report.warnings] == [True]


def test_a_contract_can_be_checked_with_no_model():
    def messages(attributes, inputs=2, **options):
        found = check_plugin("EfficientNMS_TRT", inputs=inputs, outputs=4, attributes=attributes, **options)
        return [finding.message for finding in found]

    assert messages(dict.fromkeys(EFFICIENT)) == []
    assert messages(EFFICIENT | {"class_agnostic": 1}) == []
    assert "ignores class_agnostic" in messages(EFFICIENT | {"class_agnostic": 1}, target=resolve_target("8.5"))[0]
    assert "must be FLOAT" in messages(EFFICIENT | {"iou_threshold": 1})[0]
    assert "the node has 1" in messages(EFFICIENT, inputs=1)[0]
    assert messages({key: EFFICIENT[key] for key in list(EFFICIENT)[1:]})
