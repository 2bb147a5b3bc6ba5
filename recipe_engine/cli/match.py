from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from recipe_engine.cli import conversion_options as conversion
from recipe_engine.cli.console import JsonFlag, TargetOption, print_json, say


def command(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help="A recipe's name or file.")],
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An ONNX model.", readable=False)],
    target: TargetOption = None,
    input_shape: conversion.InputShapeOption = None,
    batch: conversion.BatchOption = None,
    precision: conversion.PrecisionOption = "fp32",
    settings: conversion.SetOption = None,
    step: Annotated[
        str | None, typer.Option("--step", metavar="ID", help="Show only this step, with all its matches and misses.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show every step in full, included ones too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what each step of a recipe matches in a model, or its nearest misses. Writes nothing."""
    from recipe_engine.authoring.matches import match

    result = match(
        recipe,
        model,
        target=target,
        input_shape=input_shape,
        batch=batch,
        precision=precision,
        parameters=conversion.parse_settings(settings),
        step=step,
        progress=say,
    )
    if as_json:
        print_json(result.to_json())
    else:
        print(result.describe(in_full=everything or step is not None), flush=True)
    if result.error:
        say(f"error: {result.error}")
        raise typer.Exit(1)
