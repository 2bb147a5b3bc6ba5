from __future__ import annotations

from typing import Annotated

import typer

from recipe_engine import shell
from recipe_engine.cli.console import JsonFlag, print_json, say


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The recipe's name, after its folder if any.")],
    schema: Annotated[
        bool, typer.Option("--schema", help="Also write the JSON Schema beside it, for completion in editors.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write NAME.yaml, a commented recipe that passes lint and test."""
    from recipe_engine.authoring.scaffold import new_recipe

    result = new_recipe(name, schema=schema)
    if as_json:
        print_json(result.to_json())
        return
    print(f"wrote {result.path}")
    path = shell.quote(str(result.path))
    say(f"edit it, then: recipe match {path} MODEL; recipe lint {path}; recipe test {path}")
