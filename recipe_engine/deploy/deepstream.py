"""A copy of the model that DeepStream's nvinfer can feed and its stock parser can read, and the config for it.

nvinfer writes planar FP32 with one scale for all channels. Of its stock parsers, PARSER alone finds a detector's
outputs by name, and engines do not keep the outputs' order. It wants four FP32 tensors, with boxes as y1 x1 y2 x2
from 0 to 1.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from recipe_engine.images.loading import picture_size
from recipe_engine.metadata import DETECTOR_OUTPUTS, Feed, ModelInfo, write_info
from recipe_engine.runtime.plan import Plan
from recipe_engine.targets.skeleton import all_nodes

PARSER = "NvDsInferParseCustomTfSSD"
PARSER_LIBRARY = "/opt/nvidia/deepstream/deepstream/lib/libnvds_infercustomparser.so"
_COLOUR_FORMATS = {"rgb": 0, "bgr": 1, "grey": 2}


def is_parsed(info: ModelInfo) -> bool:
    return info.detection is not None and info.detection.nms != "none"


class _Chain:
    """Nodes in a row, with names that the graph does not have."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.nodes: list[onnx.NodeProto] = []
        taken = {name for node in all_nodes(graph.node) for name in (node.name, *node.input, *node.output)}
        self._prefix = "deepstream/"
        while any(name.startswith(self._prefix) for name in taken):
            self._prefix = "_" + self._prefix
        self._count = 0

    def fresh(self, hint: str) -> str:
        self._count += 1
        return f"{self._prefix}{hint}_{self._count}"

    def add(self, op: str, *inputs: Any, **attributes: Any) -> str:
        names = [
            self.add("Constant", value=numpy_helper.from_array(x)) if isinstance(x, np.ndarray) else x for x in inputs
        ]
        name = self.fresh(op)
        self.nodes.append(helper.make_node(op, names, [name + "_out"], name, **attributes))
        return name + "_out"

    def rename(self, old: str, new: str) -> None:
        for node in all_nodes(self.graph.node):
            for names in (node.input, node.output):
                names[:] = [new if name == old else name for name in names]


def deepstream_model(model: onnx.ModelProto, info: ModelInfo, feed: Feed) -> tuple[onnx.ModelProto, ModelInfo]:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    graph = copy.graph
    changed = {feed.name, *(value.name for value in graph.output)}
    kept = [value for value in graph.value_info if value.name not in changed]
    del graph.value_info[:]
    graph.value_info.extend(kept)
    chain = _Chain(graph)
    info = replace(info, inputs=[_planar_input(chain, feed)])
    for index, node in enumerate(chain.nodes):
        graph.node.insert(index, node)
    ahead = len(chain.nodes)
    if info.detection and is_parsed(info):
        _parser_outputs(chain, info, feed)
        graph.node.extend(chain.nodes[ahead:])
        info.detection = replace(info.detection, box_order="yxyx", box_units="normalized")
    info.fp32_nodes = [*info.fp32_nodes, *(node.name for node in chain.nodes[ahead:])]
    write_info(copy, info)
    return copy, info


def _planar_input(chain: _Chain, feed: Feed) -> Feed:
    layout = str(feed.layout)
    height, width = picture_size(feed)
    channels = feed.shape[layout.index("c")]
    value = next(value for value in chain.graph.input if value.name == feed.name)
    tensor, std = feed.name, feed.std
    if len(set(std)) > 1:
        tensor, std = chain.add("Mul", tensor, (1 / np.array(std)).astype(np.float32).reshape(1, -1, 1, 1)), [1.0]
    if layout.endswith("hwc"):
        tensor = chain.add("Transpose", tensor, perm=[0, 2, 3, 1])
    if not layout.startswith("n"):
        tensor = chain.add("Reshape", tensor, np.array(feed.shape, np.int64))
    # TensorRT lets only a Cast read a uint8 input, and that Cast takes floats as well.
    if feed.dtype not in ("float32", "uint8"):
        tensor = chain.add("Cast", tensor, to=value.type.tensor_type.elem_type)
    chain.rename(feed.name, tensor)
    first = value.type.tensor_type.shape.dim[0]
    batch: int | str = (first.dim_value or first.dim_param or "batch") if layout.startswith("n") else 1
    value.CopyFrom(helper.make_tensor_value_info(feed.name, TensorProto.FLOAT, [batch, channels, height, width]))
    shape = [batch if isinstance(batch, int) else -1, channels, height, width]
    return replace(feed, dtype="float32", layout="nchw", shape=shape, std=std[:1])


def _parser_outputs(chain: _Chain, info: ModelInfo, feed: Feed) -> None:
    assert info.detection
    for value in chain.graph.output:
        steps: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = []
        if value.type.tensor_type.elem_type != TensorProto.FLOAT:
            steps.append(("Cast", (), {"to": TensorProto.FLOAT}))
        if value.name == DETECTOR_OUTPUTS[1] and info.detection.box_order == "xyxy":
            steps.append(("Gather", (np.array([1, 0, 3, 2], np.int32),), {"axis": 2}))
        if value.name == DETECTOR_OUTPUTS[1] and info.detection.box_units != "normalized":
            steps.append(("Div", (np.array([[picture_size(feed) * 2]], np.float32),), {}))
        if steps:
            tensor = chain.fresh("source")
            chain.rename(value.name, tensor)
            for op, operands, attributes in steps:
                tensor = chain.add(op, tensor, *operands, **attributes)
            chain.nodes[-1].output[0] = value.name
            value.type.tensor_type.elem_type = TensorProto.FLOAT


def nvinfer_config(info: ModelInfo, plan: Plan) -> str:
    """For the copy that `info` describes. It holds numbers and our own words only, never a name from the model."""
    feed = info.inputs[0]
    _, channels, height, width = feed.shape
    bounds = (plan.options.shapes or {}).get(feed.name)
    offsets = np.broadcast_to(np.array(feed.mean) / feed.scale, channels)
    properties: dict[str, Any] = {
        "gie-unique-id": 1,
        "model-engine-file": "model.engine",
        "batch-size": bounds[2][0] if bounds else feed.shape[0],
        "network-mode": 2 if plan.options.precision == "fp16" else 0,
        "infer-dims": f"{channels};{height};{width}",
        "model-color-format": _COLOUR_FORMATS[feed.colours],
        "net-scale-factor": f"{feed.scale / feed.std[0]:.9g}",
        "offsets": ";".join(f"{offset:.9g}" for offset in offsets),
        "maintain-aspect-ratio": 0,
    }
    if plan.options.dla_core is not None:
        properties |= {"enable-dla": 1, "use-dla-core": plan.options.dla_core}
    classes = ""
    if info.detection and is_parsed(info):
        properties |= {
            "network-type": 0,
            "num-detected-classes": class_count(info),
            "labelfile-path": "labels.txt",
            "parse-bbox-func-name": PARSER,
            "custom-lib-path": PARSER_LIBRARY,
            "cluster-mode": 4,  # the model has suppressed already
        }
        classes = f"\n[class-attrs-all]\npre-cluster-threshold={max(info.detection.score_threshold, 0.3):.9g}\n"
    else:
        properties |= {"network-type": 100, "output-tensor-meta": 1}
        if info.task == "embedding":  # on the objects that a primary detector, with id 1, has found
            properties |= {"gie-unique-id": 2, "process-mode": 2, "operate-on-gie-id": 1}
    return "[property]\n" + "".join(f"{key}={value}\n" for key, value in properties.items()) + classes


def class_count(info: ModelInfo) -> int:
    """nvinfer counts classes from 0, whichever the model's first is."""
    assert info.detection
    return info.detection.first_class + info.detection.num_classes


def nvinfer_labels(info: ModelInfo, labels: dict[int, str]) -> str:
    """One line for every class number: nvinfer skips empty lines, and splits the others at semicolons."""
    return "".join(
        labels.get(number, f"class {number}").replace(";", ",") + "\n" for number in range(class_count(info))
    )
