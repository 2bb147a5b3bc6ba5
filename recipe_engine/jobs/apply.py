"""Convert a model with a recipe, and build its engine."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

from recipe_engine.convert.dumping import step_dumper
from recipe_engine.convert.phases import Outcome, rewrite_and_prove
from recipe_engine.convert.picking import Pick, choose_recipe
from recipe_engine.convert.request import Shapes, make_request, refuse_converted
from recipe_engine.convert.source import Source
from recipe_engine.errors import BuildError, InputError
from recipe_engine.files import PathLike, check_output, refuse_overwriting
from recipe_engine.graph.files.models import load_model_and_files, save_model
from recipe_engine.images.loading import find_pictures
from recipe_engine.jobs.build import BuildResult, default_engine_path, save_cache, trtexec_advice
from recipe_engine.jobs.build import build as build_engine
from recipe_engine.jobs.int8 import int8_request
from recipe_engine.jobs.labels import exporters_labels, read_labels
from recipe_engine.jobs.origin import origin_of
from recipe_engine.language.catalog import find_recipe
from recipe_engine.language.loader import load_recipe
from recipe_engine.metadata import ModelInfo, write_info
from recipe_engine.precision.choice import Fp16Report
from recipe_engine.precision.int8.report import Int8Report
from recipe_engine.runtime.installing import install_advice
from recipe_engine.runtime.machine import why_not_buildable
from recipe_engine.runtime.options import BuildOptions, validate
from recipe_engine.runtime.plan import lasting_options, make_plan
from recipe_engine.targets.findings import CheckReport
from recipe_engine.targets.releases import resolve_target
from recipe_engine.tasks.framing import inner_info
from recipe_engine.tasks.registry import task_of
from recipe_engine.verdict import Verification


@dataclass(frozen=True)
class ApplyResult:
    model: Path
    info: ModelInfo
    notes: tuple[str, ...]  # what changes for the caller, and what is lossy
    check: CheckReport
    verification: Verification | None
    build: BuildResult | None
    trtexec: str | None  # the command that builds the engine on the target, where none was built here
    fp16: Fp16Report | None = None  # which nodes stay FP32, and why
    int8: Int8Report | None = None  # how INT8 was chosen, and what it costs

    @property
    def engine(self) -> Path | None:
        return self.build.engine if self.build else None

    def to_json(self) -> dict[str, Any]:
        record = self.info.to_json()
        return {
            "model": str(self.model),
            "engine": str(self.engine) if self.engine else None,
            **{key: record[key] for key in _RECORD_KEYS},
            "notes": list(self.notes),
            "check": self.check.to_json(),
            "verification": self.verification.to_json() if self.verification else None,
            "build": self.build.to_json() if self.build else None,
            "trtexec": self.trtexec,
            "fp16": self.fp16.to_json() if self.fp16 else None,
            "int8": self.int8.to_json() if self.int8 else None,
        }


_RECORD_KEYS = (
    "recipe",
    "recipe_version",
    "target",
    "precision",
    "batch",
    "parameters",
    "inputs",
    "task",
    "detection",
    "classification",
    "labels",
)


def apply(
    recipe: PathLike | None,
    model: PathLike,
    *,
    output: PathLike | None = None,
    engine: PathLike | None = None,
    target: str | None = None,
    input_shape: Shapes | None = None,
    batch: int | str | Sequence[int] | None = None,
    precision: str = "fp32",
    parameters: Mapping[str, Any] | None = None,
    images: PathLike | Iterable[PathLike] | None = None,
    verify: bool = True,
    build: bool = True,
    dump_steps: PathLike | None = None,
    progress: Callable[[str], None] | None = None,
    data: PathLike | None = None,
    max_loss: float | None = None,
    quantization: str | None = None,
    labels: PathLike | None = None,
    frame: str | Sequence[int] | None = None,
    **build_options: Any,
) -> ApplyResult:
    """Rewrite `model` with `recipe` (if None: the one that fits, else `generic`); then check, verify and build."""
    report = progress or (lambda message: None)
    if engine is not None and not build:
        raise InputError("--engine and --no-build contradict each other", help="leave one out")
    release = resolve_target(target)
    options = BuildOptions.of(precision=precision, **build_options)
    if images is not None and not verify and options.precision != "int8":
        raise InputError("--images and --no-verify contradict each other", help="leave one out")
    validate(options, release)
    images = images if images is None or isinstance(images, str | os.PathLike) else list(images)
    pictures = find_pictures(images)
    int8 = int8_request(release, options, pictures, data, max_loss, quantization)
    if labels is not None:
        read_labels(labels, None)  # a faulty file is refused before the long work

    named = None if recipe is None else load_recipe(find_recipe(recipe))
    proto, source_files = load_model_and_files(model)
    refuse_converted(proto, model)
    source = Source(proto)
    pick = Pick(named) if named else choose_recipe(source, release, report)
    chosen = pick.recipe
    with pick.explaining_errors():
        request = make_request(
            chosen,
            release,
            input_shape=input_shape,
            batch=batch,
            precision=precision,
            parameters=parameters,
            frame=frame,
        )
    model_path = Path(output) if output is not None else Path(model).with_name(f"{Path(model).stem}.trt.onnx")
    engine_path = Path(engine) if engine is not None else default_engine_path(model_path)
    inputs = [*source_files, chosen.path, *pictures, *([labels] if labels is not None else [])]
    for path, others in [(model_path, inputs), *([(engine_path, [*inputs, model_path])] if build else [])]:
        refuse_overwriting(path, *others)
        check_output(path)
    obstacle = why_not_buildable(release) if build else None
    if obstacle and engine is not None:
        advice = f"{install_advice(release)}; without --engine, you get the trtexec line for the target machine"
        raise BuildError(f"cannot build {engine} here: {obstacle}", help=advice)

    how = "" if named else ", since no recipe fits this model," if pick.miss else ", which fits this model,"
    report(f"applying {chosen.name} {chosen.version}{how} for {release.title}")
    observe = step_dumper(Path(dump_steps)) if dump_steps is not None else None
    with pick.explaining_errors():
        outcome = rewrite_and_prove(
            source, chosen, request, pictures=pictures if verify else None, observe=observe, progress=report, int8=int8
        )
    labels_note = _add_labels(outcome, proto, labels)
    del source, proto
    outcome.info.build |= lasting_options(options)
    given = {
        "input_shape": input_shape,
        "batch": request.batch,
        "parameters": {name: request.parameters.get(name, value) for name, value in (parameters or {}).items()},
        "frame": request.frame and "{}x{}".format(*request.frame),
        "images": images,
        "data": data,
        "max_loss": max_loss,
        "quantization": quantization,
        "labels": labels,
        "verify": verify,
        **{name: value for name, value in options.given().items() if name != "precision"},
    }
    outcome.info.origin = origin_of(chosen, source_files, model_path, given)
    write_info(outcome.model, outcome.info)
    notes = [*pick.notes, *outcome.notes]
    guessing = inner_info(outcome.info) if outcome.info.frame else outcome.info
    notes += filter(None, [*(feed.guess_note for feed in guessing.inputs), labels_note])
    notes += outcome.verification.notes if outcome.verification else ()
    plan = make_plan(outcome.model, release, options)
    save_model(outcome.model, model_path)
    line, built = None, None
    if obstacle or not build:
        line, line_notes = trtexec_advice(outcome.model, plan, model_path, engine_path)
        notes += [f"no engine was built: {obstacle}"] * bool(obstacle) + line_notes
    else:
        try:
            built = build_engine(model_path, engine=engine_path, progress=progress, **options.given())
        except BuildError as error:
            error.details.append(f"the converted model is kept as {model_path}; `recipe build` tries again")
            raise
        notes += [*built.notes, *save_cache(plan, model_path)]
    return ApplyResult(
        model_path,
        outcome.info,
        tuple(notes),
        outcome.check,
        outcome.verification,
        built,
        line,
        outcome.fp16,
        outcome.int8,
    )


def _add_labels(outcome: Outcome, source: onnx.ModelProto, path: PathLike | None) -> str | None:
    """Put the class names into the result's metadata. Returns a note where they do not fit its classes."""
    classes = task_of(outcome.info).class_numbers
    names, note = exporters_labels(source, classes) if path is None else read_labels(path, classes)
    if classes:
        outcome.info.labels = {str(number): name for number, name in names.items()}
    return note
