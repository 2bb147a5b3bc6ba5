"""The interpreter of expressions. It calls nothing but the listed functions, and its cost is bounded."""

from __future__ import annotations

import ast
import operator
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from recipe_engine.errors import ConversionError, InputError
from recipe_engine.graph.ir import Tensor
from recipe_engine.graph.operands import SpellingError
from recipe_engine.graph.shapes import ShapeError
from recipe_engine.language.expressions import Expression, is_op
from recipe_engine.matching.functions import Functions
from recipe_engine.matching.values import Record, TooCostly, Unmet, limit_length, limit_size, show, weight

MOST_OPERATIONS = 1_000_000  # in one expression; 256 elements of an array count as one
LARGEST_INTEGER = 2**128

Scope = Mapping[str, Any]
BuildOp = Callable[[str, list[Any], dict[str, Any], int], list[Tensor]]
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_ORDERS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_MISTAKES = (TypeError, ValueError, ArithmeticError, AttributeError, KeyError, SpellingError, ShapeError)


class Evaluator:
    def __init__(self, functions: Functions, build: BuildOp | None = None) -> None:
        self.functions = functions
        self.build = build
        self.operations = 0

    def evaluate(self, expression: Expression, scope: Scope, outputs: int = 1) -> Any:
        """Raises Unmet where the model is at fault, and a located error where the recipe is."""
        self.operations = 0
        tree = expression.tree
        try:
            with np.errstate(all="ignore"):
                if outputs > 1 and isinstance(tree, ast.Call) and is_op(_callee(tree)):
                    return self.make_node(tree, scope, outputs)
                return self.visit(tree, scope)
        except IndexError as error:
            raise Unmet(str(error)) from None
        except (TooCostly, MemoryError, RecursionError) as error:
            message = f"`{str(expression)[:80]}` costs too much: {error}"
            raise InputError(message, location=expression.location, help="do less in one expression") from None
        except InputError as error:
            error.location = error.location or expression.location
            raise
        except _MISTAKES as error:
            raise ConversionError(
                f"cannot work out `{expression}`: {error}",
                location=expression.location,
                help="guard the step with a `where` or `when` that rules this case out",
            ) from None

    def holds(self, condition: Expression, scope: Scope) -> bool:
        return _truth(self.evaluate(condition, scope))

    def spend(self, operations: int) -> None:
        self.operations += operations
        if self.operations > MOST_OPERATIONS:
            raise TooCostly(f"more than {MOST_OPERATIONS:,} operations")

    def visit(self, node: ast.expr, scope: Scope) -> Any:
        result = getattr(self, f"visit_{type(node).__name__}")(node, scope)
        self.spend(1 + (weight(result) if isinstance(result, list | np.ndarray) else 0) // 4)
        return result.item() if isinstance(result, np.generic) else result

    def visit_Constant(self, node: ast.Constant, scope: Scope) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name, scope: Scope) -> Any:
        return scope.get(node.id)  # the loader has seen to it that only a skipped step leaves a name unset

    def visit_Attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        record = self.visit(node.value, scope)
        if record is None:
            return None
        if not isinstance(record, Record) or node.attr not in record.members:
            raise TypeError(f"{show(record)} has no `.{node.attr}`")
        return record.members[node.attr]

    def visit_List(self, node: ast.List | ast.Tuple, scope: Scope) -> list[Any]:
        return self.spread(node.elts, scope)

    visit_Tuple = visit_List

    def spread(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self.functions.items(self.visit(node.value, scope))
            else:
                items.append(self.visit(node, scope))
        return items

    def visit_Subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        whole = self.visit(node.value, scope)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        index = [self.visit(part, scope) for part in parts]
        if isinstance(whole, list) and len(index) == 1:
            return whole[index[0]]
        array = self.functions.array(whole)
        picks = [np.size(item) for item in index if isinstance(item, list | np.ndarray)]
        limit_size([*picks, *array.shape[len(picks) :]] if picks else [])
        return array[tuple(index)]

    def visit_Slice(self, node: ast.Slice, scope: Scope) -> slice:
        return slice(*(part and self.visit(part, scope) for part in (node.lower, node.upper, node.step)))

    def visit_IfExp(self, node: ast.IfExp, scope: Scope) -> Any:
        return self.visit(node.body if _truth(self.visit(node.test, scope)) else node.orelse, scope)

    def visit_BoolOp(self, node: ast.BoolOp, scope: Scope) -> Any:
        for part in node.values:
            value = self.visit(part, scope)
            if _truth(value) == isinstance(node.op, ast.Or):
                break
        return value

    def visit_UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> Any:
        value = self.visit(node.operand, scope)
        return not _truth(value) if isinstance(node.op, ast.Not) else -self.number(value)

    def number(self, value: Any) -> Any:
        return value if isinstance(value, int | float) else self.functions.array(value)

    def numbers(self, left: Any, right: Any) -> tuple[Any, Any]:
        left, right = self.number(left), self.number(right)
        if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
            limit_size(np.broadcast_shapes(left.shape, right.shape))
        return left, right

    def visit_BinOp(self, node: ast.BinOp, scope: Scope) -> Any:
        left, right = self.visit(node.left, scope), self.visit(node.right, scope)
        if isinstance(node.op, ast.Add) and isinstance(left, list) and isinstance(right, list):
            return left + right
        if isinstance(node.op, ast.Mult) and isinstance(left, list) and isinstance(right, int):
            limit_length(len(left) * right)
            return left * right
        left, right = self.numbers(left, right)
        if isinstance(node.op, ast.Pow) and isinstance(left, int) and isinstance(right, int) and right > 128:
            raise TooCostly("the power is too large")
        result = _ARITHMETIC[type(node.op)](left, right)
        if isinstance(result, complex):
            raise ValueError("the result is not a real number")
        if isinstance(result, int) and abs(result) > LARGEST_INTEGER:
            raise TooCostly("the number is too large")
        return result

    def visit_Compare(self, node: ast.Compare, scope: Scope) -> Any:
        left = self.visit(node.left, scope)
        for op, part in zip(node.ops, node.comparators, strict=True):
            right = self.visit(part, scope)
            outcome = self.compare(op, left, right)
            if not _truth(outcome):
                break
            left = right
        return outcome

    def compare(self, op: ast.cmpop, left: Any, right: Any) -> Any:
        if isinstance(op, ast.Is | ast.IsNot):
            return (left is right) == isinstance(op, ast.Is)
        if isinstance(op, ast.In | ast.NotIn):
            return any(self.functions.equal(left, item) for item in self.functions.items(right)) == isinstance(
                op, ast.In
            )
        if isinstance(op, ast.Eq | ast.NotEq) and not any(isinstance(side, np.ndarray) for side in (left, right)):
            return self.functions.equal(left, right) == isinstance(op, ast.Eq)
        return _ORDERS[type(op)](*self.numbers(left, right))

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp, scope: Scope) -> list[Any]:
        return [self.visit(node.elt, inner) for inner in self.loop(node.generators, scope)]

    visit_GeneratorExp = visit_ListComp

    def loop(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if not loops:
            yield scope
            return
        first = loops[0]
        names = [part.id for part in ast.walk(first.target) if isinstance(part, ast.Name)]
        for item in self.functions.items(self.visit(first.iter, scope)):
            self.spend(1)
            values = self.functions.items(item) if isinstance(first.target, ast.Tuple) else [item]
            inner = ChainMap(dict(zip(names, values, strict=True)), scope)  # type: ignore[arg-type]
            if all(_truth(self.visit(condition, inner)) for condition in first.ifs):
                yield from self.loop(loops[1:], inner)

    def visit_Call(self, node: ast.Call, scope: Scope) -> Any:
        if is_op(_callee(node)):
            return self.make_node(node, scope, 1)[0]
        return self.functions.table[_callee(node)](*self.spread(node.args, scope))

    def make_node(self, node: ast.Call, scope: Scope, outputs: int) -> list[Tensor]:
        assert self.build
        self.spend(100)
        named = {str(keyword.arg): self.visit(keyword.value, scope) for keyword in node.keywords}
        return self.build(_callee(node), self.spread(node.args, scope), named, outputs)


def _callee(call: ast.Call) -> str:
    assert isinstance(call.func, ast.Name)
    return call.func.id


def _truth(value: Any) -> bool:
    """An array is true where all of it is."""
    return bool(value.all()) if isinstance(value, np.ndarray) else bool(value)
