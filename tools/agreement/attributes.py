"""Find the attributes that TensorRT-RTX's parser misreads without a message, and that `check` does not report.

Each attribute of a random graph is changed in turn, and the parser's layers are compared. Writing out ONNX's default
must leave the layers as they are. Removing an attribute must change them, if it changes onnxruntime's result.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import onnx
import onnxruntime
import tensorrt_rtx as trt

from recipe_engine.targets.check import check_model
from recipe_engine.targets.releases import resolve_target
from tools.agreement.random_graphs import random_graph

_LOGGER = trt.Logger(trt.Logger.INTERNAL_ERROR)
_BUILDER = trt.Builder(_LOGGER)
_CLASSES = {name[1:-5].upper(): getattr(trt, name) for name in dir(trt) if name[0] == "I" and name.endswith("Layer")}
_NAMING = {"name", "metadata", "loop", "conditional"}


def parsed_layers(model: onnx.ModelProto) -> list[str] | None:
    """Each layer's settings and output shapes. None if the parser refuses the model."""
    network = _BUILDER.create_network(0)
    parser = trt.OnnxParser(network, _LOGGER)  # it owns the weights
    if not parser.parse(model.SerializeToString()):
        return None
    return [_settings(network.get_layer(index)) for index in range(network.num_layers)]


def _settings(layer) -> str:
    layer.__class__ = _CLASSES.get(layer.type.name.replace("_", ""), trt.ILayer)
    values = [layer.get_output(index).shape for index in range(layer.num_outputs)]
    for name, member in vars(type(layer)).items():
        if isinstance(member, property) and name not in _NAMING:
            with suppress(RuntimeError):  # a setting that this layer does not use
                value = getattr(layer, name)
                values.append(value.tobytes() if isinstance(value, np.ndarray) else value)
    return " ".join([layer.type.name, *(text for text in map(str, values) if " at 0x" not in text)])


def misread(model: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> Iterator[str]:
    layers = parsed_layers(model) if check_model(model, resolve_target("rtx")).ok else None
    for index, node in enumerate(model.graph.node if layers else ()):
        given = [attribute.name for attribute in node.attribute]
        for name, formal in onnx.defs.get_schema(node.op_type, model.opset_import[0].version).attributes.items():
            if formal.required or not (name in given or formal.default_value.type):
                continue
            other = onnx.ModelProto.FromString(model.SerializeToString())
            attributes = other.graph.node[index].attribute
            if name in given:
                del attributes[given.index(name)]
                if parsed_layers(other) == layers and _results_differ(model, other, feeds):
                    yield f"{node.op_type}: {name} is ignored, or has another default"
            else:
                attributes.append(formal.default_value)
                if parsed_layers(other) not in (layers, None):
                    yield f"{node.op_type}: {name} has another default"


def _results_differ(first: onnx.ModelProto, second: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> bool:
    if any(node.op_type.startswith("Random") for node in first.graph.node):
        return False
    try:
        results = [onnxruntime.InferenceSession(each.SerializeToString()).run(None, feeds) for each in (first, second)]
    except Exception:  # onnxruntime's errors share no base
        return False
    return any(a.shape != b.shape or not np.allclose(a, b, equal_nan=True) for a, b in zip(*results, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.agreement.attributes", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--op", action="append", help="draw only from these operators; may repeat")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    found: set[str] = set()
    for number in range(options.count):
        for words in set(misread(*random_graph(options.seed, number, options.op))) - found:
            found.add(words)
            print(f"{options.seed}-{number}  {words}", flush=True)
    print(f"{len(found)} misread attributes in {options.count} graphs")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
