"""Patterns: from text to the tree that the matcher walks."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recipe_engine.errors import Location
from recipe_engine.language.expressions import is_op, locate, parse_statements
from recipe_engine.language.problems import InvalidRecipe, invalid

DEFAULT_REACH = 8
MOST_TERMS = 300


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
    text: str
    location: Location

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


def _binds(term: Term) -> bool:
    return isinstance(term, Capture | Rest | Named) and term.name != "_"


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


def parse_pattern(text: str, origin: Location) -> Pattern:
    pattern = Pattern(tuple(_Parser(origin).line(statement) for statement in parse_statements(text, origin)))
    if sum(1 for _ in pattern.terms()) > MOST_TERMS:
        raise invalid("limit", f"the pattern has more than {MOST_TERMS} terms", origin, "split it into steps")
    produced: set[str] = set()
    for line in pattern.lines:
        for name in (output.name for output in line.outputs if output.name != "_"):
            if name in produced:
                raise invalid("syntax", f"the pattern produces `{name}` twice", line.location, "rename one")
            produced.add(name)
    return pattern


class _Parser:
    def __init__(self, origin: Location) -> None:
        self.origin = origin

    def fault(self, node: ast.AST, message: str, advice: str) -> InvalidRecipe:
        return invalid("syntax", message, locate(node, self.origin), advice)

    def line(self, statement: ast.stmt) -> Line:
        shape = "write `y = Op(x, attribute=value)`"
        if isinstance(statement, ast.Expr):
            targets: list[ast.expr] = []
        elif isinstance(statement, ast.Assign) and len(statement.targets) == 1:
            target = statement.targets[0]
            targets = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
        else:
            raise self.fault(statement, "a pattern's lines are assignments", shape)
        terms = self.sequence(targets)
        outputs = tuple(term for term in terms if isinstance(term, Capture | Rest))
        value = self.term(statement.value)
        choices = value.choices if isinstance(value, Either) else (value,)
        ops = tuple(choice for choice in choices if isinstance(choice, Op))
        if len(outputs) != len(terms) or len(ops) != len(choices):
            raise self.fault(statement, "a pattern's line names the outputs of an op", shape)
        return Line(outputs, ops, ast.unparse(statement), locate(statement, self.origin))

    def sequence(self, nodes: list[ast.expr]) -> tuple[Term, ...]:
        terms: list[Term] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                terms.append(self.term(node))
            elif isinstance(node.value, ast.Name) and not any(isinstance(term, Rest) for term in terms):
                terms.append(Rest(node.value.id))
            else:
                raise self.fault(node, "only one name in a list can have a `*`", "write `Concat(first, *rest)`")
        return tuple(terms)

    def term(self, node: ast.expr) -> Term:
        if isinstance(node, ast.Name):
            if is_op(node.id):
                raise self.fault(node, f"`{node.id}` is neither an op nor a capture", f"write `{node.id}()` for the op")
            return Capture(node.id)
        if isinstance(node, ast.NamedExpr):
            self.term(node.target)
            return Named(node.target.id, self.term(node.value))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return Either(tuple(self.term(part) for part in _alternatives(node)))
        if isinstance(node, ast.Call):
            return self.call(node)
        return Literal(self.literal(node))

    def literal(self, node: ast.expr) -> Any:
        try:
            value = ast.literal_eval(node)
        except (ValueError, TypeError, OverflowError):
            value = ...
        numbers = isinstance(value, list | tuple) and all(isinstance(item, int | float) for item in value)
        if not (numbers or value is None or isinstance(value, int | float | str)):
            advice = "capture the value here, and test it under `where`"
            raise self.fault(node, f"a pattern cannot hold `{ast.unparse(node)}`", advice)
        return value

    def call(self, node: ast.Call) -> Term:
        parts = _alternatives(node.func)
        names = tuple(part.id for part in parts if isinstance(part, ast.Name))
        keywords = {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
        if len(keywords) == len(node.keywords) and len(names) == len(parts):
            if names == ("optional",) and len(node.args) == 1 and not keywords:
                return Optional(self.term(node.args[0]))
            if names == ("upstream",) and len(node.args) == 1 and keywords.keys() <= {"within"}:
                within = self.literal(keywords["within"]) if keywords else DEFAULT_REACH
                if isinstance(within, int) and within >= 0:
                    return Upstream(self.term(node.args[0]), within)
            if all(map(is_op, names)):
                place = locate(node, self.origin)
                if "name" in keywords:
                    advice = "names change with every exporter: match on structure, shapes and constants"
                    raise invalid("name-match", "a pattern cannot match on a node's name", place, advice)
                named = tuple((name, self.term(value)) for name, value in keywords.items())
                return Op(names, self.sequence(node.args), named, place)
        advice = "use an op such as `Add(a, b)`, `optional(x)` or `upstream(Op(...), within=8)`"
        raise self.fault(node, f"a pattern cannot call `{ast.unparse(node.func)}` like this", advice)


def _alternatives(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return [*_alternatives(node.left), *_alternatives(node.right)]
    return [node]
