"""The node that an operator stands for, where a rewrite applies it to a computed tensor."""

from __future__ import annotations

import ast
from typing import Any

import numpy as np

from recipe_engine.expressions.functions import Functions
from recipe_engine.expressions.values import show
from recipe_engine.graph.evaluate import is_fixed
from recipe_engine.graph.ir import Tensor
from recipe_engine.language.expressions import INFIX_OPS


def is_computed(value: Any) -> bool:
    return isinstance(value, Tensor) and not is_fixed(value)


def node_operands(operator: ast.AST, left: Any, right: Any, functions: Functions) -> tuple[str, list[Any]]:
    """The op and its inputs. A constant takes the computed tensor's type, unless that would change its value."""
    if type(operator) not in INFIX_OPS:
        raise TypeError("`//` and `%` work only on constants, since ONNX rounds otherwise; call Div, Floor or Mod")
    dtype = (left if is_computed(left) else right).dtype

    def typed(operand: Any) -> Any:
        if is_computed(operand) or dtype is None or (isinstance(operand, Tensor) and operand.dtype == dtype):
            return operand
        exact = functions.array(operand)
        converted = exact.astype(dtype)
        if dtype.kind in "biu" and not np.array_equal(converted, exact):
            raise ValueError(f"{dtype} cannot hold {show(operand)}; Cast the tensor first")
        return converted

    return INFIX_OPS[type(operator)], [typed(left), typed(right)]
