"""The limit on a model's local functions, which onnx, onnxruntime and TensorRT each write out in full."""

from __future__ import annotations

from collections.abc import Iterable

import onnx

from recipe_engine.errors import InputError

MOST_FUNCTION_NODES = 200_000


def limit_inlining(proto: onnx.ModelProto) -> None:
    """Functions that call one another twice stand for a number of nodes that doubles with each."""
    functions = {(item.domain, item.name, item.overload): item for item in proto.functions}
    sizes: dict[tuple[str, str, str], int] = {}

    def count(nodes: Iterable[onnx.NodeProto]) -> int:
        total = 0
        for node in nodes:
            key = (node.domain, node.op_type, node.overload)
            if key in functions and key not in sizes:
                sizes[key] = -1
                sizes[key] = count(functions[key].node)
            if sizes.get(key) == -1:
                raise ValueError(f"the function {node.op_type} calls itself")
            total += sizes.get(key, 1) + sum(count(attribute.g.node) for attribute in node.attribute)
        return total

    if count(proto.graph.node) > len(proto.graph.node) + MOST_FUNCTION_NODES:
        raise InputError(
            f"the model's local functions stand for more than {MOST_FUNCTION_NODES:,} nodes",
            help="export a smaller model, or one that repeats its work with a Loop",
        )
