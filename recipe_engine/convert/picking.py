"""Which recipe fits a model, by each one's `applies_to`."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import onnx

from recipe_engine.convert.interpreter import Interpreter, StepReport
from recipe_engine.errors import ConversionError
from recipe_engine.language.catalog import catalog
from recipe_engine.language.loader import load_entries
from recipe_engine.language.parameters import resolve_parameters
from recipe_engine.language.recipe import Recipe
from recipe_engine.precision.fp16_sources import import_as_fp32
from recipe_engine.steps.state import Conversion, Request
from recipe_engine.targets.releases import Target


def fitting_recipe(source: onnx.ModelProto, target: Target, progress: Callable[[str], None]) -> Recipe:
    return pick_recipe(source, [recipe for recipe, _ in load_entries(catalog().values(), progress)], target)


def pick_recipe(source: onnx.ModelProto, recipes: Iterable[Recipe], target: Target) -> Recipe:
    model = import_as_fp32(source).model
    failures = []
    reports: list[StepReport] = []

    def observe(report: StepReport, conversion: Conversion) -> None:
        reports.append(report)

    for recipe in sorted((recipe for recipe in recipes if recipe.applies_to), key=lambda recipe: -recipe.priority):
        reports.clear()
        request = Request(target, resolve_parameters(recipe.parameters, {}, recipe.name))
        try:
            Interpreter(Conversion(model, request), recipe, observe, infers_shapes=False).run(recipe.applies_to)
        except ConversionError as error:
            passed = sum(not report.failed for report in reports)
            progress = max((miss.progress for miss in reports[-1].misses), default=0) if reports else 0
            failures.append(((passed, progress), recipe, error))
        else:
            return recipe
    details = []
    if failures:
        _, nearest, reason = max(failures, key=lambda failure: failure[0])
        details = [f"the nearest is {nearest.name}, whose test at {reason.location} failed:", *reason.details]
    raise ConversionError(
        "no recipe fits this model",
        details=details,
        help="`recipe apply generic MODEL` pins, folds and lowers any model; `recipe new` starts a recipe of your own",
    )
