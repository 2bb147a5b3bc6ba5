"""The traps of onnx-graphsurgeon, each on a small graph."""

import numpy as np
import onnx
import pytest

from recipe_engine.errors import InputError
from recipe_engine.graph import folding
from recipe_engine.graph.edit import redirect, tidy
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.files.models import load_model
from recipe_engine.graph.importing import import_model

from .support import assert_same, converted, inferred, noise, ops, parse, run, simplified


def test_two_tensors_with_one_name_in_a_file_are_refused():
    source = parse("g (float[2] x) => (float[2] y) { t = Relu(x) t = Neg(x) y = Add(t, t) }")
    with pytest.raises(InputError, match='both named "t"'):
        import_model(source)


def test_a_new_tensor_with_a_taken_name_loses_no_node():
    model = import_model(parse("g (float[2] x) => (float[2] y) { t = Relu(x) y = Add(t, x) }"))
    other = model.tensor("t", np.dtype(np.float32), (2,))
    model.add_node(model.graph, "Neg", model.graph.inputs, [other])
    model.graph.outputs[0].producer.inputs[1] = other
    tidy(model)
    assert_same(parse("g (float[2] x) => (float[2] y) { t = Relu(x) u = Neg(x) y = Add(t, u) }"), export_model(model))


def test_a_folded_value_float_stays_float32():
    source = parse("g (float[2] x) => (float[2] y) { c = Constant<value_float = 0.1>() d = Add(c, c) y = Mul(x, d) }")
    result = simplified(source)
    assert [weights.data_type for weights in result.graph.initializer] == [onnx.TensorProto.FLOAT]
    assert_same(source, result)


def test_a_custom_op_on_constants_stops_no_other_folding():
    source = parse("""g (float[2] x) => (float[2] y, float[2] z) <float[2] c = {1, 2}> {
        d = Neg(c)
        z = custom.Neg(d)
        e = Add(c, c)
        y = Mul(x, e) }""")
    result = simplified(source)
    assert [(node.domain, node.op_type) for node in result.graph.node] == [("", "Mul"), ("custom", "Neg")]


@pytest.mark.parametrize("fill", ["ConstantOfShape(size)", "Expand(one, size)", "Tile(square, size)"])
def test_a_small_model_does_not_fold_into_a_large_one(fill):
    source = parse(f"""g (float[1] x) => (float[2048,2048] y)
        <int64[2] size = {{2048, 2048}}, float one = {{1}}, float[1,1] square = {{1}}> {{
        big = {fill}
        bigger = Neg(big)
        y = Add(x, bigger) }}""")
    result = simplified(source)
    assert result.ByteSize() < 2000
    assert_same(source, result)


def test_shapes_still_fold_when_the_bytes_are_spent(monkeypatch):
    monkeypatch.setattr(folding, "FOLDED_BYTES", 10_000)
    chain = " ".join(f"c{index + 1} = Neg(c{index})" for index in range(9))
    source = parse(f"""g (float[1000] x) => (float[1000] y) <int64[1] size = {{1000}}> {{
        c0 = ConstantOfShape(size) {chain}
        sum = Add(x, c9) lengths = Shape(sum) same = Abs(lengths) y = Reshape(sum, same) }}""")
    model = inferred(source)
    assert model.folded_bytes == 12_000
    assert [node.op for node in model.graph.nodes] == ["Neg"] * 7 + ["Add", "Reshape"]


def test_a_long_reversed_chain_is_sorted():
    chain = " ".join(f"t{index + 1} = Sin(t{index})" for index in reversed(range(3000)))
    source = parse(f"g (float[2] t0) => (float[2] t3000) {{ {chain} }}")
    result = converted(source)
    assert [node.output[0] for node in result.graph.node] == [f"t{index + 1}" for index in range(3000)]


def test_a_round_trip_keeps_metadata_and_an_old_ir_version():
    source = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }", opset=11)
    source.producer_name, source.doc_string, source.graph.doc_string = "exporter", "of the model", "of the graph"
    source.metadata_props.add(key="licence", value="MIT")
    source.graph.node[0].doc_string = "of the node"
    source.graph.node[0].metadata_props.add(key="layer", value="act")
    result = export_model(import_model(source))
    assert (result.producer_name, result.doc_string, result.graph.doc_string) == (
        "exporter",
        "of the model",
        "of the graph",
    )
    assert result.metadata_props == source.metadata_props
    assert result.graph.node[0].doc_string == "of the node"
    assert result.graph.node[0].metadata_props == source.graph.node[0].metadata_props
    assert result.ir_version == 6


def test_external_weights_are_read_for_folding(tmp_path):
    source = parse("g (float[5000] x) => (float[5000] y) { n = Neg(w) y = Add(x, n) }")
    source.graph.initializer.append(onnx.numpy_helper.from_array(noise(5000), "w"))
    onnx.save(source, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    result = simplified(load_model(tmp_path / "m.onnx"))
    assert ops(result) == ["Add"]
    np.testing.assert_array_equal(run(result, {"x": np.zeros(5000, np.float32)})[0], -noise(5000))


def test_rewiring_reaches_users_inside_bodies():
    text = """g (float[2] x, bool c) => (float[2] y) {{ t = Relu(x)
        y = If(c) <then_branch = a () => (float[2] p) {{ p = Neg({0}) }},
                   else_branch = b () => (float[2] q) {{ q = Identity({0}) }}> }}"""
    model = import_model(parse(text.format("t")))
    redirect(model, model.graph.nodes[0].outputs[0], model.graph.inputs[0])
    tidy(model)
    result = export_model(model)
    assert ops(result) == ["If"]
    for branch in (True, False):
        assert_same(parse(text.format("x")), result, {"x": np.float32([-1, 2]), "c": np.array(branch)})
