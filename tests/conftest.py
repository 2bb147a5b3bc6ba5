import json
import os
from dataclasses import dataclass

import pytest

import recipe_engine
from recipe_engine.cli.main import main
from tools.models import packing

from .support import MODELS
from .support.detectors import SHAPES

os.environ["RECIPE_DEBUG"] = "1"  # a fault must fail its test, and not pass for a polite error


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    """Run the `recipe` command in this process."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """The path of a real export from tests/models, by name."""
    folder = tmp_path_factory.mktemp("exports")

    def unpack(name):
        path = folder / f"{name}.onnx"
        if not path.exists():
            packing.unpack(MODELS / f"{name}.onnx.xz", path)
        return path

    return unpack


@pytest.fixture
def convert(export, tmp_path):
    """Convert an export, named or by path, with no build and no verification unless asked."""

    def run(model, recipe=None, **settings):
        path = export(model) if isinstance(model, str) else model
        defaults = {"target": "8.5", "build": False, "verify": False, "input_shape": SHAPES.get(path.stem)}
        return recipe_engine.apply(recipe, path, **{"output": tmp_path / "result.onnx", **defaults, **settings})

    return run
