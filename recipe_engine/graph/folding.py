"""Work out shapes, fold constants, and inline the Loops and Ifs that those decide.

Whatever depends on the input's values is found by propagation and stays: a Shape folds only where
inference has proved the shape, and a branch only where its condition has become a constant.
"""

from __future__ import annotations

import numpy as np

from recipe_engine.graph.edit import copy_nodes, redefine, redirect, tidy, unlink
from recipe_engine.graph.evaluate import evaluate, is_fixed
from recipe_engine.graph.ir import Array, Graph, Model, Node, Tensor
from recipe_engine.graph.operands import schema_of, spell
from recipe_engine.graph.shapes import ShapeError, infer_shapes

LARGEST_FILL = 2**18  # elements that a node may make from next to nothing
LARGEST_FOLD = 2**22  # elements, where the result is larger than its inputs
FOLDED_BYTES = 2**29  # growth by folding, over the whole model
MOST_TRIPS = 64
MOST_INLINED_NODES = 200_000
_FILLS = {"ConstantOfShape", "Expand", "Tile", "Range", "OneHot", "EyeLike", "Pad", "Resize"}
_NEVER_FOLDED = {"QuantizeLinear", "DequantizeLinear", "Bernoulli", "Multinomial", "Dropout"}


def fold(model: Model, *, control_flow: bool = False) -> None:
    _Folder(model, control_flow).fold_graph(model.graph)
    tidy(model)


def settle(model: Model, node: Node) -> None:
    """Infer one node's outputs, and turn them into constants if they are."""
    outputs = [tensor for tensor in node.outputs if tensor.name]
    all_fixed = all(is_fixed(tensor) or not tensor.name for tensor in node.inputs)
    if not all(tensor.is_static and tensor.dtype is not None for tensor in outputs):
        infer_shapes(node, model.opset)
    if node.domain or schema_of(node.op, model.opset) is None:
        return
    values: list[Array] | None = None
    if node.op == "Shape" and (shape := node.inputs[0].shape) is not None:
        part = shape[node.attrs.get("start", 0) : node.attrs.get("end")]
        values = [np.array(part, np.int64)] if all(isinstance(size, int) for size in part) else None
    elif node.op == "Size" and node.inputs[0].is_static:
        values = [np.array(min(node.inputs[0].size, 2**63 - 1), np.int64)]
    elif all_fixed and node.op not in _NEVER_FOLDED and not node.op.startswith("Random"):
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
        if made <= max(consumed, allowed) and model.folded_bytes < FOLDED_BYTES:
            values = evaluate(node, [tensor.value if tensor.name else None for tensor in node.inputs], model.opset)
            if values is not None and made > LARGEST_FILL // 64:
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
            if node.op == "Identity" and node.inputs[0].stored is not None:
                redefine(self.model, node.owner, node.outputs[0], node.inputs[0])
            elif not node.bodies:
                settle(self.model, node)
            elif not (self.control_flow and not node.domain and self.inline(node)):
                self.fold_bodies(node)

    def fold_bodies(self, node: Node) -> None:
        for body in node.bodies:
            try:
                self.fold_graph(body)
            except ShapeError:
                continue  # a body that never runs at this shape need not fit it
        if node.op == "If":
            branches = (body.outputs for body in node.bodies)
            for tensor, first, second in zip(node.outputs, *branches, strict=False):
                tensor.dtype = first.dtype or second.dtype or tensor.dtype
                if first.shape is not None and second.shape is not None and len(first.shape) == len(second.shape):
                    tensor.shape = tuple(a if a == b else None for a, b in zip(first.shape, second.shape, strict=True))
        elif node.op == "Loop":
            for tensor, inner in zip(node.outputs, node.bodies[0].outputs[1:], strict=False):
                tensor.dtype = inner.dtype or tensor.dtype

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
                tensor.container_type = result.container_type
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
        if limit.name and not limit.is_constant:
            return None
        trips = int(limit.value.item()) if limit.name else MOST_TRIPS + 1
        goes_on = condition if condition.name else self.model.constant(True)
        scans: list[list[Tensor]] = []
        while len(scans) < trips:
            if not goes_on.is_constant:
                return None
            if not goes_on.value.all():
                break
            if len(scans) == MOST_TRIPS or self.inlined_nodes + len(body.nodes) > MOST_INLINED_NODES:
                return None
            goes_on, *results = self.run_body(
                loop, body, [self.model.constant(len(scans), np.int64), goes_on, *carried]
            )
            carried = results[: len(carried)]
            scans.append(results[len(carried) :])
        if not scans and len(loop.outputs) > len(carried):
            return None
        return carried + [self.stack(loop.owner, list(column)) for column in zip(*scans, strict=True)]

    def stack(self, graph: Graph, tensors: list[Tensor]) -> Tensor:
        rows = [self.add(graph, "Unsqueeze", {"data": tensor, "axes": [0]}) for tensor in tensors]
        return self.add(graph, "Concat", {"inputs": rows, "axis": 0})

    def add(self, graph: Graph, op: str, operands: dict[str, object]) -> Tensor:
        inputs, attrs = spell(self.model, op, operands, self.model.opset)
        result = self.model.tensor(f"scan/{op}")
        settle(self.model, self.model.add_node(graph, op, inputs, [result], attrs, wish=f"scan/{op}"))
        return result
