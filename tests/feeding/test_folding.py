"""With `--frame`, the first convolution takes over the scale and the mean only where that is exact."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import recipe_engine

from .support import saved
from .test_frame import blocks

NCHW, NHWC = "float[1,3,8,16] x", "float[1,8,16,3] x"


def network(folder, declared, body, size):
    path = saved(folder / "m.onnx", f"g ({declared}) => (float[1,A,B,C] y) {{ {body} }}")
    model, random = onnx.load(path), np.random.default_rng(0)
    for name, shape in (("w", (6, 3, 3, 3)), ("b", (6,)), ("depthwise", (3, 1, 3, 3))):
        model.graph.initializer.append(numpy_helper.from_array(random.normal(0, size, shape).astype("f"), name))
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(
    ("declared", "body", "size", "arithmetic"),
    [
        (NCHW, "y = Conv(x, w, b)", 1, []),
        (NCHW, "p = Conv(x, w)  q = Conv(x, w, b)  y = Max(p, q)", 1, []),
        (NHWC, "t = Transpose<perm = [0,3,1,2]>(x)  y = Conv(t, w)", 1, []),
        (NCHW, "y = Conv<pads = [1,1,1,1]>(x, w, b)", 1, ["Add"]),
        (NCHW, 'y = Conv<auto_pad = "SAME_UPPER">(x, w)', 1, ["Add"]),
        (NCHW, "y = Conv(x, w)", 1e-3, ["Mul", "Add"]),
        (NCHW, "y = Conv<group = 3>(x, depthwise)", 1, ["Mul", "Add"]),
        (NCHW, "p = Conv(x, w)  q = ReduceMax(x)  y = Max(p, q)", 1, ["Mul", "Add"]),
    ],
    ids=["plain", "shared weights", "nhwc", "padded", "same", "too small for fp16", "grouped", "another reader"],
)
def test_what_is_left_before_the_network(convert, tmp_path, declared, body, size, arithmetic):
    source, found = network(tmp_path, declared, body, size), []
    settings = {"target": "8.5", "parameters": {"pixels": "imagenet", "interpolation": "opencv_linear"}}
    for frame in (None, "48x24"):
        result = convert(source, "generic", frame=frame, verify=True, **settings)
        with recipe_engine.load(result.model) as model:
            found.append(model(blocks(48, 24)).outputs["y"])
    np.testing.assert_allclose(found[1], found[0], atol=1e-4 * size)
    ops = [node.op_type for node in onnx.load(result.model).graph.node]
    assert [op for op in ops if op in ("Mul", "Add")] == arithmetic
    assert recipe_engine.compare(source, result.model).ok
