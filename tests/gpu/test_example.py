"""The trained example as a real FP16 engine, and its bundle on the machine that it is for."""

import os
import subprocess
import sys

import pytest

import recipe_engine
from examples.shapes.evaluate import evaluate

from ..support import ROOT
from .support import NEEDS_A_GPU, OPTIONS, TARGET, timing_cache

pytestmark = NEEDS_A_GPU
SHAPES = ROOT / "examples" / "shapes"


def test_the_fp16_engine_keeps_the_accuracy_and_its_bundle_checks_itself(convert, tmp_path):
    options = {"timing_cache": timing_cache("shapes", tmp_path), **OPTIONS}
    result = convert(SHAPES / "shapes.onnx", target=TARGET.name, precision="fp16", build=True, **options)
    accuracy = evaluate(result.engine)
    print(f"mAP as an FP16 engine: {accuracy:.4f}")
    assert accuracy == pytest.approx(evaluate(SHAPES / "shapes.onnx"), abs=0.005)

    folder = recipe_engine.bundle(result.model, tmp_path / "bundle", images=SHAPES / "pictures", **options).folder
    for command in (["sh", "build.sh"], [sys.executable, "infer.py", "--check"]):
        done = subprocess.run(command, cwd=folder, env={**os.environ, "PYTHON": sys.executable}, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
