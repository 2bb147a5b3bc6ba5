"""What DeepStream and Triton get."""

import configparser
import importlib.util
import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from google.protobuf import text_format

from recipe_engine.deploy.bundle import bundle
from recipe_engine.deploy.triton import triton_config, triton_name
from recipe_engine.metadata import Feed
from recipe_engine.runtime.tensors import Tensor
from recipe_engine.targets.releases import resolve_target
from tests.runtime.support import PICTURE, make_info, save

from .support import BOXES, FORMS, ORANGE, detector


def nvinfer_properties(folder):
    config = configparser.ConfigParser()
    config.read(folder / "deepstream/config_infer.txt")
    return config["property"]


@pytest.mark.parametrize("form", FORMS)
def test_deepstreams_own_preprocessing_and_parser_give_the_detections(tmp_path, form):
    (tmp_path / "labels.txt").write_text("1 cat;tabby\n3 bird")
    folder = bundle(detector(tmp_path / "m.onnx", **FORMS[form]), tmp_path / "b", labels=tmp_path / "labels.txt").folder
    config = nvinfer_properties(folder)
    shape = [int(config["batch-size"]), *map(int, config["infer-dims"].split(";"))]
    pixel = float(config["net-scale-factor"]) * (np.float32(ORANGE) - np.float32(config["offsets"].split(";")))
    onnx.checker.check_model(folder / "deepstream/model.onnx", full_check=True)

    session = onnxruntime.InferenceSession(folder / "deepstream/model.onnx")
    names = ["num_detections", "detection_boxes", "detection_scores", "detection_classes"]
    outputs = session.run(names, {"image:0": np.broadcast_to(pixel[:, None, None], shape).copy()})

    for output, wanted in zip(outputs, ([3], BOXES[:, [1, 0, 3, 2]], [0.8, 0.6, 0.2], [1, 2, 3]), strict=True):
        assert output.dtype == np.float32
        np.testing.assert_allclose(output[0], wanted, atol=1e-5)
    assert (config["parse-bbox-func-name"], config["num-detected-classes"]) == ("NvDsInferParseCustomTfSSD", "4")
    assert (folder / "deepstream/labels.txt").read_text() == "class 0\ncat,tabby\nclass 2\nbird\n"


def test_an_embedding_model_becomes_a_secondary_engine(tmp_path):
    info = make_info(
        task="embedding", precision="fp16", inputs=[Feed("image", "float32", [-1, 3, 8, 8], "nchw", "bgr")]
    )
    config = nvinfer_properties(bundle(save(tmp_path / "m.onnx", PICTURE, info), tmp_path / "b").folder)
    keys = ("network-type", "output-tensor-meta", "process-mode", "batch-size", "model-color-format", "network-mode")
    assert [config[key] for key in keys] == ["100", "1", "2", "4", "1", "2"]


@pytest.fixture(scope="module")
def parse():
    """Triton's own schema, read from its file because importing the package around it needs gRPC."""
    package = importlib.util.find_spec("tritonclient") or pytest.skip("tritonclient is not installed")
    schema = runpy.run_path(Path(package.submodule_search_locations[0], "grpc", "model_config_pb2.py"))

    def read(text):
        config = text_format.Parse(text, schema["ModelConfig"]())
        tensors = [*config.input, *config.output]
        return config, [(t.name, schema["DataType"].Name(t.data_type), list(t.dims)) for t in tensors]

    return read


@pytest.mark.parametrize(("batch", "largest", "lead"), [(None, 4, []), (2, 0, [2])])
def test_the_triton_config_fits_tritons_schema(parse, tmp_path, batch, largest, lead):
    folder = bundle(detector(tmp_path / 'my "pets".trt.onnx', batch=batch), tmp_path / "b").folder
    config, tensors = parse((folder / "triton/my_pets/config.pbtxt").read_text())
    assert (config.name, config.platform, config.max_batch_size) == ("my_pets", "tensorrt_plan", largest)
    assert tensors == [
        ("image:0", "TYPE_FP32", [*lead, 3, 8, 16]),
        ("num_detections", "TYPE_INT32", [*lead, 1]),
        ("detection_boxes", "TYPE_FP32", [*lead, 3, 4]),
        ("detection_scores", "TYPE_FP32", [*lead, 3]),
        ("detection_classes", "TYPE_INT32", [*lead, 3]),
    ]


@pytest.mark.parametrize(("target", "kind"), [("8.6", "TYPE_INT32"), ("10.3", "TYPE_INT64")])
def test_awkward_tensors_in_the_triton_config(parse, target, kind):
    name = 'é" }\nplatform: "x\\'
    inputs = [Tensor(name, "uint8", (-1, 3), ((1, 3), (1, 3), (8, 3)))]
    text = triton_config(triton_name("../"), inputs, [Tensor("best", "int64", (-1,))], resolve_target(target))
    config, tensors = parse(text)
    assert tensors == [(name, "TYPE_UINT8", [3]), ("best", kind, [1])]
    assert config.name == "model" and config.output[0].HasField("reshape")
