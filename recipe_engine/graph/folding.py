"""Work out shapes, fold constants, and inline the Loops and Ifs that those decide.

Whatever depends on the input's values is found by propagation and stays: a Shape folds only where
inference has proved the shape, and a branch only where its condition has become a constant.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial

import numpy as np

from recipe_engine.graph import bodies
from recipe_engine.graph.edit import copy_nodes, redefine, redirect, tidy, unlink
from recipe_engine.graph.evaluate import evaluate, is_fixed
from recipe_engine.graph.free_batch import follow_lengths, refine_shape
from recipe_engine.graph.ir import Array, Graph, Model, Node, Tensor
from recipe_engine.graph.operands import Operands, schema_of, spell
from recipe_engine.graph.sequences import without_sequence
from recipe_engine.graph.shapes import ShapeError, infer_shapes

LARGEST_FILL = 2**18  # elements that a node may make from next to nothing
LARGEST_FOLD = 2**22  # elements, where the result is larger than its inputs
FOLDED_BYTES = 2**29  # growth by folding, over the whole model
ALWAYS_FOLDED = 256  # elements; shape arithmetic goes on when the bytes are spent
MOST_TRIPS = 64
MOST_INLINED_NODES = 200_000
_FILLS = {"ConstantOfShape", "Expand", "Tile", "Range", "OneHot", "EyeLike", "Pad", "Resize"}
_NEVER_FOLDED = {"QuantizeLinear", "DequantizeLinear", "Bernoulli", "Multinomial", "Dropout"}


def fold(model: Model, *, control_flow: bool = False) -> None:
    _Folder(model, control_flow).fold_graph(model.graph)
    tidy(model)


def infer_without_folding(model: Model) -> None:
    """Every type and shape that follows from the graph as it stands, which stays unchanged."""
    for node in model.graph.all_nodes():
        if not node.bodies and not all(tensor.is_static for tensor in node.outputs):
            with suppress(ShapeError):  # the fold that closes every conversion reports it
                infer_shapes(node, model.opset)


def settle(model: Model, node: Node) -> None:
    """Infer one node's outputs, and turn them into constants if they are."""
    outputs = [tensor for tensor in node.outputs if tensor.name]
    if not outputs:
        return
    if not all(tensor.is_static and tensor.dtype is not None for tensor in outputs):
        infer_shapes(node, model.opset)
    if node.domain or schema_of(node.op, model.opset) is None:
        return
    refine_shape(node, model.opset)
    if node.op == "CastLike" and is_fixed(node.inputs[0]) and node.inputs[1].dtype is not None:
        node.inputs[1] = model.constant(0, node.inputs[1].dtype)  # only its type counts
        model.revision += 1
    all_fixed = all(is_fixed(tensor) or not tensor.name for tensor in node.inputs)
    values: list[Array] | None = None
    if node.op == "Shape" and (shape := node.inputs[0].shape) is not None:
        part = shape[node.attrs.get("start", 0) : node.attrs.get("end")]
        is_known = all(isinstance(size, int) for size in part)
        values = [np.array(part, np.int64)] if is_known else follow_lengths(node, model.opset)
    elif any(tensor.lengths is not None for tensor in node.inputs):
        values = follow_lengths(node, model.opset)
    elif node.op == "Size" and node.inputs[0].is_static:
        values = [np.array(min(node.inputs[0].size, 2**63 - 1), np.int64)]
    elif all_fixed and node.op not in _NEVER_FOLDED and not node.op.startswith("Random"):
        if any(tensor.container_type for tensor in outputs):
            return
        values = _compute(model, node, outputs)
    if values is not None:
        unlink(node)
        for tensor, value in zip(outputs, values, strict=True):
            tensor.store(value)
        model.revision += 1


def _compute(model: Model, node: Node, outputs: list[Tensor]) -> list[Array] | None:
    inputs = [tensor for tensor in node.inputs if tensor.name]
    if all(tensor.is_constant for tensor in inputs):
        consumed = sum(tensor.size for tensor in set(inputs))
        if all(tensor.is_static for tensor in outputs):
            made = sum(tensor.size for tensor in outputs)
        else:
            made = LARGEST_FOLD if node.op in _FILLS else consumed
        allowed = LARGEST_FILL if node.op in _FILLS else LARGEST_FOLD
        if made <= max(consumed, allowed) and (made <= ALWAYS_FOLDED or model.folded_bytes < FOLDED_BYTES):
            values = evaluate(node, [tensor.value if tensor.name else None for tensor in node.inputs], model.opset)
            if values is not None and made > ALWAYS_FOLDED:
                model.folded_bytes += sum(value.nbytes for value in values)
            return values
    for tensor in outputs:
        tensor.too_large_to_fold = True
    return None


class _Folder:
    def __init__(self, model: Model, control_flow: bool) -> None:
        self.model = model
        self.control_flow = control_flow
        self.inlined_nodes = 0

    def fold_graph(self, graph: Graph) -> None:
        self.fold_nodes(list(graph.nodes))

    def fold_nodes(self, nodes: list[Node]) -> None:
        for node in nodes:
            if not node.outputs:
                continue
            if node.op == "Identity" and not node.domain and node.inputs[0].stored is not None:
                redefine(self.model, node.owner, node.outputs[0], node.inputs[0])
            elif not node.bodies:
                settle(self.model, node)
                if "Sequence" in node.op and not node.domain and node.outputs:
                    self.resolve_sequence(node)
            elif not (self.control_flow and not node.domain and self.inline(node)):
                self.fold_bodies(node)

    def resolve_sequence(self, node: Node) -> None:
        if result := without_sequence(self.model, node, partial(self.add, node)):
            redefine(self.model, node.owner, node.outputs[0], result)

    def fold_bodies(self, node: Node) -> None:
        op = "" if node.domain else node.op
        if op == "Loop":
            bodies.enter_loop(node, self.model.opset)
        for body in node.bodies:
            try:
                self.fold_graph(body)
            except ShapeError:
                continue  # a body that never runs at this shape need not fit it
        if op == "If":
            bodies.leave_if(node)
        elif op == "Loop":
            bodies.leave_loop(node)

    def inline(self, node: Node) -> bool:
        results = None
        if node.op == "If" and node.inputs[0].is_constant:
            results = self.run_body(
                node, node.attrs["then_branch" if node.inputs[0].value.any() else "else_branch"], []
            )
        elif node.op == "Loop":
            results = self.unroll(node)
        if results is None:
            return False
        for tensor, result in zip(list(node.outputs), results, strict=False):
            if tensor.name:
                redefine(self.model, node.owner, tensor, result)
                if result.is_constant:
                    redirect(self.model, tensor, result)
        return True

    def run_body(self, node: Node, body: Graph, arguments: list[Tensor]) -> list[Tensor]:
        mapping = dict(zip(body.inputs, arguments, strict=False))
        copies = copy_nodes(self.model, body, node.owner, mapping)
        self.inlined_nodes += len(copies)
        self.fold_nodes(copies)
        return [mapping.get(tensor, tensor) for tensor in body.outputs]

    def unroll(self, loop: Node) -> list[Tensor] | None:
        """The Loop's outputs from copies of its body, or None where its trips are not decided."""
        limit, condition, *carried = loop.inputs
        body = loop.attrs["body"]
        if limit.name and not (limit.is_constant and limit.size == 1):
            return None
        trips = int(limit.value.item()) if limit.name else MOST_TRIPS + 1
        goes_on = condition if condition.name else self.model.constant(True)
        if (bodies.counted_trips(loop) or 0) > MOST_TRIPS:
            return None
        scans: list[list[Tensor]] = []
        while len(scans) < trips:
            if not goes_on.is_constant:
                return None
            if not goes_on.value.all():
                break
            if len(scans) == MOST_TRIPS or self.inlined_nodes + len(body.nodes) > MOST_INLINED_NODES:
                return None
            number = self.model.constant(np.full(bodies.counter_shape(body.inputs[0]), len(scans), np.int64))
            goes_on = self.model.constant(np.full(bodies.counter_shape(body.inputs[1]), True))
            goes_on, *results = self.run_body(loop, body, [number, goes_on, *carried])
            carried = results[: len(carried)]
            scans.append(results[len(carried) :])
        if not scans and len(loop.outputs) > len(carried):
            return None
        return carried + [self.stack(loop, list(column)) for column in zip(*scans, strict=True)]

    def stack(self, loop: Node, tensors: list[Tensor]) -> Tensor:
        rows = [self.add(loop, "Unsqueeze", {"data": tensor, "axes": [0]}) for tensor in tensors]
        return self.add(loop, "Concat", {"inputs": rows, "axis": 0})

    def add(self, beside: Node, op: str, operands: Operands) -> Tensor:
        inputs, attrs = spell(self.model, op, operands, self.model.opset)
        name = f"{beside.name}/{op}"
        result = self.model.tensor(name)
        settle(self.model, self.model.add_node(beside.owner, op, inputs, [result], attrs, wish=name))
        return result
