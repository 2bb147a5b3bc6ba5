"""Instance masks as DeepStream's stock parser reads them.

That parser, `mask_parser` in targets/data/deepstream.yaml, reads two outputs by name. It wants a row of y1, x1, y2, x2,
class and score for each detection, in the input's pixels, and for each row a small mask over the box for every class,
of which it reads the row's own.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from recipe_engine.graph.chain import Chain
from recipe_engine.metadata import Detection, Feed
from recipe_engine.standalone.detections import DETECTOR_OUTPUTS
from recipe_engine.standalone.preprocessing import picture_size
from recipe_engine.targets.tables import table

_PARSER = table("deepstream")["mask_parser"]
ROWS, MASKS = _PARSER["rows_output"], _PARSER["masks_output"]
MOST_ROWS, SIDE = 100, 28  # as TAO's, since every class's copy is sent to the host


def replace_outputs(chain: Chain, rules: Detection, feed: Feed) -> None:
    """The outputs are all FP32 by now, with boxes as y1 x1 y2 x2 from 0 to 1."""
    values = {value.name: value for value in chain.graph.output}
    first, *sizes = values["detection_masks"].type.tensor_type.shape.dim
    count, (height, width) = min(sizes[0].dim_value, MOST_ROWS), (size.dim_value for size in sizes[1:])
    classes = rules.first_class + rules.num_classes

    def best(name: str, *shape: int) -> str:
        return _shaped(chain, chain.add("Gather", name, np.arange(count, dtype=np.int32), axis=1), count, *shape)

    boxes, masks = best("detection_boxes", 4), best("detection_masks", height, width)
    if rules.masks == "input":
        down, across = (_sampler(chain, boxes, count, axis, length) for axis, length in enumerate((height, width)))
        masks = chain.add("MatMul", chain.add("MatMul", down, masks), chain.add("Transpose", across, perm=[0, 1, 3, 2]))
        height = width = SIDE
    pixels = chain.add("Mul", boxes, np.array([[picture_size(feed) * 2]], np.float32))
    rows = chain.add("Concat", pixels, best("detection_classes", 1), best("detection_scores", 1), axis=2)
    copies = chain.add("Mul", _shaped(chain, masks, count, 1, height, width), np.ones((1, 1, classes, 1, 1), "f4"))

    batch = first.dim_value or first.dim_param or None
    outputs = [value for name, value in values.items() if name not in (*DETECTOR_OUTPUTS, "detection_masks")]
    for name, tensor, shape in ((ROWS, rows, [6]), (MASKS, copies, [classes, height, width])):
        next(node for node in chain.nodes if node.output[0] == tensor).output[0] = name
        outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, count, *shape]))
    del chain.graph.output[:]
    chain.graph.output.extend(outputs)


def _shaped(chain: Chain, tensor: str, *shape: int) -> str:
    return chain.add("Reshape", tensor, np.array([0, *shape], np.int64))


def _sampler(chain: Chain, boxes: str, count: int, axis: int, length: int) -> str:
    """[B, count, SIDE, length]: the bilinear weights with which each box is cut from a mask over the input."""
    shares = (np.arange(SIDE) + 0.5) / SIDE
    blend = np.zeros((1, 4, SIDE), np.float32)
    blend[0, [axis, axis + 2]] = length * (1 - shares), length * shares
    places = _shaped(chain, chain.add("MatMul", boxes, blend), count, SIDE, 1)
    distances = chain.add("Abs", chain.add("Sub", places, np.arange(length, dtype="f4").reshape(1, 1, 1, -1) + 0.5))
    return chain.add("Relu", chain.add("Sub", np.ones((1, 1, 1, 1), np.float32), distances))


def parser_properties() -> dict[str, Any]:
    return {
        "network-type": 3,
        "output-instance-mask": 1,
        "parse-bbox-instance-mask-func-name": _PARSER["function"],
        "segmentation-threshold": 0.5,
    }
