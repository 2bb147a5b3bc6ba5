"""The nodes of `--frame` as a real engine, on a 1080p frame."""

import numpy as np
import pytest
from PIL import Image

import recipe_engine
from recipe_engine.standalone.preprocessing import to_input

from ..feeding.support import saved
from ..support.detectors import photos
from .support import NEEDS_A_GPU, OPTIONS, TARGET

pytestmark = NEEDS_A_GPU
NETWORK = "g (float[1,3,640,640] x) => (float[1,3,640,640] y) { y = Abs(x) }"


@pytest.mark.parametrize(("target", "size"), [(TARGET.name, (1920, 1080)), ("jetpack-4.6.1", (1280, 1024))])
def test_an_engine_letterboxes_as_the_host_does(convert, tmp_path, target, size):
    source = saved(tmp_path / "m.onnx", NETWORK)
    settings = {"target": target, "parameters": {"fit": "letterbox", "pixels": "unit", "colours": "bgr"}}
    (feed,) = convert(source, "generic", **settings).info.inputs
    model = convert(source, "generic", frame=size, **settings).model
    engine = recipe_engine.build(model, target=TARGET.name, **OPTIONS).engine
    frame = np.asarray(Image.fromarray(photos()[0]).resize(size))
    with recipe_engine.load(engine) as predictor:
        np.testing.assert_allclose(predictor(frame).outputs["y"][0], to_input(frame, feed), atol=0.51 / 255)
    print(size, "takes", recipe_engine.bench(engine).plain.median_ms, "ms")
