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


def test_an_install_from_a_wheel_or_from_git_converts(tmp_path):
    pip, recipe = tmp_path / "env/bin/pip", tmp_path / "env/bin/recipe"
    shutil.copy(ROOT / "examples/shapes/shapes.onnx", tmp_path / "model.onnx")
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(pip, "install", "--no-compile", f"{next(tmp_path.glob('*.whl'))}[rtx]", cwd=tmp_path)
    run(recipe, "apply", "ssd_tf2.yaml", "model.onnx", cwd=tmp_path)
    assert (tmp_path / "model.engine").stat().st_size > 50_000

    checkout = ROOT.as_uri().replace("//", "//localhost", 1)  # old pips need a host
    run(pip, "uninstall", "--yes", "recipe-engine", cwd=tmp_path)
    run(pip, "install", "--no-compile", f"recipe-engine[rtx] @ git+{checkout}", cwd=tmp_path)
    run(recipe, "apply", "ssd_tf2.yaml", "model.onnx", "-o", "again.onnx", "--no-build", cwd=tmp_path)
    assert (tmp_path / "again.onnx").stat().st_size > 50_000
    shutil.rmtree(tmp_path / "env")
