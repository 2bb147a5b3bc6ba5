"""Random network layers, and control flow."""

from __future__ import annotations

import numpy as np
from onnx import helper

from tools.agreement.random_graphs.draft import Draft, Unfit, Value, type_number


def image(d: Draft, op: str) -> Value:
    latest = d.latest
    if latest and 3 <= latest.rank <= 5 and min(latest.shape[2:]) >= 2:
        return d.data(op, 3, 5)
    if d.chance(0.03):
        return d.fresh(op, (1, 1, d.between(200, 400), d.between(300, 400)))
    count = d.weighted({1: 20, 2: 60, 3: 19, 4: 1})
    return d.fresh(op, (d.between(1, 3), d.pick(1, 2, 3, 4, 6, 8), *d.several(count, 3, 12 if count < 3 else 7)))


def placement(d: Draft, kernel: list[int], widest_pad: int) -> dict:
    count = len(kernel)
    attributes = {"strides": d.maybe(d.several(count, 1, 3), 0.7), "dilations": d.maybe(d.several(count, 1, 2), 0.2)}
    if d.chance(0.25):
        return attributes | {"auto_pad": d.pick("VALID", "SAME_UPPER", "SAME_LOWER", "NOTSET")}
    sides = [d.between(0, min(size - 1 + widest_pad, 3)) for size in kernel * 2]
    return attributes | {"pads": d.maybe(sides if d.chance(0.5) else sides[:count] * 2, 0.7)}


def pool(d: Draft, op: str) -> None:
    x = image(d, op)
    kernel = [size if d.chance(0.7 if size > 99 else 0.1) else d.between(1, min(4, size)) for size in x.shape[2:]]
    options = {"ceil_mode": d.flag(), "count_include_pad": d.flag(), "p": d.pick(None, 1, 2, 2, 3)}
    outputs = 2 if op == "MaxPool" and d.chance(0.08) else 1
    d.add(op, x, outputs=outputs, kernel_shape=kernel, **placement(d, kernel, 0), **options)


def global_pool(d: Draft, op: str) -> None:
    d.add(op, d.data(op, 3) if d.chance(0.7) else image(d, op), p=d.pick(None, 1, 2, 3))


def convolution(d: Draft, op: str) -> None:
    x = image(d, op)
    channels = x.shape[1]
    group = d.pick(1, 1, *(size for size in range(1, channels + 1) if channels % size == 0))
    results = group * d.between(1, 3)
    kernel = [d.between(1, min(4, size)) for size in x.shape[2:]]
    shape = (results, channels // group) if op == "Conv" else (channels, results // group)
    weights = d.other((*shape, *kernel), x.type, 0.1)
    bias = d.other((results,), x.type, 0.1) if d.chance(0.5) else None
    attributes = placement(d, kernel, 1)
    strides = attributes["strides"] or [1] * len(kernel)
    attributes["output_padding"] = d.maybe([d.between(0, stride - 1) for stride in strides], 0.4)
    wanted = [size * stride + d.between(-1, 1) for size, stride in zip(x.shape[2:], strides, strict=True)]
    attributes["output_shape"] = d.maybe(wanted, 0.12)
    d.add(op, x, weights, bias, group=group, kernel_shape=d.maybe(kernel), **attributes)


def resize(d: Draft, op: str) -> None:
    x = d.data(op, 1) if d.chance(0.5) else image(d, op)
    spatial = list(range(min(2, x.rank - 1), x.rank))
    axes = d.maybe(d.axes(x.rank), 0.2) if d.opset >= 18 else None
    changed = spatial if d.chance(0.8) else [axis % x.rank for axis in d.axes(x.rank)]
    choices = (2, 2, 3, 1.5) if op == "Upsample" else (2, 2, 3, 0.5, 1.5, 0.7)
    scales = [d.pick(*choices) if axes or axis in changed else 1 for axis in axes or range(x.rank)]
    sizes = [max(1, int(x.shape[axis] * scale)) for axis, scale in zip(axes or range(x.rank), scales, strict=True)]
    if d.opset < 11:
        d.add(op, x, scales=np.float32(scales), mode=d.pick("nearest", "linear"))
        return
    transform = d.weighted(
        {None: 3, "half_pixel": 2, "asymmetric": 3, "align_corners": 2, "pytorch_half_pixel": 2}
        | {
            "tf_crop_and_resize": 0.3,
            "tf_half_pixel_for_nn": 0.5 * (d.opset < 13),
            "half_pixel_symmetric": d.opset >= 19,
        }
    )
    nothing = np.zeros(0, np.float32) if d.opset < 13 else None
    by_sizes = d.chance(0.5)
    d.add(
        op,
        x,
        roi=np.float32([0] * len(scales) + [1] * len(scales)) if transform == "tf_crop_and_resize" else nothing,
        scales=nothing if by_sizes else np.float32(scales),
        sizes=sizes if by_sizes else None,
        axes=axes,
        mode=d.pick(None, "nearest", "linear", "linear", "cubic"),
        coordinate_transformation_mode=transform,
        nearest_mode=d.pick(None, None, "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
        cubic_coeff_a=d.maybe(-0.5, 0.2),
        exclude_outside=d.maybe(1, 0.1),
        antialias=d.maybe(1, 0.1),
        keep_aspect_ratio_policy=d.maybe(d.pick("not_larger", "not_smaller"), 0.1 * by_sizes),
    )


def channel_norm(d: Draft, op: str) -> None:
    x = d.data(op, 2 if op == "BatchNormalization" else 3)
    channels = x.shape[1]
    groups = d.pick(1, *(size for size in range(1, channels + 1) if channels % size == 0))
    length = groups if op == "GroupNormalization" and d.opset < 21 else channels
    weights = [d.other((length,), x.type, 0.08) for _ in range(4 if op == "BatchNormalization" else 2)]
    d.add(op, x, *weights, num_groups=groups, epsilon=d.maybe(1e-3))


def layer_norm(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    axis = d.pick(-1, d.axis(x.rank))
    shape = x.shape[axis:] if d.chance(0.85) else d.pick(x.shape[-1:], (1,))
    is_layer = op == "LayerNormalization"
    weights = [d.other(shape, x.type, 0.15) for _ in range(d.between(1, 1 + is_layer))]
    outputs = d.pick(2, 3) if is_layer and d.chance(0.1) else 1
    d.add(op, x, *weights, outputs=outputs, axis=axis, epsilon=d.maybe(1e-3), stash_type=d.maybe(1, 0.2))


def plain_norm(d: Draft, op: str) -> None:
    x = d.data(op, 3, 5) if op == "LRN" else d.data(op, 1)
    axes = d.axes(x.rank) if x.rank != 4 or d.chance(0.5) else None
    d.add(op, x, axes=axes, size=d.pick(1, 2, 3, 3, 5, 5, 7, 17), alpha=d.maybe(0.001), beta=d.maybe(0.5))


def dropout(d: Draft, op: str) -> None:
    x, ratio = d.data(op), d.maybe(np.float32(0.25))
    training = d.maybe(np.array(d.chance(0.2)), 0.4)
    d.add(op, x, outputs=d.pick(1, 1, 2), ratio=ratio if d.opset >= 12 else 0.25, training_mode=training)


def grid_sample(d: Draft, op: str) -> None:
    x = d.data(op, 4, 5 if d.opset >= 20 else 4)
    grid = d.other((x.shape[0], *d.several(x.rank - 2, 1, 4), x.rank - 2), d.pick(x.type, "float"), 0.8)
    modes = ("linear", "nearest", "cubic") if d.opset >= 20 else ("bilinear", "nearest", "bicubic")
    border = d.pick(None, "zeros", "border", "reflection")
    d.add(op, x, grid, mode=d.pick(None, *modes), padding_mode=border, align_corners=d.flag())


def quantized(d: Draft, op: str) -> None:
    x = d.data("QuantizeLinear", 1)
    axis = d.maybe(d.axis(x.rank), 0.3) if d.opset >= 13 else None
    shape = () if axis is None else (x.shape[axis],)
    scale = d.given(d.numbers(shape, x.type if d.opset >= 19 else "float", 0.01, 0.1))
    zero = d.given(np.full(shape, d.chance(0.1), d.pick(np.int8, np.int8, np.uint8))) if d.chance(0.9) else None
    steps = d.step("QuantizeLinear", x, scale, zero, axis=axis)
    if op == "DequantizeLinear":
        d.add(op, steps, scale, zero, axis=axis)


def recurrent(d: Draft, op: str) -> None:
    x, hidden, direction = d.data(op, 3, 3), d.between(1, 6), d.pick(None, "forward", "reverse", "bidirectional")
    ways, rows = 1 + (direction == "bidirectional"), hidden * {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    layout = d.maybe(1, 0.1) if d.opset >= 14 else None
    length, batch = x.shape[1::-1] if layout else x.shape[:2]
    weights = [d.other((ways, rows, size), x.type, 0.1) for size in (x.shape[2], hidden)]
    bias = d.other((ways, 2 * rows), x.type, 0.1) if d.chance(0.6) else None
    lengths = d.given(np.int32(d.several(batch, 1, length)), 0.5) if d.chance(0.2) else None
    state = d.other((batch, ways, hidden) if layout else (ways, batch, hidden), x.type) if d.chance(0.4) else None
    options = {"clip": d.maybe(2.0, 0.1), "linear_before_reset": d.flag(), "input_forget": d.maybe(1, 0.05)}
    inputs = [x, *weights, bias, lengths, state]
    d.add(op, *inputs, outputs=d.pick(1, 2), hidden_size=hidden, direction=direction, layout=layout, **options)


def attention(d: Draft, op: str) -> None:
    batch, heads, length, size = d.between(1, 2), d.pick(1, 2, 4), d.between(1, 9), d.pick(4, 8, 16, 32)
    x = d.fresh(op, (batch, heads, length, size))
    if op == "RotaryEmbedding":
        d.add(op, x, *(d.other((batch, length, size // 2), x.type) for _ in range(2)), interleaved=d.flag())
        return
    keys = d.pick(length, d.between(1, 9))
    others = [d.other((batch, heads, keys, size), x.type, 0.9) for _ in range(2)]
    mask = d.other((length, keys), d.pick("bool", x.type)) if d.chance(0.3) else None
    d.add(op, x, *others, mask, is_causal=d.maybe(1, 0.3), scale=d.maybe(0.5))


def boxes(d: Draft, op: str) -> None:
    if op == "RoiAlign":
        x = d.data(op, 4, 4)
        d.add(op, x, d.other((3, 4), x.type), d.given(np.zeros(3, np.int64), 0.5), output_height=2, output_width=2)
    else:
        d.add(op, d.fresh(op, (1, 9, 4)), d.other((1, 2, 9), "float", 1), max_output_boxes_per_class=[3])


def _declared(name: str, kind: str, shape) -> object:
    return helper.make_tensor_value_info(name, type_number(kind), shape)


def _body_node(d: Draft, x: Value, source: str, result: str):
    op = d.pick("Identity", "Neg", "Abs", "Relu", "Sigmoid", "Add", "Mul", "Not")
    if f"tensor({x.type})" not in d.schema(op).inputs[0].types:
        raise Unfit
    return helper.make_node(op, [source, x.name] if op in ("Add", "Mul") else [source], [result])


def branch(d: Draft, op: str) -> None:
    x, graphs = d.data("Identity"), {}
    for side in ("then_branch", "else_branch"):
        name = d.name()
        graphs[side] = helper.make_graph([_body_node(d, x, x.name, name)], side, [], [_declared(name, x.type, x.shape)])
    d.add(op, d.other(d.pick((), (1,)), "bool", 0.8), **graphs)


def loop(d: Draft, op: str) -> None:
    x = d.data("Identity", 0, 4)
    trip, going, before, goes_on, after, row = (d.name() for _ in range(6))
    nodes = [helper.make_node("Identity", [going], [goes_on]), _body_node(d, x, before, after)]
    inputs = [_declared(trip, "int64", ()), _declared(going, "bool", ()), _declared(before, x.type, x.shape)]
    outputs = [_declared(goes_on, "bool", ()), _declared(after, x.type, x.shape)]
    if d.chance(0.5):
        nodes.append(_body_node(d, x, after, row))
        outputs.append(_declared(row, x.type, x.shape))
    count = d.given(np.array(d.between(1, 4)), 0.2)
    condition = d.given(np.array(True), 0.2) if d.chance(0.7) else None
    d.add(op, count, condition, x, outputs=len(outputs) - 1, body=helper.make_graph(nodes, "body", inputs, outputs))


def scan(d: Draft, op: str) -> None:
    x = d.data("Add", 1, 4)
    before, row, after, result = (d.name() for _ in range(4))
    nodes = [helper.make_node("Add", [before, row], [after]), helper.make_node("Identity", [after], [result])]
    inputs, outputs = (
        [_declared(name, x.type, x.shape[1:]) for name in pair] for pair in ((before, row), (after, result))
    )
    body, backwards = helper.make_graph(nodes, "body", inputs, outputs), d.maybe([1], 0.3)
    d.add(op, d.other(x.shape[1:], x.type), x, outputs=2, body=body, num_scan_inputs=1, scan_input_directions=backwards)


MAKERS = {
    pool: "MaxPool AveragePool LpPool",
    global_pool: "GlobalAveragePool GlobalMaxPool GlobalLpPool",
    convolution: "Conv ConvTranspose",
    resize: "Resize Upsample",
    channel_norm: "BatchNormalization InstanceNormalization GroupNormalization",
    layer_norm: "LayerNormalization RMSNormalization",
    plain_norm: "LRN MeanVarianceNormalization",
    dropout: "Dropout",
    grid_sample: "GridSample",
    quantized: "QuantizeLinear DequantizeLinear",
    recurrent: "RNN GRU LSTM",
    attention: "Attention RotaryEmbedding",
    boxes: "RoiAlign NonMaxSuppression",
    branch: "If",
    loop: "Loop",
    scan: "Scan",
}
