import numpy as np
import pytest

from recipe_engine.graph.folding import MOST_TRIPS

from .support import assert_same, converted, inferred, noise, ops, parse, simplified

BRANCHES = "<then_branch = a () => (float[1,3] p) { p = Neg(x) }, else_branch = b () => (float[1,3] q) { q = Sin(x) }>"


def branching(condition, constants=""):
    return parse(f"g (float[1,3] x) => (float[1,3] y) <{constants}> {{ {condition} y = If(c) {BRANCHES} }}")


def looping(limit='""', start='""', goes_on="Identity(going)", constants="", before=""):
    return parse(f"""g (float[1,3] x) => (float[1,3] y, float[T,1,3] each) <{constants} bool yes = {{1}}> {{ {before}
        y, each = Loop({limit}, {start}, x) <body = b (int64 i, bool going, float[1,3] v)
            => (bool on, float[1,3] w, float[1,3] s) {{
            step = Cast<to = 1>(i)
            w = Add(v, step)
            s = Sin(w)
            total = ReduceSum<keepdims = 0>(w)
            on = {goes_on} }}> }}""")


@pytest.mark.parametrize(("size", "kept"), [(3, "Neg"), (4, "Sin")])
def test_an_if_on_a_shape_is_inlined(size, kept):
    source = branching("n = Size(x) c = Equal(n, size)", f"int64 size = {{{size}}}")
    assert ops(simplified(source)) == [kept]
    assert_same(source, simplified(source))


@pytest.mark.parametrize(
    "condition",
    [
        "top = ReduceMax<keepdims = 0>(x) c = Greater(top, zero)",
        "bright = Greater(x, zero) found = NonZero(bright) n = Size(found) c = Greater(n, none)",
    ],
)
def test_an_if_on_pixels_stays_and_takes_both_ways(condition):
    source = branching(condition, "float zero = {0}, int64 none = {0}")
    result = converted(source)
    assert "If" in ops(result)
    for value in (-1, 1):
        assert_same(source, result, {"x": np.full((1, 3), value, np.float32)})


def test_a_branch_that_does_not_fit_this_size_is_no_error():
    source = parse("""g (float[1,3] x) => (float[1,3] y) <int64 three = {3}, int64[1] seven = {7}> {
        n = Size(x) c = Equal(n, three)
        y = If(c) <then_branch = a () => (float[1,3] p) { p = Neg(x) },
                   else_branch = b () => (q) { q = Reshape(x, seven) }> }""")
    assert ops(simplified(source)) == ["Neg"]


@pytest.mark.parametrize(
    "source",
    [
        looping("n", constants="int64 n = {3},"),
        looping("n", "yes", before="n = Size(x)"),
        looping("n", "yes", "Less(i, two)", f"int64 n = {{{2**63 - 1}}}, int64 two = {{2}},"),
        looping(start="yes", goes_on="Less(i, two)", constants="int64 two = {2},"),
    ],
    ids=["counted", "by a shape", "tf2onnx's unbounded count", "while"],
)
def test_a_decided_loop_is_unrolled(source):
    result = simplified(source)
    assert "Loop" not in ops(result) and ops(result).count("Sin") == 3
    assert_same(source, result)


def test_a_loop_on_pixels_stays_with_the_shapes_that_it_keeps():
    source = looping("n", "yes", "Less(total, nine)", "int64 n = {20}, float nine = {9},")
    model = inferred(source)
    assert [node.op for node in model.graph.nodes] == ["Loop"]
    assert [tensor.shape for tensor in model.graph.outputs] == [(1, 3), (None, 1, 3)]
    for value in (-50, 0, 50):
        assert_same(source, simplified(source), {"x": np.full((1, 3), value, np.float32)})


def test_a_long_loop_stays():
    source = looping("n", constants=f"int64 n = {{{MOST_TRIPS + 1}}},")
    assert ops(simplified(source)) == ["Loop"]
    assert inferred(source).graph.outputs[1].shape == (MOST_TRIPS + 1, 1, 3)
    assert_same(source, simplified(source))


@pytest.mark.parametrize("goes_on", ["Identity(going)", "Equal(i, i)"])
def test_an_endless_loop_stays(goes_on):
    assert ops(simplified(looping(start="yes", goes_on=goes_on))) == ["Loop"]


def test_a_value_that_grows_is_given_no_shape():
    source = parse("""g (float[2] x, int64 n) => (int64[1] y) {
        long = Loop(n, "", x) <body = b (int64 i, bool c, float[N] v) => (bool d, float[M] w) {
            w = Concat<axis = 0>(v, v) d = Identity(c) }>
        y = Shape(long) }""")
    assert_same(source, simplified(source), {"x": noise(2), "n": np.array(3)})


def test_nested_bodies_read_outer_values():
    source = parse("""g (float[2] x) => (float[2] y) <int64 n = {3}, int64 one = {1}> {
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[2] v) => (bool c, float[2] w) {
            middle = Equal(i, one)
            w = If(middle) <then_branch = t () => (float[2] p) { p = Mul(v, x) },
                            else_branch = e () => (float[2] q) { q = Add(v, x) }> }> }""")
    assert ops(simplified(source)) == ["Add", "Mul", "Add"]
    assert_same(source, simplified(source))


def test_a_list_that_a_loop_fills_becomes_a_concat():
    source = parse("""g (float[3,2] x) => (float[3,2] y) {
        rows = SplitToSequence<keepdims = 0>(x)
        n = SequenceLength(rows)
        empty = SequenceEmpty()
        full = Loop(n, "", empty) <body = b (int64 i, bool c, seq(float[2]) s) => (bool d, seq(float[2]) t) {
            row = SequenceAt(rows, i) bent = Sin(row) t = SequenceInsert(s, bent) d = Identity(c) }>
        y = ConcatFromSequence<axis = 0, new_axis = 1>(full) }""")
    result = simplified(source)
    assert set(ops(result)) == {"Slice", "Reshape", "Sin", "Concat"}
    assert_same(source, result)


def test_rules_reach_into_a_loop_that_stays():
    source = parse(
        """g (float[1,3] x, int64 n) => (float[1,3] y) {
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[1,3] v) => (bool d, float[1,3] w) {
            w = LayerNormalization(v, x) d = Identity(c) }> }""",
        17,
    )
    result = converted(source, "7.1")
    assert "ReduceMean" in [node.op_type for node in result.graph.node[0].attribute[0].g.node]
    assert_same(source, result, {"x": noise(1, 3), "n": np.array(2)})
