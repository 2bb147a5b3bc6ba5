"""The nine full-size exports."""

import onnx
import pytest

import recipe_engine
from recipe_engine.authoring.scramble import scramble_names

from ..support.detectors import assert_same_detections, assert_same_embeddings, save_photos

pytestmark = pytest.mark.slow

SSD_TARGETS, REID_TARGETS = ["rtx", "8.5", "8.2", "7.1"], ["rtx", "8.5", "7.0", "6.0"]
MODELS = {
    "ssd_mobilenet_v2_tf2": ("ssd_tf2", SSD_TARGETS),
    "ssd_mobilenet_v2_fpnlite_tf2": ("ssd_tf2", SSD_TARGETS),
    "ssd_resnet50_fpn_tf2": ("ssd_resnet_fpn", SSD_TARGETS),
    "ssdlite_mobilenet_v2_tf1": ("ssd_tf1", SSD_TARGETS),
    "retinanet_r50_torch1": ("retinanet_torchvision", ["rtx", "8.5"]),
    "retinanet_r50_v2_torch2": ("retinanet_torchvision", ["rtx", "8.5"]),
    "retinanet_r50_dynamo": ("retinanet_torchvision", ["rtx", "8.5"]),
    "reid_r50_ibn_a": ("reid_ibn", REID_TARGETS),
    "reid_fastreid_ibn": ("reid_ibn", REID_TARGETS),
}


def scrambled(path, folder):
    onnx.save(scramble_names(onnx.load(path)), folder / path.name)
    return folder / path.name


@pytest.mark.parametrize(("name", "target"), [(name, t) for name, (_, targets) in MODELS.items() for t in targets])
def test_it_converts_with_no_recipe_named_and_keeps_its_results(name, target, export, convert):
    result = convert(name, target=target, build=target == "rtx", verify=target == "rtx")
    assert result.info.recipe == MODELS[name][0]
    assert recipe_engine.check(result.model, target=target).ok
    assert target != "rtx" or result.engine.stat().st_size > result.model.stat().st_size / 4
    if name.startswith("reid"):
        assert_same_embeddings(export(name), result)
    else:
        assert_same_detections(export(name), result, pictures=2)


@pytest.mark.parametrize("name", MODELS)
def test_scrambled_names_change_nothing(name, export, convert, tmp_path):
    def computation(result):
        graph = onnx.load(result.model).graph
        return [(n.op_type, list(n.attribute)) for n in graph.node], [t.raw_data for t in graph.initializer]

    source = scrambled(export(name), tmp_path)
    for target in MODELS[name][1]:
        assert computation(convert(source, target=target)) == computation(convert(name, target=target))


@pytest.mark.parametrize("target", ["rtx", "8.5", "7.1"])
@pytest.mark.parametrize("name", ["ssd_mobilenet_v2_tf2", "ssd_mobilenet_v2_fpnlite_tf2"])
def test_another_input_size(name, target, export, convert, tmp_path):
    source, pictures = scrambled(export(name), tmp_path), save_photos(tmp_path / "photos")
    result = convert(source, "ssd_tf2.yaml", target=target, input_shape="1x576x720x3", images=pictures, verify=True)
    assert result.info.inputs[0].shape == [1, 576, 720, 3]
    assert_same_detections(export(name), result)


@pytest.mark.parametrize(
    "name", ["ssd_mobilenet_v2_tf2", "ssd_resnet50_fpn_tf2", "retinanet_r50_dynamo", "reid_fastreid_ibn"]
)
def test_fp16_with_a_ranged_batch_builds_on_rtx(name, convert, tmp_path):
    pictures = save_photos(tmp_path / "photos", 2)
    result = convert(name, target="rtx", precision="fp16", batch="1:2:2", build=True, verify=True, images=pictures)
    assert result.verification.lowest_cosine > 0.999
    assert result.engine.stat().st_size > result.model.stat().st_size / 4


def test_a_rank_3_input_gains_its_batch_axis_only_on_request(convert):
    name = "retinanet_r50_v2_torch2"
    assert convert(name, input_shape="3x120x160").info.inputs[0].shape == [3, 120, 160]
    assert convert(name, input_shape="3x120x160", batch=1).info.inputs[0].shape == [1, 3, 120, 160]
    assert convert(name, input_shape="3x120x160", batch=2, verify=True).info.inputs[0].shape == [2, 3, 120, 160]


def test_gem_stays_in_fp32(convert):
    result = convert("reid_fastreid_ibn", precision="fp16", parameters={"instance_norm": "keep"})
    kept = [node.op_type for node in onnx.load(result.model).graph.node if node.name in result.info.fp32_nodes]
    assert kept == ["Clip", "Pow", "ReduceMean", "Pow"]
    assert result.info.inputs[0].scale == 1
