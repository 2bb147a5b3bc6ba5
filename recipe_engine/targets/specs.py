"""Ranges of releases, such as ">=7.1,<8.5", "8.5" or "<8 || rtx".

A version in a range stands for all that begin with it: "<=8.5" covers 8.5.3, and ">8.5" starts at 8.6.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from recipe_engine.errors import InputError

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_CLAUSE = re.compile(r"(?P<sign>[<>=!]=|[<>])?\s*(?:(?P<rtx>rtx)|v?(?P<version>\d{1,3}(?:\.\d{1,3}){0,2})(?:\.[x*])?)")


def parse_version(text: str) -> tuple[int, ...]:
    return tuple(int(part) for part in text.split("."))


@lru_cache(maxsize=4096)
def covers(spec: str, version: tuple[int, ...], is_rtx: bool) -> bool:
    # Every clause is read, so that a mistake in a range shows on any target.
    verdicts = [[_holds(clause, spec, version, is_rtx) for clause in side.split(",")] for side in spec.split("||")]
    return any(all(side) for side in verdicts)


def _holds(clause: str, spec: str, version: tuple[int, ...], is_rtx: bool) -> bool:
    clause = clause.strip().lower()
    if clause == "*":
        return True
    found = _CLAUSE.fullmatch(clause)
    sign = (found and found["sign"]) or "=="
    if not found or (found["rtx"] and sign not in ("==", "!=")):
        raise InputError(
            f"`{spec}` is not a range of targets", help='write one like ">=7.1,<8.5", "8.5", "<8 || rtx" or "!=rtx"'
        )
    if found["rtx"]:
        return COMPARISONS[sign](is_rtx, True)
    bound = parse_version(found["version"])
    return COMPARISONS[sign](version[: len(bound)], bound)
