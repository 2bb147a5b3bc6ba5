"""A parsed pattern: the tree that the matcher walks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recipe_engine.errors import Location
from recipe_engine.language.named_patterns import NamedPattern


@dataclass(frozen=True)
class Capture:
    """Anything. The name `_` binds nothing."""

    name: str


@dataclass(frozen=True)
class Rest:
    """`*name`: the remaining inputs or outputs, as a list."""

    name: str


@dataclass(frozen=True)
class Literal:
    """A constant or attribute with this value; None demands that the operand is left out."""

    value: Any


@dataclass(frozen=True)
class Op:
    ops: tuple[str, ...]
    inputs: tuple[Term, ...]
    named: tuple[tuple[str, Term], ...]
    location: Location


@dataclass(frozen=True)
class Either:
    choices: tuple[Term, ...]


@dataclass(frozen=True)
class Named:
    name: str
    term: Term


@dataclass(frozen=True)
class Optional:
    term: Term


@dataclass(frozen=True)
class Upstream:
    term: Term
    within: int


Term = Capture | Rest | Literal | Op | Either | Named | Optional | Upstream


@dataclass(frozen=True, eq=False)
class Line:
    outputs: tuple[Capture | Rest, ...]
    choices: tuple[Op, ...]
    text: str  # as the author wrote it
    location: Location
    uses: tuple[NamedPattern, ...] = ()

    @cached_property
    def ops(self) -> tuple[str, ...]:
        return tuple(op for choice in self.choices for op in choice.ops)


@dataclass(frozen=True, eq=False)
class Pattern:
    lines: tuple[Line, ...]

    @property
    def root(self) -> Line:
        return self.lines[-1]

    @cached_property
    def definitions(self) -> dict[str, Line]:
        """The line that produces each named tensor."""
        return {output.name: line for line in self.lines for output in line.outputs if output.name != "_"}

    @cached_property
    def captures(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.name for term in self.terms() if _binds(term)))  # type: ignore[union-attr]

    def terms(self) -> Iterator[Term]:
        for line in self.lines:
            yield from line.outputs
            for choice in line.choices:
                yield from walk(choice)


def private_name(name: str, use: int) -> str:
    """A name inside one use of a named pattern. No recipe can write it."""
    return f"{name}#{use}"


def written_name(name: str) -> str:
    return name.partition("#")[0]


def is_private(name: str) -> bool:
    return name != written_name(name)


def _binds(term: Term) -> bool:
    return isinstance(term, Capture | Rest | Named) and term.name != "_" and not is_private(term.name)


def children(term: Term) -> tuple[Term, ...]:
    if isinstance(term, Op):
        return (*term.inputs, *(inner for _, inner in term.named))
    if isinstance(term, Either):
        return term.choices
    return (term.term,) if isinstance(term, Named | Optional | Upstream) else ()


def walk(term: Term) -> Iterator[Term]:
    yield term
    for child in children(term):
        yield from walk(child)
