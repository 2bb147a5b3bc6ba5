"""What expressions work on, and the ways in which they fail."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recipe_engine.graph.evaluate import LARGEST_VALUE
from recipe_engine.graph.ir import Node, Tensor

LONGEST_LIST = 1_000_000


class Unmet(Exception):
    """The model lacks what the expression asks of it. Under `where`, that only rules the match out."""


class TooCostly(Exception):
    """A limit was passed."""


@dataclass(frozen=True)
class Record:
    """What has members after a dot: `params`, `target`, and the captures of a step."""

    members: dict[str, Any]
    count: int = 1
    roots: tuple[Node, ...] = ()

    def __len__(self) -> int:
        return self.count


def limit_size(shape: Sequence[int]) -> None:
    if math.prod(int(size) for size in shape) > LARGEST_VALUE:
        raise TooCostly(f"an array would have more than {LARGEST_VALUE:,} elements")


def limit_length(length: int) -> None:
    if length > LONGEST_LIST:
        raise TooCostly(f"a list would have more than {LONGEST_LIST:,} items")


def weight(value: Any) -> int:
    """How many values a nested list stands for. Lists share their items, so a small one can stand for a vast one."""
    total, pending = 0, [value]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            total += len(item)
            limit_length(total)
            pending += [inner for inner in item if isinstance(inner, list | np.ndarray)]
        elif isinstance(item, np.ndarray):
            total += item.size // 256
            limit_length(total)
    return total


def show(value: Any) -> str:
    """A value in a few words, for messages."""
    if isinstance(value, Tensor):
        return show(value.value) if value.is_constant and value.size <= 8 else str(value)
    if isinstance(value, np.ndarray):
        return show(value.tolist()) if value.size <= 8 else f"an array {list(value.shape)}"
    if isinstance(value, list | tuple):
        more = [f"... {len(value)} in all"] if len(value) > 6 else []
        return f"[{', '.join([*map(show, value[:6]), *more])}]"
    if isinstance(value, Record):
        return f"{value.count} matches"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)[:80]
