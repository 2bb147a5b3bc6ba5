"""Random elementwise nodes, reductions, rankings and matrix products."""

from __future__ import annotations

import numpy as np
from onnx import numpy_helper

from tools.agreement.random_graphs.draft import TYPE_WEIGHTS, Draft, type_number


def broadcastable(d: Draft, shape, may_grow: bool = True) -> tuple[int, ...]:
    if d.chance(0.4):
        return tuple(shape)
    kept = [1 if d.chance(0.3) else size for size in shape[d.between(0, len(shape)) :]]
    return (2, *kept) if may_grow and len(kept) == len(shape) and d.chance(0.3) else tuple(kept)


def unary(d: Draft, op: str) -> None:
    numbers = {name: d.maybe(d.pick(0.1, 0.5, 1.0, 2.0, -0.5)) for name in ("alpha", "beta", "gamma", "lambd", "bias")}
    flags = {name: d.flag() for name in ("detect_negative", "detect_positive")}
    d.add(op, d.data(op), approximate=d.pick(None, "none", "tanh"), **numbers, **flags)


def binary(d: Draft, op: str) -> None:
    x = d.data(op)
    kind = d.type_for(op, 1) if op == "Pow" and d.opset >= 12 and d.chance(0.4) else x.type
    y = d.other(broadcastable(d, x.shape, op != "PRelu"), kind)
    pair = (y, x) if op != "PRelu" and d.chance(0.2) else (x, y)
    d.add(op, *pair, fmod=d.pick(0, 1, 1), direction=d.pick("LEFT", "RIGHT"))


def variadic(d: Draft, op: str) -> None:
    x = d.data(op)
    d.add(op, x, *(d.other(broadcastable(d, x.shape), x.type) for _ in range(d.pick(0, 1, 1, 1, 2, 3))))


def where(d: Draft, op: str) -> None:
    x = d.data("Identity")
    condition = x if x.type == "bool" and d.chance(0.7) else d.other(broadcastable(d, x.shape), "bool", 0.8)
    chosen = d.other(broadcastable(d, x.shape), d.type_for(op, 1)) if condition is x else x
    d.add(op, condition, chosen, d.other(broadcastable(d, x.shape), chosen.type))


def clip(d: Draft, op: str) -> None:
    x = d.data(op)
    low, high = (d.maybe(d.numbers((), x.type, start, start + 1), 0.75) for start in (1, 3))
    if d.opset < 11:
        d.add(op, x, min=None if low is None else float(low), max=None if high is None else float(high))
    else:
        d.add(op, x, *(None if bound is None else d.given(bound, 0.2) for bound in (low, high)))


def cast(d: Draft, op: str) -> None:
    x, kind = d.data(op), d.weighted({name: weight**0.7 for name, weight in TYPE_WEIGHTS.items()})
    d.add(op, x, d.other(d.shape(0, 2), kind) if op == "CastLike" else None, to=type_number(kind))


def reduction(d: Draft, op: str) -> None:
    x = d.data(op)
    axes = d.maybe(np.array(d.axes(x.rank) if d.chance(0.95) else [], np.int64), 0.8) if x.rank else None
    d.add(op, x, axes=axes, keepdims=d.flag(), noop_with_empty_axes=d.maybe(1, 0.15))


def along_axis(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    last, order = d.maybe(1, 0.3), d.pick(None, 1, 2)
    d.add(op, x, axis=d.maybe(d.axis(x.rank), 0.8), keepdims=d.flag(), select_last_index=last, p=order)


def cumulative(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    axis = np.array(d.axis(x.rank), d.pick(np.int32, np.int64)).reshape(d.pick((), (), (1,)))
    d.add(op, x, axis=axis, exclusive=d.flag(), reverse=d.flag())


def top_k(d: Draft, op: str) -> None:
    x = d.fresh(op, (2, d.pick(1500, 4000, 6000))) if d.chance(0.1) else d.data(op, 1)
    axis = d.pick(-1 if d.opset >= 11 else x.rank - 1, d.axis(x.rank))
    k = d.between(1, x.shape[axis])
    d.add(op, x, outputs=2, k=k, K=[k], axis=axis, largest=d.flag(), sorted=d.flag())


def matmul(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    shape = (x.shape[-1],) if d.chance(0.15) else (*broadcastable(d, x.shape[:-2]), x.shape[-1], d.between(1, 8))
    d.add(op, x, d.other(shape, x.type))


def gemm(d: Draft, op: str) -> None:
    x, first, second, columns = d.data(op, 2, 2), d.flag(), d.flag(), d.between(1, 8)
    rows, inner = x.shape[::-1] if first else x.shape
    weights = d.other((columns, inner) if second else (inner, columns), x.type, 0.3)
    bias = d.other(broadcastable(d, (rows, columns), False), x.type, 0.2) if d.opset < 11 or d.chance(0.7) else None
    d.add(op, x, weights, bias, transA=first, transB=second, alpha=d.maybe(0.5), beta=d.pick(None, 0.0, 1.0, 2.0))


def einsum(d: Draft, op: str) -> None:
    x = d.data(op, 1, 5)
    letters = "ABCDEFG" if d.chance(0.1) else "abcdefg"
    sizes = dict(zip(letters, [*x.shape, *d.several(7 - x.rank, 1, 4)], strict=True))
    terms = [letters[: x.rank]]
    terms += ["".join(d.random.sample(letters, d.between(1, 3))) for _ in range(d.pick(0, 1, 1, 1, 2))]
    if len(terms) > 1 and d.chance(0.1):
        terms[1] += terms[1][0]
    others = [d.other([sizes[letter] for letter in term], x.type) for term in terms[1:]]
    used = sorted(set("".join(terms)))
    equation = ",".join(terms) + (d.maybe("->" + "".join(d.random.sample(used, d.between(0, len(used)))), 0.85) or "")
    d.add(op, x, *others, equation=equation.replace("a", "...") if d.chance(0.15) else equation)


def filled(d: Draft, op: str) -> None:
    kind = d.weighted(TYPE_WEIGHTS)
    shape = d.step("Shape", d.data("Shape")) if d.chance(0.6) else d.given(np.array(d.shape(), np.int64))
    d.add(op, shape, value=d.maybe(numpy_helper.from_array(d.numbers((1,), kind)), 0.8))


def like(d: Draft, op: str) -> None:
    x = d.data(op, 2, 2) if op in ("EyeLike", "Multinomial") else d.data(op)
    d.add(op, x, dtype=d.maybe(type_number(d.weighted(TYPE_WEIGHTS)), 0.4), k=d.maybe(d.between(-3, 3)))


def noise(d: Draft, op: str) -> None:
    d.add(op, shape=list(d.shape(1)), dtype=d.pick(None, 1, 10, 11), seed=d.maybe(1.0))


def count_up(d: Draft, op: str) -> None:
    kind = d.type_for(op)
    start, limit, step = (d.given(d.numbers((), kind, n, n), 0.1) for n in d.pick((0, 6, 1), (1, 8, 2), (7, 2, -2)))
    if kind == "int64" and d.chance(0.5):
        limit = d.step("Gather", d.step("Shape", d.data("Shape", 1)), indices=np.array(0))
    d.add(op, start, limit, step)


def signal_window(d: Draft, op: str) -> None:
    size = np.array(d.between(2, 16), d.pick(np.int32, np.int64))
    d.add(op, size=size, periodic=d.flag(), output_datatype=d.pick(None, 1, 10))


MAKERS = {
    unary: "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish "
    "Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus "
    "Softsign Sqrt Swish Tan Tanh ThresholdedRelu BitwiseNot NonZero Size",
    binary: "Add Sub Mul Div Pow Mod PRelu And Or Xor Equal Less LessOrEqual Greater GreaterOrEqual "
    "BitShift BitwiseAnd",
    variadic: "Min Max Sum Mean",
    where: "Where",
    clip: "Clip",
    cast: "Cast CastLike",
    reduction: "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare",
    along_axis: "ArgMax ArgMin Softmax LogSoftmax Hardmax LpNormalization",
    cumulative: "CumSum",
    top_k: "TopK",
    matmul: "MatMul",
    gemm: "Gemm",
    einsum: "Einsum",
    filled: "ConstantOfShape",
    like: "EyeLike RandomUniformLike RandomNormalLike Bernoulli",
    noise: "RandomUniform RandomNormal",
    count_up: "Range",
    signal_window: "HannWindow BlackmanWindow",
}
