"""The errors that users see. Each says what is wrong and how to fix it."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Location:
    """A place in a text file, counted from 1."""

    file: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class RecipeEngineError(Exception):
    """The base of every error that this package raises on purpose."""

    exit_status = 1

    def __init__(
        self, message: str, *, help: str = "", location: Location | None = None, details: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.help = help
        self.location = location
        self.details = list(details)

    def __str__(self) -> str:
        title = f"{self.message}    {self.location}" if self.location else self.message
        advice = [f"help: {self.help}"] if self.help else []
        return "\n  ".join([title, *self.details, *advice])

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": next(kind.__name__ for kind in type(self).__mro__ if kind.__module__ == __name__),
            "message": self.message,
            "help": self.help,
            "location": str(self.location) if self.location else None,
            "details": self.details,
        }


class InputError(RecipeEngineError):
    """Bad usage, or a file that cannot be read or written."""

    exit_status = 2


class ConversionError(RecipeEngineError):
    """The recipe does not fit the model, or the result does not fit the target."""


class VerificationError(RecipeEngineError):
    """The result differs from its source, or could not be compared with it."""


class BuildError(RecipeEngineError):
    """TensorRT is absent, or could not build or run the engine."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Advice for a misspelt word: the nearest known one, else the list of them."""
    choices = sorted(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if near:
        return f"did you mean `{by_lower_case[near[0]]}`?"
    return f"choose from {', '.join(choices)}" if 0 < len(choices) <= 30 else ""
