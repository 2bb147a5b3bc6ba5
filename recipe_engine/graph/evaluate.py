"""Computing nodes whose inputs are constant, with onnxruntime, so that a folded value is the source's own."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime

from recipe_engine.graph.edit import ancestry
from recipe_engine.graph.exporting import ir_version_for
from recipe_engine.graph.ir import Array, Node, Tensor
from recipe_engine.graph.shapes import lone_node, node_key

LARGEST_VALUE = 2**26  # elements
_CACHE_SIZE = 512
_sessions: dict[Hashable, Any] = {}


def evaluate(node: Node, values: Sequence[Array | None], opset: int) -> list[Array] | None:
    """The node's named outputs for these inputs, or None where onnxruntime cannot compute them."""
    if node.op in ("Div", "Mod") and _traps(values):
        return None
    key = (node_key(node, opset), *(None if value is None else value.dtype.name for value in values))
    feeds = {f"i{index}": value for index, value in enumerate(values) if value is not None}
    try:
        if key not in _sessions:
            if len(_sessions) > _CACHE_SIZE:
                _sessions.clear()
            _sessions[key] = _session(node, feeds, opset)
        results: list[Array] = _sessions[key].run(None, feeds)
    except Exception:  # onnxruntime's errors share no base; the node then stays in the graph
        return None
    # It hands back types that NumPy lacks as plain bytes.
    kinds = [tensor.dtype for tensor in node.outputs if tensor.name]
    for result, kind in zip(results, kinds, strict=True):
        if not isinstance(result, np.ndarray) or (kind is not None and result.dtype != kind):
            return None
    return results


def _traps(values: Sequence[Array | None]) -> bool:
    """Whether an integer division could stop the process."""
    top, bottom = values
    if top is None or bottom is None or top.dtype.kind not in "iu":
        return False
    return bool(np.any(bottom == 0) or (np.any(bottom == -1) and np.any(top == np.iinfo(top.dtype).min)))


def _session(node: Node, feeds: dict[str, Array], opset: int) -> Any:
    proto = lone_node(node)
    inputs = [
        onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(value.dtype), None)
        for name, value in feeds.items()
    ]
    outputs = [onnx.ValueInfoProto(name=name) for name in proto.output if name]
    model = onnx.helper.make_model(
        onnx.helper.make_graph([proto], "fold", inputs, outputs),
        opset_imports=[onnx.helper.make_opsetid("", opset)],
        ir_version=ir_version_for(opset),
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def is_fixed(tensor: Tensor) -> bool:
    """Whether the tensor is the same for every input."""
    return tensor.is_constant or tensor.too_large_to_fold


def fixed_value(tensor: Tensor, opset: int) -> Array | None:
    """The value of a fixed tensor, also of one that was too large to fold into the file."""
    if tensor.is_constant:
        return tensor.value
    if not tensor.too_large_to_fold or tensor.producer is None:
        return None
    known: dict[Tensor, Array] = {}
    nodes, outside = ancestry(tensor.producer.owner, [tensor])
    for outer in (item for item in outside if not item.is_constant):
        if (value := fixed_value(outer, opset)) is None:
            return None
        known[outer] = value
    for node in nodes:
        outputs = [output for output in node.outputs if output.name]
        if not all(output.is_static and output.size <= LARGEST_VALUE for output in outputs):
            return None
        results = evaluate(node, [item.value if item.is_constant else known.get(item) for item in node.inputs], opset)
        if results is None:
            return None
        known.update(zip(outputs, results, strict=True))
    return known[tensor]
