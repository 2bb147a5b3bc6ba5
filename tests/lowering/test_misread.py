"""RoiAlign in standard ops, and the attributes that a parser misreads in silence."""

import numpy as np
import onnx
import pytest

from recipe_engine.targets.check import check_model
from recipe_engine.targets.releases import resolve_target
from tests.graph.support import assert_same, converted, noise, one_node, ops, parse


def blockers(model, target):
    return check_model(onnx.shape_inference.infer_shapes(model), resolve_target(target)).blockers


def roi_align(opset, seed=0, **attributes):
    """Regions of every kind: tiny, inverted, and reaching outside the map."""
    random = np.random.default_rng(seed)
    regions, images = random.uniform(-8, 28, (9, 4)).astype(np.float32), random.integers(0, 2, 9)
    if "sampling_ratio" not in attributes:  # onnxruntime then fails on an inverted one
        regions = np.sort(regions.reshape(9, 2, 2), 1).reshape(9, 4)
    return one_node("RoiAlign", [[noise(2, 3, 7, 9)], [regions], images], opset, spatial_scale=0.5, **attributes)


@pytest.mark.parametrize("target", ["7.1", "8.2", "rtx"])
@pytest.mark.parametrize(
    ("opset", "settings"),
    [
        (11, {"sampling_ratio": 2, "output_height": 3, "output_width": 2}),
        (16, {"sampling_ratio": 1, "output_height": 2, "output_width": 4}),
        (16, {"sampling_ratio": 3, "coordinate_transformation_mode": "output_half_pixel"}),
    ],
)
def test_roi_align_is_lowered_exactly(target, opset, settings):
    source, feeds = roi_align(opset, **settings)
    result = converted(source, target)
    assert "RoiAlign" not in ops(result) and not blockers(result, target)
    assert_same(source, result, feeds)


@pytest.mark.parametrize(
    ("case", "attribute", "target"),
    [
        (one_node("Trilu", [[noise(3, 4)]], 14), "upper", "10.3"),
        (one_node("Trilu", [[noise(3, 4)]], 14), "upper", "rtx"),
        (roi_align(16), "sampling_ratio", "8.6"),
        (roi_align(11), "sampling_ratio", "8.5"),
    ],
)
def test_a_default_that_the_parser_gets_wrong_is_written_out(case, attribute, target):
    source, feeds = case
    [finding] = blockers(source, target)
    assert finding.stage == "run" and attribute in finding.message
    result = converted(source, target)
    assert attribute in onnx.printer.to_text(result.graph) and not blockers(result, target)
    assert_same(source, result, feeds)


def test_a_batch_first_lstm_is_a_blocker():
    model = parse(
        """g (float[2,5,3] x, float[1,16,3] w, float[1,16,4] r) => (float[2,5,1,4] y) {
            y = LSTM<hidden_size = 4, layout = 1>(x, w, r)
        }""",
        14,
    )
    assert any("takes the batch for the sequence" in each.message for each in blockers(model, "8.6"))
