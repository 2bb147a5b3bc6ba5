"""Shape arithmetic when the batch is the only unknown length.

Exporters read a shape, pick lengths from it and join them into the next shape. Following those lengths keeps
every axis but the batch fixed, which the lowering rules need.
"""

from __future__ import annotations

import numpy as np

from recipe_engine.graph.evaluate import evaluate
from recipe_engine.graph.ir import Array, Node, Tensor, absent
from recipe_engine.graph.shapes import ShapeError, infer_shapes

BATCH = "batch"
_MARK = -(2**30) - 7  # stands for the batch in Tensor.lengths; no real length or index is near it
_PROBES = (1, 65521)
_MOVES = {"Gather", "Slice", "Split", "Concat", "Squeeze", "Unsqueeze", "Reshape", "Identity", "Cast"}
_SHAPED_BY_VALUES = {"Reshape", "Expand", "Resize", "Upsample", "ConstantOfShape", "Tile", "Flatten"}


def follow_lengths(node: Node, opset: int) -> list[Array] | None:
    """Note which lengths the node's results hold. Returns their values if the batch is not among them."""
    if node.op == "Shape" and _is_batched(node.inputs[0]):
        part = (node.inputs[0].shape or ())[node.attrs.get("start", 0) : node.attrs.get("end")]
        results = [np.array([_MARK if size == BATCH else size for size in part], np.int64)]
    elif node.op in _MOVES and node.outputs[0].dtype in (np.int32, np.int64):
        data = node.inputs if node.op == "Concat" else node.inputs[:1]
        is_known = [tensor.is_constant or not tensor.name or (tensor.lengths is not None) for tensor in node.inputs]
        if not all(is_known) or any(tensor.lengths is not None for tensor in node.inputs[len(data) :]):
            return None
        values = [tensor.value if tensor.is_constant else tensor.lengths for tensor in node.inputs]
        results = evaluate(node, values, opset) or []
    else:
        return None
    if results and not any(_MARK in result for result in results):
        return results
    for tensor, result in zip(node.outputs, results, strict=False):
        tensor.lengths = result
    return None


def refine_shape(node: Node, opset: int) -> None:
    """Infer the node's shape at two batches: a length that they share is fixed, and one that follows is the batch."""
    if node.op not in _SHAPED_BY_VALUES or node.outputs[0].is_static:
        return
    if not any(tensor.lengths is not None or _is_batched(tensor) for tensor in node.inputs):
        return
    shapes = []
    for batch in _PROBES:
        probe = Node(node.op, node.name, node.attrs, [_at(tensor, batch) for tensor in node.inputs], [Tensor("y")], "")
        try:
            infer_shapes(probe, opset)
        except ShapeError:
            return
        shapes.append(probe.outputs[0].shape)
    small, large = shapes
    if small is not None and large is not None and len(small) == len(large):
        pairs = zip(small, large, strict=True)
        node.outputs[0].shape = tuple(
            BATCH if pair == _PROBES else pair[0] if pair[0] == pair[1] else None for pair in pairs
        )


def _is_batched(tensor: Tensor) -> bool:
    shape = tensor.shape or ()
    return BATCH in shape and all(size == BATCH or isinstance(size, int) for size in shape)


def _at(tensor: Tensor, batch: int) -> Tensor:
    if not tensor.name:
        return absent()
    if tensor.stored is not None:
        return Tensor("x").store(tensor.stored)
    if tensor.lengths is not None:
        return Tensor("x").store(np.where(tensor.lengths == _MARK, batch, tensor.lengths))
    return Tensor("x", tensor.dtype, tensor.shape and tuple(batch if size == BATCH else size for size in tensor.shape))
