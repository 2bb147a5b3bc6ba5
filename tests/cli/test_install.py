"""The package as users get it, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from ..support import ROOT

pytestmark = pytest.mark.slow


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_converts_and_builds(kind, export, tmp_path):
    requirement = f"recipe-engine[rtx] @ git+{ROOT.as_uri().replace('//', '//localhost', 1)}"  # old pips need a host
    if kind == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
        requirement = f"{next(tmp_path.glob('*.whl'))}[rtx]"
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(tmp_path / "env/bin/pip", "install", "--no-compile", requirement, cwd=tmp_path)
    shutil.copy(export("ssd_mobilenet_v2_tf2"), tmp_path / "model.onnx")
    run(tmp_path / "env/bin/recipe", "apply", "ssd_tf2.yaml", "model.onnx", cwd=tmp_path)
    shutil.rmtree(tmp_path / "env")
    assert (tmp_path / "model.trt.onnx").stat().st_size > 20e6
    assert (tmp_path / "model.engine").stat().st_size > 10e6
