"""From a source model to a proven one, in memory: rewrite, check against the target, verify against the source."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

from recipe_engine.errors import ConversionError, InputError
from recipe_engine.files import PathLike
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.io import save_model
from recipe_engine.language.catalog import catalog
from recipe_engine.language.loader import load_entries
from recipe_engine.language.parameters import resolve_parameters
from recipe_engine.language.recipe import Recipe
from recipe_engine.metadata import ModelInfo, read_info
from recipe_engine.runtime.options import BuildOptions
from recipe_engine.steps.conversion import Conversion, Request
from recipe_engine.steps.convert import convert
from recipe_engine.steps.interpreter import Observer, StepReport
from recipe_engine.steps.picking import pick_recipe
from recipe_engine.targets.check import check_model
from recipe_engine.targets.findings import CheckReport, grouped_lines
from recipe_engine.targets.releases import Target
from recipe_engine.verify.comparison import verify
from recipe_engine.verify.report import Verification

Progress = Callable[[str], None]
Shapes = str | Sequence[int] | Sequence[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Outcome:
    model: onnx.ModelProto
    info: ModelInfo
    notes: list[str]
    check: CheckReport
    verification: Verification | None


def fitting_recipe(source: onnx.ModelProto, target: Target, progress: Progress) -> Recipe:
    return pick_recipe(source, [recipe for recipe, _ in load_entries(catalog().values(), progress)], target)


def make_request(
    recipe: Recipe,
    target: Target,
    *,
    input_shape: Shapes | None = None,
    batch: int | str | Sequence[int] | None = None,
    precision: str = "fp32",
    parameters: Mapping[str, Any] | None = None,
) -> Request:
    """From values as users type them."""
    options = BuildOptions.of(batch=batch, precision=precision)
    values = resolve_parameters(recipe.parameters, parameters or {}, recipe.name)
    return Request(target, values, parse_shapes(input_shape), options.batch, options.precision or "fp32")


def parse_shapes(given: Shapes | None) -> dict[str, tuple[int, ...]]:
    if isinstance(given, Sequence) and given and not isinstance(given[0], str):
        given = {"": given}
    shapes = {}
    for name, (low, _, high) in (BuildOptions.of(shapes=given or None).shapes or {}).items():
        if low != high or 0 in low:
            advice = "give one size for each axis, as in 1x3x640x640; --batch MIN:OPT:MAX gives a ranged batch"
            raise InputError("--input-shape takes one shape, with no empty axis", help=advice)
        shapes[name] = low
    return shapes


def refuse_converted(source: onnx.ModelProto, path: PathLike) -> None:
    if info := read_info(source):
        raise InputError(
            f"{path} is already converted, by the recipe {info.recipe} for the target {info.target}",
            help=f"`recipe build {path}` builds it; for other settings, apply the recipe to its source again",
        )


def rewrite_and_prove(
    source: onnx.ModelProto,
    recipe: Recipe,
    request: Request,
    *,
    pictures: Iterable[Path] | None = (),
    observe: Observer | None = None,
    progress: Progress = lambda message: None,
) -> Outcome:
    """Raises unless the target accepts the result and it equals its source. No `pictures` at all skips the latter."""
    model, info, notes = convert(source, recipe, request, observe)
    check = check_model(model, request.target)
    if check.blockers:
        raise ConversionError(
            f"{request.target.label} would reject the result",
            details=list(grouped_lines(check.blockers)),
            help="the recipe cannot rewrite these exactly: choose a newer --target, or add steps for them to a recipe",
        )
    verification = None
    if pictures is not None:
        progress("verifying against the source")
        verification = verify(source, model, info, list(pictures), progress)
        if not verification.ok:
            raise verification.error(
                f"nothing was written; `recipe match {recipe.name} MODEL` shows what the recipe read"
            )
    return Outcome(model, info, notes, check, verification)


def step_dumper(folder: Path) -> Observer:
    """Saves the model after each step that changed it."""
    saved: list[Path] = []

    def dump(report: StepReport, conversion: Conversion) -> None:
        if report.changed:
            title = re.sub(r"\W+", "_", report.step.title)
            saved.append(folder / f"{len(saved) + 1:02}_{title}.onnx")
            save_model(export_model(conversion.model), saved[-1])

    return dump
