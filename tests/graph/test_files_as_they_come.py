"""Odd but valid models convert; damaged ones get our own error."""

import numpy as np
import onnx
import pytest

from recipe_engine.errors import InputError
from recipe_engine.graph.importing import import_model
from tests.support import ROOT

from .support import assert_same, converted, noise, one_node, ops, parse, simplified


def test_local_functions_are_inlined_with_their_attributes():
    source = parse("""g (float[1,4] x) => (float[1,4] y) {
        t = custom.Outer<slope = 0.3>(x) y = custom.Outer<slope = 0.5>(t) }
        <domain: "custom", opset_import: ["" : 13, "custom" : 1]>
        Outer <slope> (a) => (b) { t = custom.Inner(a) b = LeakyRelu<alpha: float = @slope>(t) }
        <domain: "custom", opset_import: ["" : 13]>
        Inner (a) => (b) { t = Neg(a) b = Identity(t) }""")
    result = converted(source, "7.1")
    assert ops(result) == ["Neg", "LeakyRelu"] * 2
    assert not result.functions and [entry.domain for entry in result.opset_import] == [""]
    assert_same(source, result)


def test_a_function_that_calls_itself_is_refused():
    source = parse("""g (float[2] x) => (float[2] y) { y = custom.Again(x) }
        <domain: "custom", opset_import: ["" : 13, "custom" : 1]> Again (a) => (b) { b = custom.Again(a) }""")
    with pytest.raises(InputError, match="not valid ONNX"):
        import_model(source)


def doubling_functions():
    header = '<domain: "custom", opset_import: ["" : 13, "custom" : 1]>'
    levels = [f"{header} F{n} (a) => (b) {{ t = custom.F{n + 1}(a) b = custom.F{n + 1}(t) }}" for n in range(40)]
    last = f"{header} F40 (a) => (b) {{ b = Neg(a) }}"
    return parse("g (float[2] x) => (float[2] y) { y = custom.F0(x) }" + " ".join([*levels, last]))


def test_functions_that_double_at_each_level_are_refused():
    with pytest.raises(InputError, match="local functions stand for more than"):
        import_model(doubling_functions())


@pytest.mark.parametrize("command", [["check"], ["build"], ["run", ROOT / "examples/shapes/pictures"]])
def test_commands_that_hand_a_model_on_as_it_is_refuse_them_too(command, cli, tmp_path):
    onnx.save(doubling_functions(), tmp_path / "m.onnx")
    outcome = cli(command[0], tmp_path / "m.onnx", *command[1:])
    assert outcome.status == 2
    assert "local functions stand for more than" in outcome.err


def test_initializers_listed_as_inputs_are_weights():
    source = parse("g (float[1,2] x, float[2] w) => (float[1,2] y) <float[2] w = {1, 2}> { n = Neg(w) y = Mul(x, n) }")
    result = converted(source)
    assert ([item.name for item in result.graph.input], ops(result)) == (["x"], ["Mul"])
    assert_same(source, result, {"x": noise(1, 2)})


@pytest.mark.parametrize("name", ["", "same"])
def test_nodes_get_names_of_their_own(name):
    source = parse("g (float[1,2] x) => (float[1,2] y) { a = Sin(x) b = Sin(a) y = Sin(b) }")
    reference = converted(source)
    for node in source.graph.node:
        node.name = name
    result = converted(source)
    assert len({node.name for node in result.graph.node} - {""}) == 3
    assert_same(reference, result)


def test_a_repeated_initializer_must_repeat_its_value():
    source = parse("g (float[2] x) => (float[2] y) <float[2] w = {1, 2}, float[2] w = {1, 2}> { y = Mul(x, w) }")
    assert len(simplified(source).graph.initializer) == 1
    source.graph.initializer[1].float_data[0] = 5
    with pytest.raises(InputError, match='both named "w"'):
        import_model(source)


def test_bodies_may_use_the_same_names():
    source = parse("""g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = b () => (float[2] r) { t = Neg(x) r = Relu(t) },
                   else_branch = b () => (float[2] r) { t = Sin(x) r = Relu(t) }> }""")
    for branch in (True, False):
        assert_same(source, simplified(simplified(source)), {"x": noise(2), "c": np.array(branch)})


def test_names_with_colons_and_accents_are_kept():
    source = parse('g (float[N,3,H,W] "entrée:0") => (float[N,3,H,W] "a/b:1") { "a/b:1" = HardSwish("entrée:0") }', 14)
    result = converted(source, "7.1", input_shape="entrée:0:1x3x4x5", batch=2)
    assert [item.name for item in [*result.graph.input, *result.graph.output]] == ["entrée:0", "a/b:1"]
    assert_same(source, result, {"entrée:0": noise(2, 3, 4, 5)})


def test_outputs_may_be_inputs_constants_or_each_other():
    source = parse("""g (float[1,2] x) => (float[1,2] a, float[1,2] b, float[1,2] c, float[1] d) <float[1] w = {3}> {
        a = Identity(x) b = Relu(x) c = Identity(b) d = Identity(w) }""")
    result = converted(source)
    assert [item.name for item in result.graph.output] == list("abcd")
    assert_same(source, result)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("y = Add(x, missing)", 'nothing produces "missing"'),
        ("a = Add(x, y) y = Relu(a)", "cycle"),
        ("y = Add(x)", "has 1 inputs"),
        ('y = Gather(x, "")', "lacks its input `indices`"),
        ("y = Concat(x, x)", "lacks its attribute `axis`"),
        ("y = If(x)", "lacks its attribute"),
        ('y = Loop("", "", x) <body = b (int64 i) => (int64 i) {}>', "the body of Loop"),
    ],
)
def test_a_damaged_graph_is_refused_with_its_cause(body, cause):
    with pytest.raises(InputError, match=cause):
        import_model(parse(f"g (float[2] x) => (float[2] y) {{ {body} }}"))


@pytest.mark.parametrize("op", ["Div", "Mod"])
@pytest.mark.parametrize(("top", "bottom"), [(1, 0), (-(2**31), -1)])
def test_a_division_that_would_trap_is_not_folded(op, top, bottom):
    assert ops(simplified(one_node(op, [np.int32(top), np.int32(bottom)])[0])) == [op]


def test_types_that_numpy_lacks_are_told_apart():
    source = parse("""g (float8e4m3fn[2] a, float8e4m3fnuz[2] b) => (c, d) { c = Transpose(a) d = Transpose(b) }""", 21)
    result = simplified(source)
    assert [item.type for item in result.graph.output] == [item.type for item in source.graph.input]
