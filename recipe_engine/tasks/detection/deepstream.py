"""A detector's outputs as DeepStream's stock parser reads them.

Of the stock parsers, PARSER alone finds outputs by name, and engines do not keep the outputs' order. It wants four
FP32 tensors, with boxes as y1 x1 y2 x2 from 0 to 1.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import TensorProto

from recipe_engine.graph.chain import Chain
from recipe_engine.metadata import Detection, Feed
from recipe_engine.standalone.detections import DETECTOR_OUTPUTS
from recipe_engine.standalone.extras import extra_names, keypoint_factors
from recipe_engine.standalone.geometry import SWAPPED_AXES
from recipe_engine.standalone.preprocessing import picture_size
from recipe_engine.targets.tables import table
from recipe_engine.tasks.base import Nvinfer
from recipe_engine.tasks.detection import deepstream_masks

PARSER = table("deepstream")["box_parser"]
PARSER_LIBRARY = "/opt/nvidia/deepstream/deepstream/lib/libnvds_infercustomparser.so"


def adapt_outputs(chain: Chain, rules: Detection, feed: Feed) -> Detection:
    adapted = replace(rules, box_order="yxyx", box_units="normalized")
    for value in chain.graph.output:
        steps: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = []
        if value.type.tensor_type.elem_type != TensorProto.FLOAT:
            steps.append(("Cast", (), {"to": TensorProto.FLOAT}))
        if value.name == DETECTOR_OUTPUTS[1] and rules.box_order == "xyxy":
            steps.append(("Gather", (np.array(SWAPPED_AXES, np.int32),), {"axis": 2}))
        if value.name == DETECTOR_OUTPUTS[1] and rules.box_units != "normalized":
            steps.append(("Div", (np.array([[picture_size(feed) * 2]], np.float32),), {}))
        if value.name == "detection_keypoints":
            steps.append(("Mul", (keypoint_factors(rules, adapted).reshape(1, 1, 1, -1),), {}))
        if steps:
            tensor = chain.fresh("source")
            chain.rename(value.name, tensor)
            for op, operands, attributes in steps:
                tensor = chain.add(op, tensor, *operands, **attributes)
            chain.nodes[-1].output[0] = value.name
            value.type.tensor_type.elem_type = TensorProto.FLOAT
    return adapted


def parser_settings(rules: Detection, labels: Mapping[int, str]) -> Nvinfer:
    count = rules.first_class + rules.num_classes  # nvinfer counts classes from 0, whichever the model's first is
    properties: dict[str, Any] = {
        **(
            deepstream_masks.parser_properties() if rules.masks else {"network-type": 0, "parse-bbox-func-name": PARSER}
        ),
        "num-detected-classes": count,
        "labelfile-path": "labels.txt",
        "custom-lib-path": PARSER_LIBRARY,
        "cluster-mode": 4,  # the model has done its own NMS
    }
    # One line for every class number: nvinfer skips empty lines, and splits the others at semicolons.
    names = "".join(labels.get(number, f"class {number}").replace(";", ",") + "\n" for number in range(count))
    note = None
    if rules.masks:
        note = (
            f"DeepStream's stock parser takes a mask for every class, so it gets the best {deepstream_masks.MOST_ROWS} "
            "detections at most; a lower max_detections makes that copy smaller"
        )
    elif extras := extra_names(rules):
        properties["output-tensor-meta"] = 1
        note = (
            f"DeepStream's stock parser reads upright boxes only; the {' and '.join(extras)} are in the tensor metadata"
        )
    return Nvinfer(properties, {"pre-cluster-threshold": f"{rules.score_threshold:.9g}"}, names, note)
