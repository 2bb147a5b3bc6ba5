"""What users stored with format 1. The files in format1/ are never rewritten."""

import json
from dataclasses import replace
from pathlib import Path

import onnx
import pytest

import recipe_engine
from recipe_engine.metadata import read_info
from recipe_engine.runtime.stamp import read_stamp

from ..support import ROOT

STORED = Path(__file__).with_name("format1")
PICTURE = ROOT / "examples" / "shapes" / "pictures" / "shapes1.png"


def test_stored_recipes_pass_their_tests():
    assert recipe_engine.lint(STORED).findings == ()
    result = recipe_engine.run_tests(STORED, target="8.5")
    assert result.ok, str(result)
    assert len(result.tests) >= 5


@pytest.mark.parametrize("form", ["efficient", "none", "portable"])
def test_a_stored_model_is_checked_verified_run_and_bundled(form, tmp_path):
    model, source = STORED / f"yolo_{form}.onnx", tmp_path / "yolo.onnx"
    onnx.save(onnx.parser.parse_model((STORED / "tests" / "yolo.onnxtxt").read_text()), source)
    assert recipe_engine.check(model).ok
    assert recipe_engine.compare(source, model).ok
    (prediction,) = recipe_engine.run(model, PICTURE).predictions
    found = [[each.class_id, each.score, *each.box] for each in prediction.detections[:3]]
    assert found == [pytest.approx(row, rel=1e-3) for row in json.loads((STORED / "detections.json").read_text())]
    assert "infer.py" in recipe_engine.bundle(model, tmp_path / "bundle").files


def test_a_stored_record_keeps_its_batch_and_precision():
    info = read_info(onnx.load(STORED / "yolo_portable.onnx"))
    assert (info.batch, info.precision, info.inputs[0].shape[0]) == ([1, 2, 4], "fp16", -1)
    assert info.fp32_nodes


def test_a_stored_engine_still_tells_its_record(tmp_path):
    """An engine carries the record as its name."""
    found = read_stamp((STORED / "engine_name.txt").read_text().strip(), tmp_path / "yolo.engine")
    assert found == replace(read_info(onnx.load(STORED / "yolo_portable.onnx")), fp32_nodes=[])
