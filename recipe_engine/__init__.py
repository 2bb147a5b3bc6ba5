"""Take ONNX models to verified TensorRT engines with declarative recipes.

What this module exports is the public API; docs/python.md describes it. Each job loads on first use,
so that importing the package imports neither onnx nor TensorRT.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from recipe_engine.errors import BuildError, ConversionError, InputError, RecipeEngineError, VerificationError
from recipe_engine.version import __version__

if TYPE_CHECKING:
    from recipe_engine.authoring.linting import lint
    from recipe_engine.authoring.listing.show import show_graph
    from recipe_engine.authoring.matches import match
    from recipe_engine.authoring.scaffold import new_recipe
    from recipe_engine.authoring.testing import run_tests
    from recipe_engine.deploy.bundle import bundle
    from recipe_engine.jobs.apply import apply
    from recipe_engine.jobs.bench import bench
    from recipe_engine.jobs.build import build
    from recipe_engine.jobs.check import check
    from recipe_engine.jobs.compare import compare
    from recipe_engine.jobs.evaluate import evaluate
    from recipe_engine.jobs.explain import explain
    from recipe_engine.jobs.origin import show_conversion
    from recipe_engine.jobs.recipes import list_recipes, show_recipe
    from recipe_engine.jobs.run import load, run

_HOMES = {
    "apply": "jobs.apply",
    "bench": "jobs.bench",
    "build": "jobs.build",
    "bundle": "deploy.bundle",
    "check": "jobs.check",
    "compare": "jobs.compare",
    "evaluate": "jobs.evaluate",
    "explain": "jobs.explain",
    "lint": "authoring.linting",
    "list_recipes": "jobs.recipes",
    "load": "jobs.run",
    "match": "authoring.matches",
    "new_recipe": "authoring.scaffold",
    "run": "jobs.run",
    "run_tests": "authoring.testing",
    "show_conversion": "jobs.origin",
    "show_graph": "authoring.listing.show",
    "show_recipe": "jobs.recipes",
}

__all__ = [
    "BuildError",
    "ConversionError",
    "InputError",
    "RecipeEngineError",
    "VerificationError",
    "__version__",
    "apply",
    "bench",
    "build",
    "bundle",
    "check",
    "compare",
    "evaluate",
    "explain",
    "lint",
    "list_recipes",
    "load",
    "match",
    "new_recipe",
    "run",
    "run_tests",
    "show_conversion",
    "show_graph",
    "show_recipe",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recipe_engine' has no attribute {name!r}")
    return getattr(importlib.import_module(f"recipe_engine.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
