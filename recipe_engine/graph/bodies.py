"""The types and shapes that pass into and out of a Loop or If that stays in the graph."""

from __future__ import annotations

from recipe_engine.graph.ir import Node, Shape, Tensor
from recipe_engine.graph.shapes import ShapeError, infer_shapes

ENDLESS = 2**63 - 1


def counter_shape(tensor: Tensor) -> tuple[int, ...]:
    """Of a body's trip number or condition, which some exporters declare as [1]."""
    return (1,) * (tensor.declared_rank or 0)


def counted_trips(loop: Node) -> int | None:
    """How often a Loop runs that only its limit stops. Without a limit, that is ENDLESS."""
    (limit, condition), body = loop.inputs[:2], loop.attrs["body"]
    goes_on = body.outputs[0]
    while goes_on.producer is not None and goes_on.producer.op == "Identity":
        goes_on = goes_on.producer.inputs[0]
    for tensor in (condition, goes_on):
        if tensor.name and tensor is not body.inputs[1] and not (tensor.is_constant and tensor.value.all()):
            return None
    if not limit.name:
        return ENDLESS
    return max(0, int(limit.value.item())) if limit.is_constant and limit.size == 1 else None


def enter_loop(loop: Node, opset: int) -> None:
    """Give the body's inputs the shapes that they start with, if one trip provably keeps them."""
    body = loop.attrs["body"]
    for tensor in body.inputs[:2]:
        tensor.shape = counter_shape(tensor)
    starts, carried = loop.inputs[2:], body.inputs[2:]
    for start, tensor in zip(starts, carried, strict=True):
        tensor.dtype = start.dtype if tensor.dtype is None else tensor.dtype
    if not all(start.is_static for start in starts) or all(tensor.is_static for tensor in carried):
        return
    before = {tensor: tensor.shape for tensor in [*carried, *(out for node in body.nodes for out in node.outputs)]}
    for start, tensor in zip(starts, carried, strict=True):
        tensor.shape = start.shape
    try:
        for node in body.nodes:
            if node.outputs and not node.bodies:
                infer_shapes(node, opset)
        if all(start.shape == end.shape for start, end in zip(starts, body.outputs[1:], strict=False)):
            return
    except ShapeError:
        pass
    for tensor, shape in before.items():
        tensor.shape = shape


def leave_loop(loop: Node) -> None:
    body, carried = loop.attrs["body"], len(loop.inputs) - 2
    trips = counted_trips(loop) or 0
    for index, (tensor, inner) in enumerate(zip(loop.outputs, body.outputs[1:], strict=False)):
        tensor.dtype = inner.dtype or tensor.dtype
        if index < carried:
            tensor.shape = _common(loop.inputs[2 + index].shape, inner.shape, tensor.shape)
        elif inner.shape is not None and not tensor.is_static:
            tensor.shape = (trips if 0 < trips < ENDLESS else None, *inner.shape)


def leave_if(node: Node) -> None:
    for tensor, first, second in zip(node.outputs, *(body.outputs for body in node.bodies), strict=False):
        tensor.dtype = first.dtype or second.dtype or tensor.dtype
        tensor.shape = _common(first.shape, second.shape, tensor.shape)


def _common(first: Shape | None, second: Shape | None, otherwise: Shape | None) -> Shape | None:
    if first is None or second is None or len(first) != len(second):
        return otherwise
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))
