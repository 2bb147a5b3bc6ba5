"""Faults in a recipe's text. The loader gathers them all, so that one run shows every one."""

from __future__ import annotations

from dataclasses import dataclass

from recipe_engine.errors import InputError, Location

MOST_PROBLEMS = 200  # of one kind in one file


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    location: Location
    help: str = ""


class InvalidRecipe(InputError):
    """A recipe that cannot be loaded."""

    def __init__(self, *problems: Problem) -> None:
        first, *rest = problems
        others = [f"also: {problem.message}    {problem.location}" for problem in rest[:10]]
        super().__init__(first.message, help=first.help, location=first.location, details=others)
        self.problems = list(problems)


def invalid(code: str, message: str, location: Location, help: str = "") -> InvalidRecipe:
    return InvalidRecipe(Problem(code, message, location, help))
