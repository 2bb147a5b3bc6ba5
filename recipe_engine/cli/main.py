"""The `recipe` command. Each command imports its work when it runs, so that start-up stays quick."""

from __future__ import annotations

import importlib
import importlib.util
import sys

import typer

from recipe_engine.cli.console import print_json, say
from recipe_engine.errors import RecipeEngineError

COMMANDS = (
    "apply", "check", "explain", "verify", "build", "run", "bench", "bundle",
    "list", "show", "targets", "new", "match", "lint", "test",
)  # fmt: skip


def make_app() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(lambda: None)
    for name in COMMANDS:
        if importlib.util.find_spec(f"recipe_engine.cli.{name}"):
            app.command(name)(importlib.import_module(f"recipe_engine.cli.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        make_app()(arguments, prog_name="recipe")
    except RecipeEngineError as error:
        say(f"error: {error}")
        if "--json" in arguments:
            print_json({"ok": False, "error": error.to_json()})
        sys.exit(error.exit_status)
