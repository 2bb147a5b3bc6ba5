"""What a bundle's scripts do with outputs that are plain tensors. detector.py has the same two functions."""

from typing import Any

from .preprocessing import ImageTransform
from .tolerances import Tolerance


def describe(outputs: "dict[str, Any]", transform: ImageTransform, model: "dict[str, Any]", min_score: float) -> Any:
    return {"outputs": {name: array.tolist() for name, array in outputs.items()}}


def judge(
    sample: "dict[str, Any]", actual: "dict[str, Any]", model: "dict[str, Any]", tolerance: Tolerance
) -> "tuple[list[tuple[bool, str]], list[str]]":
    """The self-check compares as a tensor each output that no verdict covers."""
    return [], []
