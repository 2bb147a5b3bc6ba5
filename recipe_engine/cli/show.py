from __future__ import annotations

import textwrap
from typing import Annotated

import typer

from recipe_engine.cli.console import JsonFlag, print_json


def command(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help="A recipe's name or file.")], as_json: JsonFlag = False
) -> None:
    """Describe a recipe and its parameters."""
    from recipe_engine.jobs.recipes import show_recipe

    info = show_recipe(recipe)
    if as_json:
        print_json(info.to_json())
        return
    print(f"{info.name} {info.version}: {info.summary}")
    if info.description:
        print(f"\n{textwrap.fill(info.description, 100)}")
    print(f"\nfile:    {info.path}\ntargets: {info.targets or 'all'}\nsteps:   {', '.join(info.steps)}")
    print("\nparameters, for --set NAME=VALUE:")
    for parameter in info.parameters:
        default = "" if parameter.default is None else f" (default: {parameter.default})"
        print(f"  {parameter.name}: {parameter.takes}{default}")
        print(textwrap.fill(parameter.help, 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
