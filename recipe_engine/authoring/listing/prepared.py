"""A model as a recipe's steps see it."""

from __future__ import annotations

import onnx

from recipe_engine.convert.interpreter import Interpreter
from recipe_engine.convert.request import Shapes, make_request
from recipe_engine.files import bundled_folder
from recipe_engine.language.loader import load_recipe
from recipe_engine.precision.fp16_sources import import_as_fp32
from recipe_engine.steps.state import Conversion
from recipe_engine.targets.releases import resolve_target


def prepare(source: onnx.ModelProto, input_shape: Shapes | None = None) -> Conversion:
    """After `include: lib/prepare`, which does the same for every target."""
    recipe = load_recipe(bundled_folder("recipes") / "lib" / "prepare.yaml")
    request = make_request(recipe, resolve_target("rtx"), input_shape=input_shape)
    conversion = Conversion(import_as_fp32(source).model, request)
    Interpreter(conversion, recipe).run(recipe.steps)
    return conversion
