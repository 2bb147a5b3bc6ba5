"""List everything in a model file that a TensorRT release would refuse."""

from __future__ import annotations

import os
import shlex
from dataclasses import replace

from recipe_engine.files import PathLike
from recipe_engine.graph.files.models import load_model
from recipe_engine.metadata import read_info
from recipe_engine.targets.check import CheckReport, check_model
from recipe_engine.targets.releases import resolve_target


def check(model: PathLike, *, target: str | None = None) -> CheckReport:
    """Needs neither TensorRT nor a GPU. A converted model's `target` defaults to the one in its metadata."""
    release, proto = resolve_target(target), load_model(model)
    if target is None and (info := read_info(proto)):
        release = replace(resolve_target(info.target), origin="the model's own")
    return check_model(proto, release, model_name=shlex.quote(os.fspath(model)))
