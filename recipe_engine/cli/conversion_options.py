"""The flags that say how to convert, shared by `apply`, `match` and `verify`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from recipe_engine.errors import InputError
from recipe_engine.runtime.options import PRECISIONS

InputShapeOption = Annotated[
    list[str] | None,
    typer.Option(
        "--input-shape",
        metavar="[NAME:]SHAPE",
        help="Pin an input, as in 1x576x720x3. Default: the model's own shape, else the size that it resizes to.",
    ),
]
BatchOption = Annotated[
    str | None,
    typer.Option("--batch", metavar="N|MIN:OPT:MAX", help="A fixed or ranged batch. Default: the model's own, else 1."),
]
PrecisionOption = Annotated[
    str, typer.Option("--precision", metavar="|".join(PRECISIONS), help="The engine's precision.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A recipe parameter; `recipe show` lists them. May repeat."),
]
ImagesOption = Annotated[
    list[Path] | None, typer.Option("--images", metavar="DIR", help="Verify on these pictures, not on built-in ones.")
]


def parse_settings(settings: list[str] | None) -> dict[str, str]:
    pairs = [setting.partition("=") for setting in settings or ()]
    for name, sign, _ in pairs:
        if not sign:
            raise InputError(f"--set {name} has no value", help="write --set NAME=VALUE")
    return {name.strip(): value for name, _, value in pairs}
