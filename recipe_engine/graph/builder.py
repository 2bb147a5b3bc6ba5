"""Adding nodes in the newest opset's spelling, whatever opset the model has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from recipe_engine.graph.folding import settle
from recipe_engine.graph.ir import Graph, Model, Node, Shape, Tensor
from recipe_engine.graph.operands import (
    NEWEST_OPSET,
    Operands,
    SpellingError,
    input_names,
    is_variadic,
    operand_names,
    schema_of,
)
from recipe_engine.graph.opset import Translation, convert_opset

PLUGIN_DOMAIN = "trt.plugins"


class Builder:
    """`ops.Add(x, 1.0)` adds a node, infers its shape, and folds it if it is constant."""

    def __init__(self, model: Model, scope: str, graph: Graph | None = None, *, keep_fp32: bool = False) -> None:
        self.model = model
        self.scope = scope
        self.graph = graph or model.graph
        self.keep_fp32 = keep_fp32

    def __getattr__(self, op: str) -> Callable[..., Tensor]:
        if schema_of(op) is None:
            raise AttributeError(op)
        return partial(self.single, op)

    def single(self, op: str, *inputs: Any, **named: Any) -> Tensor:
        return self.call(op, inputs, named)[0]

    def call(self, op: str, inputs: Sequence[Any], named: Operands, outputs: int = 1) -> list[Tensor]:
        schema = schema_of(op)
        if schema is None:
            raise SpellingError(f"ONNX has no op {op}")
        names = input_names(op)
        fixed = len(names) - is_variadic(op)
        if len(inputs) > fixed and not is_variadic(op):
            raise SpellingError(f"{op} takes at most {fixed} inputs, not {len(inputs)}")
        if unknown := named.keys() - operand_names(op):
            raise SpellingError(f"{op} has no input or attribute `{min(unknown)}`")
        operands = {**dict(zip(names[:fixed], inputs, strict=False)), **named}
        if len(inputs) > fixed:
            operands[names[-1]] = list(inputs[fixed:])
        if op == "Split" and operands.get("split") is None:
            operands.setdefault("num_outputs", outputs)
        results = [self.model.tensor(f"{self.scope}/{op}") for _ in range(max(outputs, schema.min_output))]
        tensors, attrs = self._spell(op, operands)
        settle(self.model, self.node(op, tensors, results, attrs))
        return results

    def _spell(self, op: str, operands: Operands) -> tuple[list[Tensor], dict[str, Any]]:
        """In the model's opset, which first rises if it cannot say this."""
        for opset in range(self.model.opset, NEWEST_OPSET + 1):
            try:
                spelt = Translation(self.model, op, operands, NEWEST_OPSET, opset).spell()
            except SpellingError:
                if opset == NEWEST_OPSET:
                    raise
                continue
            convert_opset(self.model, opset)
            return spelt
        raise AssertionError("the model's opset is newer than onnx's")

    def node(
        self, op: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor], attrs: dict[str, Any], domain: str = ""
    ) -> Node:
        node = self.model.add_node(self.graph, op, inputs, outputs, attrs, wish=f"{self.scope}/{op}", domain=domain)
        node.keeps_fp32 = self.keep_fp32
        return node

    def plugin(
        self, op: str, inputs: Sequence[Tensor], attrs: dict[str, Any], results: Sequence[tuple[Any, Shape | None]]
    ) -> list[Tensor]:
        outputs = [
            self.model.tensor(f"{self.scope}/{op}", dtype and np.dtype(dtype), shape) for dtype, shape in results
        ]
        self.node(op, inputs, outputs, {"plugin_version": "1", "plugin_namespace": "", **attrs}, PLUGIN_DOMAIN)
        return outputs

    def reshape(self, tensor: Tensor, *shape: int) -> Tensor:
        return tensor if tensor.shape == shape else self.Reshape(tensor, np.array(shape, np.int64))

    def part(self, tensor: Tensor, axis: int, start: int, stop: int) -> Tensor:
        if tensor.shape is not None and (start, stop) == (0, tensor.shape[axis]):
            return tensor
        return self.Slice(tensor, [start], [stop], [axis])
