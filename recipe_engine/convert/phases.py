"""One whole conversion in memory: the recipe's steps, then what every result needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import onnx

from recipe_engine.convert.interpreter import Interpreter, Observer
from recipe_engine.errors import ConversionError, InputError
from recipe_engine.graph.edit import tidy
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.importing import import_model
from recipe_engine.language.recipe import Recipe
from recipe_engine.metadata import ModelInfo, write_info
from recipe_engine.precision.fp16 import mark_unfit_nodes, to_fp16
from recipe_engine.steps.batching.widen import CannotWiden
from recipe_engine.steps.state import Conversion, Request
from recipe_engine.steps.verbs import use
from recipe_engine.targets.check import check_model
from recipe_engine.targets.findings import CheckReport, grouped_lines
from recipe_engine.verify.comparison import verify
from recipe_engine.verify.report import Verification
from recipe_engine.version import __version__

_CLOSING_VERBS = ("pin_input", "fold_constants", "retype_input", "set_batch")


@dataclass(frozen=True)
class Outcome:
    model: onnx.ModelProto
    info: ModelInfo
    notes: list[str]
    check: CheckReport
    verification: Verification | None


def rewrite_and_prove(
    source: onnx.ModelProto,
    recipe: Recipe,
    request: Request,
    *,
    pictures: Iterable[Path] | None = (),
    observe: Observer | None = None,
    progress: Callable[[str], None] = lambda message: None,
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


def convert(
    source: onnx.ModelProto, recipe: Recipe, request: Request, observe: Observer | None = None
) -> tuple[onnx.ModelProto, ModelInfo, list[str]]:
    """The converted model, its record, and what changes for its caller. `source` stays as it is."""
    if recipe.targets and not request.target.satisfies(recipe.targets):
        raise ConversionError(
            f"the recipe {recipe.name} is for the targets {recipe.targets}, not for {request.target.label}",
            location=recipe.document.where("targets"),
            help="choose another --target or recipe",
        )
    conversion = Conversion(import_model(source), request)
    try:
        Interpreter(conversion, recipe, observe).run(recipe.steps)
        _close(conversion)
    except CannotWiden:
        if not conversion.batch_was_free or conversion.detection or request.keeps_own_batch:
            raise
        return convert(source, recipe, replace(request, keeps_own_batch=True), observe)
    except RecursionError:
        raise InputError(
            "the model or the recipe nests too deeply", help="flatten its Loops, Ifs or patterns"
        ) from None
    info = _record(conversion, recipe)
    result = export_model(conversion.model)
    write_info(result, info)
    return result, info, conversion.notes


def _close(conversion: Conversion) -> None:
    model = conversion.model
    model.held = []
    for verb in _CLOSING_VERBS:
        use(conversion, verb)
    if conversion.request.precision == "fp16":
        (to_fp16 if conversion.target.strongly_typed else mark_unfit_nodes)(model)
    use(conversion, "convert_opset")
    tidy(model)


def _record(conversion: Conversion, recipe: Recipe) -> ModelInfo:
    build: dict[str, Any] = {}
    for entry in recipe.build:
        build.update(entry["options"] if conversion.target.satisfies(entry.get("targets", "*")) else {})
    return ModelInfo(
        recipe=recipe.name,
        recipe_version=recipe.version,
        recipe_sha256=recipe.sha256,
        engine_version=__version__,
        target=conversion.target.name,
        precision=conversion.request.precision,
        parameters=conversion.parameters,
        inputs=conversion.feeds,
        batch=list(conversion.batch),
        task=conversion.task,
        detection=conversion.detection,
        fp32_nodes=[node.name for node in conversion.model.graph.all_nodes() if node.keeps_fp32],
        build=build,
        source={
            "inputs": [asdict(feed) for feed in conversion.source_feeds],
            "batched_inputs": conversion.batched_inputs,
            "outputs": conversion.output_sources,
            "cut": conversion.cut,
        },
    )
