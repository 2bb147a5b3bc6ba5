from __future__ import annotations

import json
from typing import Annotated

import typer

from recipe_engine.cli.console import JsonFlag, print_json
from recipe_engine.errors import InputError, did_you_mean

_FORMATS = ("text", "json", "sarif", "github")


def command(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Recipe files or names, or folders of them.")],
    style: Annotated[
        str | None,
        typer.Option("--format", metavar="|".join(_FORMATS), help="How findings are printed. Default: text."),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option("--base", metavar="REF", help="A git commit. A recipe changed since then needs a higher version."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the faults in recipes. Needs no model."""
    style = (style or ("json" if as_json else "text")).lower()
    if style not in _FORMATS:
        raise InputError(f"there is no format `{style}`", help=did_you_mean(style, _FORMATS))
    if as_json and style != "json":
        raise InputError(f"--json and --format {style} contradict each other", help="leave one out")
    from recipe_engine.authoring.lint_formats import github_lines, sarif
    from recipe_engine.authoring.linting import lint

    result = lint(paths, base=base)
    if style == "json":
        print_json(result.to_json())
    elif style == "sarif":
        print(json.dumps(sarif(result), indent=2))
    elif style == "github":
        print(*github_lines(result), str(result).rpartition("\n")[2], sep="\n")
    else:
        print(result)
    raise typer.Exit(0 if result.ok else 1)
