"""For each rule, random nodes that it must lower. Each maker takes a random generator, and gives a model and feeds."""

import numpy as np

from tests.graph.support import one_node

F, I32, I64 = np.float32, np.int32, np.int64
AWKWARD = F([0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, -0.49999997, 2**23 + 1, np.inf, -np.inf, np.nan])


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def floats(rng, *shape):
    return np.asarray(rng.normal(0, 3, shape), F)


def any_floats(rng, low=1, high=4):
    return floats(rng, *rng.integers(2, 6, rng.integers(low, high + 1)))


def awkward(rng):
    return rng.permutation(np.concatenate([AWKWARD, floats(rng, 9)]))


def ints(rng, *shape):
    return np.asarray(rng.integers(-9, 10, shape), pick(rng, I32, I64))


def bools(rng):
    return rng.random((3, 8)) < 0.5


def axis_of(rng, x):
    return int(rng.integers(-x.ndim, x.ndim))


def unary(op, opset, values=any_floats, **makers):
    return lambda rng: one_node(op, [[values(rng)]], opset, **{key: pick(rng, *each) for key, each in makers.items()})


def layer_norm(rng):
    x = any_floats(rng) + F(pick(rng, 0, 10))
    axis = axis_of(rng, x)
    weights = [floats(rng, *x.shape[axis:]) for _ in range(pick(rng, 1, 2))]
    return one_node(
        "LayerNormalization", [[x], *weights], 17, pick(rng, 1, 2, 3), axis=axis, epsilon=pick(rng, 1e-5, 0.1)
    )


def group_norm(rng):
    x = floats(rng, pick(rng, 1, 2), 6, *rng.integers(3, 6, pick(rng, 1, 2, 3)))
    return one_node("GroupNormalization", [[x], floats(rng, 6), floats(rng, 6)], 21, num_groups=pick(rng, 1, 2, 3, 6))


def rms_norm(rng):
    x = any_floats(rng)
    axis = axis_of(rng, x)
    return one_node("RMSNormalization", [[x], floats(rng, *x.shape[axis:])], 23, axis=axis)


def lp_norm(rng):
    x = floats(rng, 4, 3) * F([[0], [1], [1], [1]])
    return one_node("LpNormalization", [[x]], axis=axis_of(rng, x), p=pick(rng, 1, 2))


def coordinates(rng, x, count=4):
    """Distinct places in the first axes, some counted from the end."""
    sizes = x.shape[: rng.integers(1, x.ndim + 1)]
    places = np.argwhere(np.ones(sizes))
    places = rng.permutation(places)[:count]
    return places - np.array(sizes) * (rng.random(places.shape) < 0.3)


def scatter_nd(rng):
    x = any_floats(rng)
    places = coordinates(rng, x)[None]
    updates = floats(rng, *places.shape[:-1], *x.shape[places.shape[-1] :])
    reduction = pick(rng, "none", "none", "add", "mul", "min", "max")
    return one_node("ScatterND", [[x], places, [updates]], 18, reduction=reduction)


def scatter_elements(rng):
    x = any_floats(rng)
    axis = axis_of(rng, x)
    places = np.take(np.argsort(floats(rng, *x.shape), axis), [0, 1], axis) - pick(rng, 0, x.shape[axis])
    return one_node("ScatterElements", [[x], places, [floats(rng, *places.shape)]], axis=axis)


def scatter_rows(rng, fill=None):
    rest, start = rng.integers(2, 4, rng.integers(0, 4)), pick(rng, 0, 1, 3)
    data = [floats(rng, 5, *rest)] if fill is None else np.full([5, *rest], fill, F)
    return one_node("ScatterND", [data, I64([[start], [start + 1]]), [floats(rng, 2, *rest)]])


def gather_nd(rng):
    x = any_floats(rng, 2)
    if rng.random() < 0.5:
        return one_node("GatherND", [[x], coordinates(rng, x)])
    return one_node("GatherND", [[x], rng.integers(-2, 2, (len(x), 3, 1))], batch_dims=1)


def gather_elements(rng):
    x = any_floats(rng)
    places = rng.integers(-2, 2, [rng.integers(1, size + 1) for size in x.shape])
    return one_node("GatherElements", [[x], pick(rng, places, [places])], axis=axis_of(rng, x))


def resize(rng, modes=("nearest", "linear", "cubic"), **fixed):
    x, mode = floats(rng, 1, 2, *rng.integers(1, 12, 2)), pick(rng, *modes)
    transforms = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "half_pixel_symmetric")
    attributes = {
        "coordinate_transformation_mode": pick(rng, *transforms),
        "nearest_mode": pick(rng, "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
        "antialias": int(mode != "nearest" and rng.random() < 0.25),
        "exclude_outside": int(mode == "cubic" and rng.random() < 0.5),
        **fixed,
    }
    sizes = I64([1, 2, *rng.integers(1, 24, 2)])
    scales = F([1, 1, *((sizes[2:] + pick(rng, 0.0001, 0.4)) / x.shape[2:])])
    if rng.random() < 0.3:
        sizes, scales, attributes["axes"] = sizes[:1:-1], scales[:1:-1], [-1, 2]
    return one_node("Resize", [[x], None, *pick(rng, [scales], [None, sizes])], 19, mode=mode, **attributes)


def whole_factors(rng):
    x, factors = floats(rng, 1, 2, 5, 7), np.array([1, 1, *rng.integers(2, 5, 2)])
    transform, rounding = pick(rng, ("tf_half_pixel_for_nn", "floor"), ("half_pixel", "round_prefer_ceil"))
    size = pick(rng, [F(factors)], [F([]), factors * x.shape])
    return one_node("Resize", [[x], F([]), *size], 11, coordinate_transformation_mode=transform, nearest_mode=rounding)


def pad(rng, modes=("constant",), lowest=-1):
    x = floats(rng, *rng.integers(3, 6, rng.integers(1, 5)))
    axes = rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)] - pick(rng, 0, x.ndim)
    pads, fill = rng.integers(lowest, 3, 2 * len(axes)), pick(rng, None, F(0), F(7))
    return one_node("Pad", [[x], pads, fill, axes], 19, mode=pick(rng, *modes))


def extreme(rng, low, high):
    x = np.round(any_floats(rng, low, high) / 4)
    settings = {"axis": axis_of(rng, x), "keepdims": pick(rng, 0, 1), "select_last_index": pick(rng, 0, 1)}
    return one_node(pick(rng, "ArgMax", "ArgMin"), [[x]], **settings)


def sum_over_no_axes(rng):
    settings = {"keepdims": pick(rng, 0, 1), "noop_with_empty_axes": pick(rng, 0, 1)}
    return one_node("ReduceSum", [[any_floats(rng)], I64([])], **settings)


def smallest_k(rng):
    x = np.round(any_floats(rng))
    return one_node("TopK", [[x], I64([2])], outputs=2, axis=axis_of(rng, x), largest=0)


def integer_mod(rng):
    a = np.concatenate([rng.integers(-20, 20, 30), rng.integers(-(2**31) + 1, 2**31, 30)]).astype(pick(rng, I32, I64))
    b = (rng.integers(1, pick(rng, 9, 2**31), 60) * rng.choice([-1, 1], 60)).astype(a.dtype)
    return one_node("Mod", [[a], pick(rng, b, [b])], fmod=pick(rng, 0, 1))


def clip(rng):
    x = pick(rng, floats, ints)(rng, 4, 5)
    low, high = (np.array(value, x.dtype) for value in rng.integers(-4, 5, 2))
    return one_node("Clip", [[x], *pick(rng, ([low], high), (None, [high]), ([low],))])


def min_or_max(rng):
    x = ints(rng, 4, 5)
    return one_node(pick(rng, "Min", "Max"), [[x], *([rng.permutation(x[0])] for _ in range(pick(rng, 1, 3)))])


def move_booleans(rng):
    return pick(
        rng,
        one_node("Gather", [[bools(rng)], I64([2, 0])], axis=1),
        one_node("Slice", [[bools(rng)], I64([1]), I64([7]), I64([1]), I64([2])]),
        one_node("Concat", [[bools(rng)], [bools(rng)]], axis=0),
    )


def shape_part(rng):
    """Of a shape that depends on the values, since any other is folded."""
    model, feeds = one_node(
        "Shape", [[np.round(floats(rng, 4, 5))]], 15, **pick(rng, {"start": 1}, {"start": -2, "end": 2})
    )
    model.graph.node.insert(0, type(model.graph.node[0])(op_type="NonZero", input=["i0"], output=["found"]))
    model.graph.node[1].input[0] = "found"
    return model, feeds


def small_ints(rng):
    return ints(rng, 4, 5).astype(I32)


# The rule's id, a target that needs it, and its maker.
CASES = [
    ("layer_norm", "8.5", layer_norm),
    ("group_norm", "10.3", group_norm),
    ("rms_norm", "10.3", rms_norm),
    ("mean_variance_norm", "8.2", unary("MeanVarianceNormalization", 13, lambda rng: floats(rng, 2, 3, 4, 5))),
    ("lp_norm", "7.1", lp_norm),
    ("hard_swish", "6.0", unary("HardSwish", 14)),
    ("gelu_by_erf", "9.0", unary("Gelu", 20)),
    ("gelu_by_tanh", "6.0", unary("Gelu", 20, approximate=["tanh"])),
    ("mish", "8.6", unary("Mish", 18)),
    ("swish", "10.16", unary("Swish", 24, alpha=[1.0, 0.3])),
    ("celu", "7.1", unary("Celu", 12, alpha=[1.0, 0.3, 4.0])),
    ("shrink", "8.2", unary("Shrink", 13, bias=[0.0, 1.5], lambd=[0.5, 2.0])),
    (
        "scatter_over_all",
        "rtx",
        lambda r: one_node("ScatterElements", [[floats(r, 1, 4)], I64([[0] * 4]), [floats(r, 1, 4)]]),
    ),
    ("scatter_into_fill", "7.0", lambda rng: scatter_rows(rng, pick(rng, 0, 3))),
    ("scatter_rows", "6.0", scatter_rows),
    ("scatter_by_picking", "7.1", scatter_nd),
    ("scatter_by_picking", "rtx", scatter_nd),
    ("scatter_by_picking", "8.0", scatter_elements),
    ("gather_nd_at_constants", "7.1", gather_nd),
    ("gather_nd_of_rows", "8.0", lambda rng: one_node("GatherND", [[any_floats(rng)], [rng.integers(0, 2, (3, 1))]])),
    ("gather_elements", "7.1", gather_elements),
    (
        "trilu",
        "8.2",
        lambda r: one_node("Trilu", [[any_floats(r, 2)], I64(r.integers(-2, 3))], 14, upper=pick(r, 0, 1)),
    ),
    ("resize_by_repeating", "7.1", whole_factors),
    ("resize_by_scales", "7.1", lambda rng: resize(rng, ["linear"], coordinate_transformation_mode="asymmetric")),
    ("resize_by_sizes", "7.2", lambda rng: resize(rng, ["linear"], coordinate_transformation_mode="align_corners")),
    *(("resize_one_axis", target, resize) for target in ("6.0", "7.0", "7.1", "8.2", "rtx")),
    ("resize_on_all_axes", "9.0", lambda rng: resize(rng, ["nearest"], coordinate_transformation_mode="half_pixel")),
    ("pad_on_all_axes", "9.0", pad),
    ("pad_by_picking", "8.0", lambda rng: pad(rng, ["reflect", "edge", "wrap"], 0)),
    ("pad_by_picking", "9.0", lambda rng: pad(rng, ["wrap"], 0)),
    ("pad_after_cropping", "8.5", lambda rng: pad(rng, ["constant", "edge"])),
    ("pad_by_joining", "7.1", pad),
    ("pad_on_four_axes", "6.0", pad),
    ("smallest_k", "8.4", smallest_k),
    ("last_extreme", "7.1", lambda rng: extreme(rng, 1, 3)),
    ("extreme_of_a_vector", "rtx", lambda rng: extreme(rng, 1, 1)),
    ("cast_like", "8.6", lambda rng: one_node("CastLike", [[any_floats(rng)], [ints(rng, 1)]], 15)),
    ("integer_mod", "7.1", integer_mod),
    ("float_mod_by_a_power_of_two", "8.4", lambda r: one_node("Mod", [[awkward(r)], F(2 ** r.integers(5))], fmod=1)),
    ("round_to_even", "7.1", unary("Round", 11, awkward)),
    ("sign", "7.1", unary("Sign", 13, awkward)),
    ("clip_by_min_and_max", "7.1", clip),
    ("integer_relu", "7.1", unary("Relu", 14, small_ints)),
    ("sign", "8.5", lambda rng: one_node("Sign", [[ints(rng, 9)]])),
    ("integer_sign_change", "7.1", lambda rng: one_node(pick(rng, "Abs", "Neg"), [[ints(rng, 9)]])),
    ("exponent_of_another_type", "7.1", lambda rng: one_node("Pow", [[any_floats(rng)], I64(rng.integers(4))], 15)),
    ("integer_min_and_max", "7.0", min_or_max),
    (
        "or_equal",
        "7.1",
        lambda r: one_node(pick(r, "GreaterOrEqual", "LessOrEqual"), [[awkward(r)[:, None]], AWKWARD], 16),
    ),
    ("is_nan", "7.1", unary("IsNaN", 13, awkward)),
    (
        "is_inf",
        "8.5",
        lambda r: one_node("IsInf", [[awkward(r)]], **pick(r, {}, {"detect_negative": 0}, {"detect_positive": 0})),
    ),
    ("equal_booleans", "8.2", lambda rng: one_node(pick(rng, "Equal", "Xor"), [[bools(rng)], [bools(rng)]])),
    ("choose_booleans", "8.4", lambda rng: one_node("Where", [[bools(rng)], [bools(rng)], [bools(rng)]])),
    ("move_booleans", "7.1", move_booleans),
    ("slice_without_axes", "8.5", lambda rng: one_node("Slice", [[any_floats(rng, 2)], I64([1]), I64([3])])),
    (
        "expand_by_ones",
        "6.0",
        lambda rng: one_node("Expand", [[floats(rng, 3, 1)], pick(rng, I64([4]), I64([2, 1, 5]))]),
    ),
    ("sum_over_no_axes", "8.5", sum_over_no_axes),
    ("part_of_a_shape", "8.6", shape_part),
    ("scatter_without_reduction", "10.3", scatter_nd),
    ("vector_times_matrices", "rtx", lambda rng: one_node("MatMul", [[floats(rng, 3)], floats(rng, 2, 2, 3, 4)])),
]
