"""A step's `read`: captures as plain values, on which all its matches agree."""

from __future__ import annotations

from typing import Any

from recipe_engine.expressions.functions import Functions
from recipe_engine.expressions.values import Unmet, show
from recipe_engine.graph.ir import Tensor
from recipe_engine.language.recipe import Reading


def read_capture(reading: Reading, captured: Any, functions: Functions) -> Any:
    """Raises Unmet where the capture is not of the type."""
    if captured is None:
        return reading.default
    if reading.type == "tensor":
        if not isinstance(captured, Tensor):
            raise Unmet(f"{show(captured)} is not a tensor")
        return captured
    if isinstance(captured, str):
        raise Unmet(f"{show(captured)} is not a number")
    array = functions.array(captured)
    is_list = reading.type in ("floats", "ints")
    numbers = functions.items(array.ravel()) if is_list else [functions.scalar(array)]
    if reading.type in ("int", "ints"):
        if not all(float(number).is_integer() for number in numbers):
            raise Unmet(f"{show(captured)} is not whole")
        numbers = [int(number) for number in numbers]
    else:
        numbers = [float(number) for number in numbers]
    return numbers if is_list else numbers[0]


def agreed_value(reading: Reading, values: list[Any], functions: Functions) -> Any:
    """A disagreement is returned, not raised: it is a fault only if a later step asks for the one value."""
    try:
        return functions.same(values) if values else reading.default
    except Unmet as disagreement:
        return disagreement
