"""Einsum's equations as lists of numbers, one for each axis, and back."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


def einsum_labels(equation: str, ranks: Sequence[int]) -> list[list[int]]:
    """The labels of each input's axes, and last the result's. The axes of an ellipsis count back from -1."""
    terms, arrow, result = str(equation).replace(" ", "").partition("->")
    inputs = [_labels(term, rank) for term, rank in zip(terms.split(","), ranks, strict=True)]
    used = [label for labels in inputs for label in labels]
    if not arrow:
        result = "..." + "".join(chr(label) for label in sorted(used) if label > 0 and used.count(label) == 1)
    unnamed = len({label for label in used if label < 0}) if "..." in result else 0
    return [*inputs, _labels(result, len(result.replace("...", "")) + unnamed)]


def einsum_equation(terms: Sequence[Sequence[int]]) -> str:
    """The equation for such labels, in small letters alone."""
    labels = sorted({label for term in terms for label in term})
    if len(labels) > len(string.ascii_lowercase):
        raise ValueError(f"{len(labels)} labels are more than there are small letters")
    *inputs, result = ("".join(string.ascii_lowercase[labels.index(label)] for label in term) for term in terms)
    return f"{','.join(inputs)}->{result}"


def _labels(term: str, rank: int) -> list[int]:
    parts = _TERM.fullmatch(term)
    unnamed = rank - len(term.replace("...", ""))
    if not parts or unnamed < 0 or (unnamed and not parts[2]):
        raise ValueError(f"`{term}` does not describe {rank} axes")
    return [*map(ord, parts[1]), *range(-unnamed, 0), *map(ord, parts[3])]
