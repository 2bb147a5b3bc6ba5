import fnmatch
import json
import subprocess
import sys

import onnx
import pytest

import recipe_engine
from recipe_engine.building.plan import make_plan
from recipe_engine.building.trtexec import layers_path, short_command, trtexec_words
from recipe_engine.targets.releases import resolve_target
from tests.precision.support import noise, parse
from tests.runtime.support import make_info, make_model


@pytest.fixture(scope="module")
def transformer(tmp_path_factory):
    blocks = [
        f"n{n} = LayerNormalization(x{n}, gain)  m{n} = MatMul(n{n}, w)  x{n + 1} = Add(x{n}, m{n})" for n in range(12)
    ]
    model = parse(f"g (float[1,5,4] x0) => (float[1,5,4] x12) {{ {' '.join(blocks)} }}", gain=noise(4), w=noise(4, 4))
    path = tmp_path_factory.mktemp("transformer") / "it's $HOME.onnx"
    onnx.save(model, path)
    return path


def words_that_trtexec_gets(line, folder):
    show = f"trtexec() {{ {sys.executable} -Sc 'import json, sys; print(json.dumps(sys.argv[1:]))' \"$@\"; }}; "
    return json.loads(subprocess.run(["sh", "-c", show + line], cwd=folder, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("target", ["8.5", "10.3"])
def test_the_line_is_short_and_holds_the_nodes_that_the_model_names(transformer, target, tmp_path):
    settings = {"output": tmp_path / transformer.name, "precision": "fp16", "build": False, "verify": False}
    result = recipe_engine.apply("generic", transformer, target="8.5", **settings)
    model, line, held = onnx.load(result.model), result.trtexec, result.info.fp32_nodes
    assert any(str(layers_path(result.model)) in note for note in result.notes)
    if target == "10.3":  # it takes wildcards, and so needs no file
        layers_path(result.model).unlink()
        line = short_command(model, make_plan(model, resolve_target(target)), "m.onnx", "m.engine").line
    assert len(line) < 400 and len(held) > 80
    options = dict(word.partition("=")[::2] for word in words_that_trtexec_gets(line, tmp_path))
    for option in ("--layerPrecisions", "--layerOutputTypes"):
        patterns = [entry.removesuffix(":fp32") for entry in options[option].split(",")]
        names = [node.name for node in model.graph.node]
        assert {name for pattern in patterns for name in fnmatch.filter(names, pattern)} == set(held)


def test_a_wildcard_takes_no_node_that_is_not_held_and_no_integer_layer():
    text = """g (float[2,4] x) => (int64[2,1] best, float[2,4] y) {
        ["a/one"] p = Relu(x)  ["a/two"] q = Exp(p)  ["a/pick"] best = ArgMax<axis = 1>(q)
        ["b/one"] r = Relu(q)  ["b/two"] s = Exp(r)  ["c/one"] t = Relu(s)
        ["c/two"] u = Exp(t)  ["c/free"] y = Neg(u) }"""
    held = ["a/one", "a/two", "a/pick", "b/one", "b/two", "c/one", "c/two"]
    model = make_model(text, make_info(precision="fp16", fp32_nodes=held))
    words = trtexec_words(model, make_plan(model, resolve_target("10.3")), "m.onnx", "m.engine")
    assert words[-1] == "--layerOutputTypes=a/one:fp32,a/two:fp32,c/one:fp32,c/two:fp32,b*:fp32"


def test_a_cast_to_integers_is_held_and_keeps_its_type():
    text = "g (float[2,4] x) => (int32[2,4] y) { [places] p = Exp(x)  [whole] y = Cast<to = 6>(p) }"
    model = make_model(text, make_info(precision="fp16", fp32_nodes=["places", "whole"]))
    words = trtexec_words(model, make_plan(model, resolve_target("8.5")), "m.onnx", "m.engine")
    assert words[-2:] == ["--layerPrecisions=places:fp32,whole:fp32", "--layerOutputTypes=places:fp32"]
