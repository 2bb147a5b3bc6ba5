import numpy as np
import onnx
import pytest

from recipe_engine.errors import ConversionError
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.opset import convert_opset
from recipe_engine.graph.resize import scales_for

from .support import assert_same, inferred, noise, one_node, ops, parse, run

X = noise(2, 3, 4, 5)
INTS = np.int64


def moved(source, opset):
    model = inferred(source)
    convert_opset(model, opset)
    return export_model(model)


def test_576_rows_become_300_in_the_runtime_and_in_onnx():
    scales = scales_for((576, 2), (300, 2))
    source, feeds = one_node("Resize", [[noise(576, 2)], None, scales])
    declared = onnx.shape_inference.infer_shapes(source).graph.output[0].type.tensor_type.shape
    assert declared.dim[0].dim_value == len(run(source, feeds)[0]) == 300


def test_an_exporters_own_300_over_576_is_read_as_the_runtime_reads_it():
    source, feeds = one_node("Resize", [[noise(576, 2)], None, np.float32([300 / 576, 1])])
    assert inferred(source).graph.outputs[0].shape == run(source, feeds)[0].shape == (300, 2)


def test_scales_give_every_size_in_both_precisions():
    for before, after in np.random.default_rng(0).integers(1, 4000, (2000, 2)).tolist():
        (scale,) = scales_for((before,), (after,))
        assert int(np.float32(before) * scale) == int(before * float(scale)) == after


def test_a_pool_that_rounds_up_has_the_runtimes_size():
    window = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1}
    source, feeds = one_node("MaxPool", [[noise(1, 1, 5, 5)]], **window)
    assert inferred(source).graph.outputs[0].shape == run(source, feeds)[0].shape == (1, 1, 3, 3)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "source", "wanted"),
    [
        ("Softmax", [[X]], {"axis": 1}, 13, 11),
        ("Softmax", [[X]], {}, 11, 13),
        ("ReduceMean", [[X], INTS([-1])], {}, 18, 9),
        ("Unsqueeze", [[X], INTS([-1])], {}, 13, 9),
        ("Gather", [[X], INTS([-1])], {"axis": -2}, 13, 9),
        ("Clip", [[X], np.float32(1), np.float32(-1)], {}, 13, 10),
        ("Pad", [[X], INTS([1, 2]), None, INTS([-1])], {}, 18, 9),
        ("Upsample", [[X], np.float32([1, 1, 2, 3])], {"mode": "linear"}, 9, 13),
        ("Resize", [[X], None, np.float32([2]), None], {"axes": [3]}, 18, 11),
        ("Dropout", [[X], np.float32(0.3), np.array(False)], {"seed": 1}, 13, 10),
        ("OneHot", [[INTS([[0, 2]])], INTS(3), np.float32([0, 1])], {"axis": -1}, 11, 9),
        ("Gemm", [[noise(2, 3)], noise(3, 4)], {}, 13, 9),
    ],
)
def test_a_changed_op_keeps_its_numbers(op, inputs, attributes, source, wanted):
    model, feeds = one_node(op, inputs, source, **attributes)
    result = moved(model, wanted)
    assert result.opset_import[0].version == wanted
    assert_same(model, result, feeds)


FLOOR = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}


@pytest.mark.parametrize(
    ("case", "wanted", "cause"),
    [
        (one_node("Resize", [[X], None, np.float32([1, 1, 2, 2])]), 10, "only with asymmetric"),
        (one_node("Resize", [[noise(1, 3)], None, None, INTS([1, 7])], 18, antialias=1, **FLOOR), 10, "antialias"),
        (one_node("Resize", [[noise(1, 6)], None, None, INTS([1, 14])], **FLOOR), 10, "same pixels"),
        (one_node("ReduceSum", [[X], [INTS([1])]]), 11, "constant `axes`"),
        (one_node("Dropout", [[X]], outputs=2), 11, "mask"),
        (one_node("QuantizeLinear", [[X], np.float32([1, 2, 3])]), 10, "one scale"),
        (one_node("Cast", [[X]], 19, to=onnx.TensorProto.FLOAT8E4M3FN), 17, "float8"),
        (one_node("GridSample", [[X], [noise(2, 2, 2, 2)]], 20), 13, "has no GridSample"),
        (one_node("Max", [[INTS([1])], INTS([2])]), 11, "int64"),
    ],
)
def test_what_an_opset_cannot_say_is_refused(case, wanted, cause):
    with pytest.raises(ConversionError, match=cause):
        moved(case[0], wanted)


def test_nodes_inside_bodies_are_converted_and_stay_in_order():
    source = parse("""g (float[2,3,4] x, bool c) => (float[2,3,4] y) {
        y = If(c) <then_branch = a () => (float[2,3,4] p) { s = Softmax<axis = 1>(x) p = Neg(s) },
                   else_branch = b () => (float[2,3,4] q) { q = Identity(x) }> }""")
    result = moved(source, 11)
    assert ops(result) == ["If"]
    assert_same(source, result, {"x": noise(2, 3, 4), "c": np.array(True)})
