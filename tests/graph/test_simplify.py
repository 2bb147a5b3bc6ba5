import math

import numpy as np
import onnx
import pytest

from .support import assert_same, declare, noise, ops, parse, simplified


def random_moves(rng):
    """A chain of ops that only move data, with a Sin here and there."""
    source = noise(*rng.choice([1, 1, 2, 3, 4], rng.integers(1, 5)))
    shape, nodes, constants = list(source.shape), [], []
    for index in range(rng.integers(2, 8)):
        operands, attributes = [], {}
        op = rng.choice(["Transpose", "Transpose", "Reshape", "Unsqueeze", "Squeeze", "Slice", "Gather", "Sin"])
        axis = int(rng.integers(len(shape)))
        if op == "Transpose":
            attributes["perm"] = rng.permutation(len(shape)).tolist()
            shape = [shape[each] for each in attributes["perm"]]
        elif op == "Reshape":
            shape = rng.permutation(shape).tolist() if rng.random() < 0.7 else [math.prod(shape[:axis]), *shape[axis:]]
            operands = [shape]
        elif op == "Squeeze" and shape[axis] == 1 and len(shape) > 1:
            operands, shape = [[axis]], shape[:axis] + shape[axis + 1 :]
        elif op in ("Squeeze", "Unsqueeze"):
            op, operands, shape = "Unsqueeze", [[axis]], [*shape[:axis], 1, *shape[axis:]]
        elif op == "Slice":
            operands = [[0], [9999], [axis], [1]] if rng.random() < 0.5 else [[-1], [-9999], [axis], [-1]]
        elif op == "Gather":
            operands, attributes = [rng.permutation(shape[axis])], {"axis": axis}
        names = [f"c{index}_{position}" for position in range(len(operands))]
        constants += [onnx.numpy_helper.from_array(np.int64(v), n) for n, v in zip(names, operands, strict=True)]
        nodes.append(onnx.helper.make_node(str(op), [f"t{index}", *names], [f"t{index + 1}"], **attributes))
    result = onnx.ValueInfoProto(name=nodes[-1].output[0])
    graph = onnx.helper.make_graph(nodes, "g", [declare("t0", source)], [result], constants)
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=8)


def test_random_chains_of_moves_keep_their_numbers_and_shrink():
    rng, before, after = np.random.default_rng(0), 0, 0
    for _ in range(300):
        source = random_moves(rng)
        result = simplified(source)
        assert_same(source, result)
        before, after = before + len(source.graph.node), after + len(result.graph.node)
    assert after < 0.7 * before


def test_moves_that_cancel_leave_nothing():
    source = parse("""g (float[2,3,4] x) => (float[2,3,4] y) <int64[1] zero = {0}> {
        a = Transpose<perm = [2,0,1]>(x) b = Unsqueeze(a, zero) c = Transpose<perm = [0,2,3,1]>(b)
        d = Squeeze(c, zero) y = Relu(d) }""")
    assert ops(simplified(source)) == ["Relu"]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("LeakyRelu<alpha = 0.1>(x)", "LeakyRelu<alpha = 0.1>(x)", 1),
        ("LeakyRelu<alpha = 0.1>(x)", "LeakyRelu<alpha = 0.2>(x)", 2),
        ("RandomUniformLike(x)", "RandomUniformLike(x)", 2),
    ],
)
def test_only_true_duplicates_are_merged(first, second, count):
    source = parse(f"g (float[2] x) => (float[2] y) {{ a = {first} b = {second} y = Add(a, b) }}")
    assert len(ops(simplified(source))) == count + 1
