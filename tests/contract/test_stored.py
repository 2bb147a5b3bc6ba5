"""What users stored with format 1. The files in format1/ are never rewritten."""

import json
from pathlib import Path

import onnx
import pytest

import recipe_engine

from ..support import ROOT

STORED = Path(__file__).with_name("format1")
PICTURE = ROOT / "examples" / "shapes" / "pictures" / "shapes1.png"


def test_stored_recipes_pass_their_tests():
    assert recipe_engine.lint(STORED).findings == ()
    result = recipe_engine.run_tests(STORED, target="8.5")
    assert result.ok, str(result)
    assert len(result.tests) >= 5


@pytest.mark.parametrize("form", ["efficient", "none"])
def test_a_stored_model_is_checked_verified_run_and_bundled(form, tmp_path):
    model, source = STORED / f"yolo_{form}.onnx", tmp_path / "yolo.onnx"
    onnx.save(onnx.parser.parse_model((STORED / "tests" / "yolo.onnxtxt").read_text()), source)
    assert recipe_engine.check(model).ok
    assert recipe_engine.compare(source, model).ok
    (prediction,) = recipe_engine.run(model, PICTURE).predictions
    found = [[each.class_id, each.score, *each.box] for each in prediction.detections[:3]]
    assert found == [pytest.approx(row, rel=1e-3) for row in json.loads((STORED / "detections.json").read_text())]
    assert "infer.py" in recipe_engine.bundle(model, tmp_path / "bundle").files
