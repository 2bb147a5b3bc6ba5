"""List everything in a model file that a TensorRT release would refuse."""

from __future__ import annotations

import os
import shlex

from recipe_engine.files import PathLike
from recipe_engine.graph.io import load_model
from recipe_engine.targets.check import CheckReport, check_model
from recipe_engine.targets.releases import resolve_target


def check(model: PathLike, *, target: str | None = None) -> CheckReport:
    """Needs neither TensorRT nor a GPU. With no `target`: the installed TensorRT, else the newest known."""
    release = resolve_target(target)
    return check_model(load_model(model), release, model_name=shlex.quote(os.fspath(model)))
