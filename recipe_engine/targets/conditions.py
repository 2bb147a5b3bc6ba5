"""The conditions in the data files: `FACT SIGN VALUE`, such as "mode == cubic" or "type(0) in int32 int64".

A condition on a fact that is not known is false, so nothing is reported on a guess. A condition on a list holds
if it holds for any element. After <, <=, > or >=, a value may itself be a fact.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from recipe_engine.targets.specs import COMPARISONS

Facts = Callable[[str], Any]
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def all_hold(conditions: Iterable[str], facts: Facts) -> bool:
    return all(_holds(condition, facts) for condition in conditions)


def fill(message: str, facts: Facts) -> str:
    """Replace each {fact} with its value."""
    return re.sub(r"\{([\w()]+)\}", lambda found: str(facts(found[1])), message)


def _holds(condition: str, facts: Facts) -> bool:
    name, sign, values = _parse(condition)
    found = facts(name)
    if found is None:
        return False
    elements = found if isinstance(found, list) else [found]
    if sign in ("in", "=="):
        return any(element in values for element in elements)
    if sign in ("not_in", "!="):
        return any(element not in values for element in elements)
    bound = facts(values[0]) if isinstance(values[0], str) else values[0]
    numbers = [element for element in elements if isinstance(element, int | float)]
    return isinstance(bound, int | float) and any(COMPARISONS[sign](number, bound) for number in numbers)


@cache
def _parse(condition: str) -> tuple[str, str, tuple[Any, ...]]:
    name, sign, *words = condition.split()
    return name, sign, tuple(_literal(word) for word in words)


def _literal(word: str) -> Any:
    return float(word) if _NUMBER.fullmatch(word) else {"yes": True, "no": False}.get(word, word)
