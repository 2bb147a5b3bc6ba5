"""A step's `understood`: a recipe that replaces the end of a graph must know all that the source does there."""

from __future__ import annotations

from recipe_engine.expressions.evaluator import Evaluator, Scope
from recipe_engine.graph.ir import Node, Tensor
from recipe_engine.language.expressions import Expression
from recipe_engine.language.recipe import Understood
from recipe_engine.matching.search import vertices


def unknown_nodes(check: Understood, evaluator: Evaluator, scope: Scope) -> list[Node]:
    """Those after `check.after` that neither only move data nor give a known tensor, nearest first."""

    def tensors(expression: Expression) -> list[Tensor]:
        found = vertices(evaluator.evaluate(expression, scope), expression)
        return [tensor for vertex in found for tensor in (vertex.outputs if isinstance(vertex, Node) else [vertex])]

    known = set(tensors(check.known)) if check.known else set()
    later = evaluator.functions.downstream(tensors(check.after))
    nodes = (tensor.producer for tensor in later if tensor not in known)
    return list(dict.fromkeys(node for node in nodes if node and node.op not in check.through))
