"""Typed values that users set with `--set`, and that built-in steps take."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from recipe_engine.errors import InputError, Location, did_you_mean

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_NOUNS = {"int": "a whole number", "float": "a number", "bool": "true or false"}
_AMERICAN = {"colors": "colours"}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    help: str
    default: Any = None
    choices: tuple[str, ...] = ()
    min: float | None = None
    max: float | None = None
    required: bool = False
    location: Location | None = None
    is_overridden: bool = False  # by a recipe's `defaults`
    aliases: Mapping[str, str] = field(default_factory=dict, compare=False)  # other spellings of the choices

    @classmethod
    def of(cls, name: str, entry: Mapping[str, Any], location: Location | None = None) -> Parameter:
        return cls(name, **{**entry, "choices": tuple(entry.get("choices", ()))}, location=location)

    @property
    def kind(self) -> str:
        """What it takes, in words."""
        if self.type == "choice":
            return " | ".join(self.choices)
        noun = _NOUNS.get(self.type, self.type)
        if self.min is not None and self.max is not None:
            return f"{noun} from {self.min:g} to {self.max:g}"
        if self.min is not None:
            return f"{noun}, at least {self.min:g}"
        return noun if self.max is None else f"{noun}, at most {self.max:g}"

    def parse(self, value: Any) -> Any:
        """The typed value, from itself or from text. Raises ValueError."""
        if value is None:
            return None
        text = str(value).strip()
        if self.type == "text":
            return str(value)
        if self.type == "choice":
            by_lower_case = {choice.lower(): choice for choice in self.choices}
            if text.lower() in by_lower_case:
                return by_lower_case[text.lower()]
            for spelling, choice in [*by_lower_case.items(), *self.aliases.items()] if self.aliases else ():
                if _words(spelling) == _words(text):
                    return choice
        elif self.type == "numbers":
            if numbers := _numbers(value):
                return numbers
        elif self.type == "bool":
            if text.lower() in _TRUTH:
                return _TRUTH[text.lower()]
        elif (number := _number(text)) is not None and (self.type == "float" or number == int(number)):
            number = number if self.type == "float" else int(value if isinstance(value, int) else number)
            if (self.min is None or number >= self.min) and (self.max is None or number <= self.max):
                return number
        raise ValueError(f"`{self.name}` takes {self.kind}, not {text[:60]!r}")


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _words(text: str) -> list[str]:
    """Without case and separators, so that 0-255, 0..255, [0, 255] and "0 to 255" are one spelling."""
    words = re.findall(r"(?<!\w)-\d+|\d+(?:\.\d+)?|[a-z]+", text.lower())
    return [word.removesuffix(".0") for word in words if word != "to"]


def _numbers(value: Any) -> list[float] | None:
    """From a sequence, or from text with any of the usual brackets and separators."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        words = [str(item) for item in value]
    else:
        text = str(value).strip(" \t\n\"'[](){},;")
        # With semicolons between the numbers, a comma is a decimal comma.
        words = re.split(r"[\s;]+", text.replace(",", ".")) if ";" in text else re.split(r"\s*,\s*|\s+", text)
    numbers = [number for number in map(_number, words) if number is not None]
    return numbers if len(numbers) == len(words) else None


def resolve_parameters(declared: Mapping[str, Parameter], given: Mapping[str, Any], recipe: str) -> dict[str, Any]:
    values = {name: parameter.default for name, parameter in declared.items()}
    listing = f"`recipe show {recipe}` lists the parameters"
    for written, value in given.items():
        name = str(written).strip().lower().replace("-", "_")
        name = name if name in declared else _AMERICAN.get(name, name)
        if name not in declared:
            advice = "; ".join(filter(None, [listing, did_you_mean(name, declared)]))
            raise InputError(f"the recipe {recipe} has no parameter `{written}`", help=advice)
        try:
            values[name] = declared[name].default if value is None else declared[name].parse(value)
        except ValueError as error:
            raise InputError(str(error), help=listing) from None
    return values
