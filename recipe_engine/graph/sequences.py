"""Sequences whose items are known become plain tensors, since no TensorRT release has sequences.

Exporters write them for `split`, `unbind` and lists that a loop appends to. Each op that makes a sequence turns
into a SequenceConstruct, and each op that reads one of those takes its items directly.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from recipe_engine.graph.ir import Model, Node, Tensor
from recipe_engine.graph.operands import Operands

LONGEST_SEQUENCE = 1024
Add = Callable[[str, Operands], Tensor]


def without_sequence(model: Model, node: Node, add: Add) -> Tensor | None:
    """What replaces the node's result, or None. `add` makes a node beside it."""
    if node.op == "SplitToSequence":
        parts = _parts(node, add)
        return add("SequenceConstruct", {"inputs": parts}) if parts else None
    if node.op not in ("SequenceAt", "SequenceLength", "SequenceInsert", "SequenceErase", "ConcatFromSequence"):
        return None
    items = _items(node.inputs[0])
    if items is None:
        return None
    if node.op == "SequenceLength":
        return model.constant(len(items), np.int64)
    if node.op == "ConcatFromSequence":
        axis = node.attrs["axis"]
        if node.attrs.get("new_axis"):
            items = [add("Unsqueeze", {"data": item, "axes": [axis]}) for item in items]
        return add("Concat", {"inputs": items, "axis": axis}) if items else None

    is_insert = node.op == "SequenceInsert"
    given = [tensor for tensor in node.inputs[1 + is_insert :] if tensor.name]
    if given and not (given[0].is_constant and given[0].size == 1):
        return None
    position = int(given[0].value.item()) if given else len(items) if is_insert else -1
    if not -len(items) <= position < len(items) + is_insert:
        return None
    if node.op == "SequenceAt":
        return items[position]
    if is_insert:
        items.insert(position, node.inputs[1])
    else:
        del items[position]
    return add("SequenceConstruct", {"inputs": items}) if 0 < len(items) <= LONGEST_SEQUENCE else None


def _items(sequence: Tensor) -> list[Tensor] | None:
    node = sequence.producer
    while node is not None and node.op == "Identity":
        node = node.inputs[0].producer
    is_known = node is not None and not node.domain and node.op in ("SequenceConstruct", "SequenceEmpty")
    return list(node.inputs) if node is not None and is_known else None


def _parts(node: Node, add: Add) -> list[Tensor] | None:
    data, split = node.inputs[0], next((tensor for tensor in node.inputs[1:] if tensor.name), None)
    axis = node.attrs.get("axis", 0)
    length = data.shape[axis] if data.shape else None
    if not isinstance(length, int) or (split is not None and not split.is_constant):
        return None
    step = 1 if split is None else int(split.value) if split.shape == () else None
    if step is None:
        assert split is not None
        edges = [0, *np.cumsum(split.value).tolist()]
    elif step > 0 and length <= step * LONGEST_SEQUENCE:
        edges = [*range(0, length, step), length]
    else:
        return None
    if len(edges) > LONGEST_SEQUENCE + 1 or edges[-1] != length:
        return None
    bounds = pairwise(edges)
    parts = [add("Slice", {"data": data, "starts": [start], "ends": [end], "axes": [axis]}) for start, end in bounds]
    if split is None and not node.attrs.get("keepdims", 1):
        return [add("Squeeze", {"data": part, "axes": [axis]}) for part in parts]
    return parts
