"""Random nodes for the rules that detection transformers need, as in cases.py."""

import numpy as np

from tests.graph.support import one_node, parse

from .cases import I64, F, bools, floats, pick


def grid_sample(rng, modes=("nearest", "linear", "cubic"), axes=(2,), opsets=(16, 20)):
    """Points fall far outside too, and at times exactly on the pixels' centres and edges."""
    count, mode, opset = pick(rng, *axes), pick(rng, *modes), pick(rng, *opsets)
    x = floats(rng, pick(rng, 1, 3), 2, *rng.choice([2, 4, 5, 8], count))
    grid = F(rng.uniform(-1, 1, (len(x), *rng.integers(1, 5, count), count)) * pick(rng, 1, 1.5, 6))
    grid = pick(rng, grid, np.round(grid * 8) / 8)
    settings = {"padding_mode": pick(rng, "zeros", "border", "reflection"), "align_corners": pick(rng, 0, 1)}
    word = f"bi{mode}" if opset < 20 and mode != "nearest" else mode
    return one_node("GridSample", [[x], [grid]], opset, mode=word, **settings)


def einsum(*equations):
    def make(rng):
        equation = pick(rng, *equations)
        lengths = {letter: int(rng.integers(1, 5)) for letter in dict.fromkeys(equation)}
        terms = equation.partition("->")[0].replace(" ", "").replace("...", "..").split(",")
        return one_node("Einsum", [[floats(rng, *map(lengths.get, term)) / 3] for term in terms], equation=equation)

    return make


def attention(rng):
    queries, keys, groups = pick(rng, 3, 5), 5, pick(rng, 1, 2, 4)
    parts = [floats(rng, 2, heads, length, 4) / 3 for heads, length in [(4, queries), (groups, keys), (groups, keys)]]
    settings = {"is_causal": pick(rng, 0, 1), **pick(rng, {}, {"scale": 0.3}, {"softcap": 2.0})}
    if pick(rng, False, True):
        parts = [part.swapaxes(1, 2).reshape(2, part.shape[2], -1) for part in parts]
        settings |= {"q_num_heads": 4, "kv_num_heads": groups}
    shape = pick(rng, (queries, keys), (2, 1, queries, keys))
    is_seen = (rng.random(shape) < 0.6) | (np.arange(keys) == 0)
    mask = pick(rng, [], [[is_seen]], [is_seen], [[np.where(is_seen, floats(rng, *shape), F(-np.inf))]])
    return one_node("Attention", [*([part] for part in parts), *mask], 23, **settings)


def idle_mask(rng):
    masking = pick(rng, "Add(x, zeros)", "Where(never, zeros, x)", "Where(always, x, zeros)")
    source = parse(f"""g (float[2,3] a) => (float[2,3] y)
        <float[3] zeros = {{0,0,0}}, bool[3] never = {{0,0,0}}, bool[3] always = {{1,1,1}}> {{
        x = Neg(a) masked = {masking} y = Softmax(masked) }}""")
    return source, {"a": floats(rng, 2, 3)}


def guarded_softmax(rng):
    source = parse("""g (float[2,3] a, float[3,4] b) => (float[2,4] y) <float zero = {0}> {
        logits = MatMul(a, b) weights = Softmax(logits) is_nan = IsNaN(weights) y = Where(is_nan, zero, weights) }""")
    return source, {"a": floats(rng, 2, 3), "b": floats(rng, 3, 4)}


def sort_and_slice(rng):
    slices = pick(rng, ["values"], ["indices"], ["values", "indices"])
    source = parse(f"""g (float[2,4000] x) => ({", ".join(f"best_{name}" for name in slices)})
        <int64[1] all = {{4000}}, int64[1] zero = {{0}}, int64[1] few = {{7}}, int64[1] one = {{1}}> {{
        values, indices = TopK<largest = {pick(rng, 0, 1)}>(x, all)
        {" ".join(f"best_{name} = Slice({name}, zero, few, one)" for name in slices)} }}""")
    return source, {"x": floats(rng, 2, 4000)}


def pick_booleans(rng):
    places = rng.integers(0, 3, (3, 2))
    return one_node(pick(rng, "GatherND", "GatherElements"), [[bools(rng)], [places]])


def any_or_all(rng):
    axes = pick(rng, None, I64([0]), I64([-1]))
    return one_node(pick(rng, "ReduceMax", "ReduceMin"), [[bools(rng)], axes], 20, keepdims=pick(rng, 0, 1))


PRODUCTS = ["bqc,bchw->bqhw", "bnqd,bnkd->bnqk", "ij,jk", "i,j->ji", "ab,cb->c", "i,i", "ijk->ki", "b a", "ij,ij->ij"]
ELLIPSES = ["...qd,...kd->...qk", "a...b,b", "...i,ij->j..."]
CASES = [
    ("grid_sample_by_gathering", "7.1", grid_sample),
    ("grid_sample_by_gathering", "10.3", lambda rng: grid_sample(rng, ["nearest", "linear"], [3], [20])),
    ("grid_sample_by_gathering", "11.1", lambda rng: grid_sample(rng, ["cubic"], opsets=[20, 22])),
    ("grid_sample_without_mode", "10.13", lambda rng: grid_sample(rng, ["linear"], opsets=[20, 22])),
    ("einsum_diagonal", "8.5", einsum("ii->i", "ii", "iji,jk->ki", "...ii->...i")),
    ("einsum_in_pairs", "8.2", einsum("ij,jk,kl->il", "bi,ij,bj,b->b", "a,b,c")),
    ("einsum_in_small_letters", "rtx", einsum("bNc,bnc->bNn", "aB,Bc", "Ba->aB", "...I,Ij->...j")),
    ("einsum_in_small_letters", "8.6", einsum(*ELLIPSES)),
    ("einsum_by_matmul", "7.1", einsum(*PRODUCTS)),
    ("einsum_by_matmul", "8.0", einsum(*ELLIPSES, "iiJ,Jk,k->i")),
    *(("attention_by_matmul", target, attention) for target in ("8.2", "rtx")),
    ("idle_mask", "8.2", idle_mask),
    ("idle_mask_guard", "8.2", guarded_softmax),
    ("sort_only_the_best", "8.2", sort_and_slice),
    ("pick_booleans", "8.2", pick_booleans),
    ("any_or_all", "rtx", any_or_all),
]
