"""Random nodes that move, pick or repeat elements."""

from __future__ import annotations

import math

import numpy as np

from tools.agreement.random_graphs.draft import Draft, Unfit


def index_type(d: Draft) -> type:
    return d.pick(np.int64, np.int64, np.int32)


def positions(d: Draft, shape, length: int, kind: type = np.int64) -> np.ndarray:
    low = -length if d.opset >= 11 and d.chance(0.3) else 0
    return np.array(d.several(math.prod(shape), low, length - 1), kind).reshape(shape)


def reshape(d: Draft, op: str) -> None:
    x = d.data(op)
    if x.rank and d.chance(0.3):
        first = d.step("Gather", d.step("Shape", x), indices=[0])
        d.add(op, x, d.step("Concat", first, d.constant(np.array([-1])), axis=0))
        return
    sizes = list(x.shape)
    kept = d.between(0, x.rank)
    rest = d.pick([math.prod(sizes[kept:])], sizes[kept:][::-1], [1, *sizes[kept:]], [-1], [-1, 1])
    shape = [0 if d.chance(0.3) else size for size in sizes[:kept]] + rest
    allows_zero = 0 not in shape and d.flag()
    d.add(op, x, shape=np.array(shape, np.int64), allowzero=allows_zero or None)


def flatten(d: Draft, op: str) -> None:
    x = d.data(op)
    d.add(op, x, axis=d.maybe(d.between(-x.rank if d.opset >= 11 else 0, x.rank), 0.8))


def squeeze(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    ones = [axis - x.rank * (d.opset >= 11 and d.chance(0.3)) for axis, size in enumerate(x.shape) if size == 1]
    d.add(op, x, axes=d.maybe(ones[: d.between(1, len(ones))], 0.8) if ones else None)


def unsqueeze(d: Draft, op: str) -> None:
    x, count = d.data(op), d.pick(1, 1, 2, 3)
    d.add(op, x, axes=d.axes(x.rank + count, count))


def transpose(d: Draft, op: str) -> None:
    x = d.data(op)
    d.add(op, x, perm=d.maybe(d.random.sample(range(x.rank), x.rank), 0.85) or None)


def shape_of(d: Draft, op: str) -> None:
    x = d.data(op)
    d.add(op, x, start=d.maybe(d.between(-x.rank - 1, x.rank), 0.3), end=d.maybe(d.between(-x.rank, x.rank + 1), 0.3))


def concat(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    axis = d.axis(x.rank)
    shapes = [[*x.shape] for _ in range(d.pick(0, 1, 1, 1, 2, 3))]
    for shape in shapes:
        shape[axis] = d.pick(shape[axis], d.between(0 if d.chance(0.1) else 1, 4))
    d.add(op, x, *(d.other(shape, x.type) for shape in shapes), axis=axis)


def split(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    axis = d.axis(x.rank)
    count = d.between(1, min(4, x.shape[axis]))
    if d.chance(0.4):
        d.add(op, x, outputs=count, axis=axis, num_outputs=count)
        return
    cuts = sorted(d.several(count - 1, 0 if d.chance(0.1) else 1, x.shape[axis] - 1)) if count > 1 else []
    d.add(op, x, outputs=count, axis=axis, split=np.diff([0, *cuts, x.shape[axis]]))


def slice_(d: Draft, op: str) -> None:
    x, kind = d.data(op, 1), index_type(d)
    axes = d.maybe(d.axes(x.rank), 0.8)
    count = len(axes) if axes else d.between(1, x.rank)
    steps = d.maybe([d.pick(1, 1, 2, 3, -1, -2) for _ in range(count)]) if d.opset >= 10 else None
    starts, ends, far = [], [], int(np.iinfo(kind).max)
    for axis, step in zip(axes or range(count), steps or [1] * count, strict=True):
        length = x.shape[axis]
        low = d.between(0, length // 2)
        high = d.between(low + d.chance(0.97), length + 1)
        if step > 0:
            starts.append(d.pick(low, low, low - length))
            ends.append(d.pick(high, high, far))
        else:
            starts.append(d.pick(high, -1, far))
            ends.append(d.pick(low - length - 1, -far))
    operands = {"starts": starts, "ends": ends, "axes": axes, "steps": steps}
    d.add(op, x, **{name: np.array(values, kind) for name, values in operands.items() if values})


def pad(d: Draft, op: str) -> None:
    x, mode = d.data(op, 1), d.pick(None, "constant", "reflect", "edge", "wrap" if d.opset >= 19 else "edge")
    axes = d.maybe(d.axes(x.rank), 0.3) if d.opset >= 18 else None
    lengths = [x.shape[axis] for axis in axes or range(x.rank)] * 2
    low = -1 if d.chance(0.2) else 0
    sides = [d.between(low, min(3, length - 1)) if d.chance(0.6) and length > 2 else 0 for length in lengths]
    fill = d.numbers(d.pick((), (), (1,)), x.type) if mode in (None, "constant") and d.chance(0.5) else None
    value = None if fill is None else 1.5
    listed = axes and np.array(axes, index_type(d))
    d.add(op, x, pads=np.array(sides), constant_value=fill, value=value, axes=listed, mode=mode)


def expand(d: Draft, op: str) -> None:
    x = d.data(op)
    shape = [d.between(1, 4) if size == 1 else d.pick(size, 1) for size in x.shape]
    shape = [*d.several(d.pick(0, 0, 1, 2), 1, 3), *shape] if d.chance(0.8) else shape[1:]
    given = d.step("Shape", d.other(shape, "float", 1)) if d.chance(0.2) else d.given(np.array(shape, np.int64))
    d.add(op, x, given)


def tile(d: Draft, op: str) -> None:
    x = d.data(op)
    d.add(op, x, repeats=np.array(d.several(x.rank, 0 if d.chance(0.03) else 1, 3), np.int64))


def gather(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    axis = d.axis(x.rank)
    d.add(op, x, d.given(positions(d, d.shape(0, 3), x.shape[axis], index_type(d)), 0.4), axis=axis)


def by_element(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    axis = d.axis(x.rank)
    shape = [size if d.chance(0.6) else d.between(1, size) for size in x.shape]
    indices = d.given(positions(d, shape, x.shape[axis], index_type(d)), 0.5)
    updates = None if op == "GatherElements" else d.other(shape, x.type)
    d.add(op, x, indices, updates, axis=axis, reduction=scatter_reduction(d))


def by_coordinates(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    batch = d.between(0, x.rank - 1) if op == "GatherND" and d.opset >= 12 and d.chance(0.4) else 0
    depth = d.between(1, x.rank - batch)
    rows = (*x.shape[:batch], *d.shape(0, 2))
    indices = np.stack([positions(d, rows, length) for length in x.shape[batch : batch + depth]], -1)
    updates = None if op == "GatherND" else d.other((*rows, *x.shape[depth:]), x.type)
    d.add(op, x, d.given(indices, 0.5), updates, batch_dims=batch or None, reduction=scatter_reduction(d))


def scatter_reduction(d: Draft) -> str | None:
    return d.pick(None, None, None, None, "none", "add", "mul", "max" if d.opset >= 18 else None)


def one_hot(d: Draft, op: str) -> None:
    x = d.data(op, 0, 5)
    depth = d.numbers(d.pick((), (1,)), d.pick("int64", "int64", "int32", "float"), 4, 7)
    values = d.given(d.numbers((2,), d.type_for(op, 2)), 0.15)
    d.add(op, x, d.given(depth), values, axis=d.maybe(d.axis(x.rank + 1)))


def triangle(d: Draft, op: str) -> None:
    d.add(op, d.data(op, 2), k=d.maybe(np.array(d.between(-3, 3))), upper=d.flag())


def blocks(d: Draft, op: str) -> None:
    size = d.pick(1, 2, 2, 3)
    batch, channels, height, width = d.several(4, 1, 3)
    deep = (batch, channels * size**2, height, width)
    x = d.fresh(op, deep if op == "DepthToSpace" else (batch, channels, height * size, width * size))
    d.add(op, x, blocksize=size, mode=d.pick(None, "DCR", "CRD"))


def reverse_sequence(d: Draft, op: str) -> None:
    x, batch = d.data(op, 2), d.pick(0, 1)
    lengths = np.array(d.several(x.shape[batch], 1, x.shape[1 - batch]), np.int64)
    d.add(op, x, d.given(lengths, 0.5), batch_axis=batch, time_axis=1 - batch)


def compress(d: Draft, op: str) -> None:
    x = d.data(op, 1)
    if not x.shape[0]:
        raise Unfit
    d.add(op, x, d.other(x.shape[:1], "bool") if op == "Compress" else None, axis=0)


MAKERS = {
    reshape: "Reshape",
    flatten: "Flatten",
    squeeze: "Squeeze",
    unsqueeze: "Unsqueeze",
    transpose: "Transpose",
    shape_of: "Shape",
    concat: "Concat",
    split: "Split",
    slice_: "Slice",
    pad: "Pad",
    expand: "Expand",
    tile: "Tile",
    gather: "Gather",
    by_element: "GatherElements ScatterElements Scatter",
    by_coordinates: "GatherND ScatterND",
    one_hot: "OneHot",
    triangle: "Trilu",
    blocks: "DepthToSpace SpaceToDepth",
    reverse_sequence: "ReverseSequence",
    compress: "Compress Unique",
}
