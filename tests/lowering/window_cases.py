"""Random pools and convolutions, over every attribute that places a window."""

from functools import partial

import numpy as np

from tests.graph.support import one_node, run

from .cases import floats, pick


def draw(rng, count, low, high):
    return rng.integers(low, high + 1, count).tolist()


def runnable(make):
    """Many combinations of attributes are invalid. Only those that onnxruntime computes are kept."""

    def attempt(rng, **fixed):
        while True:
            model, feeds = make(rng, **fixed)
            try:
                [result] = run(model, feeds)
            except Exception:
                continue
            if result.size and np.all(np.abs(result) < 1e30):
                return model, feeds

    return attempt


@runnable
def pool(rng, op=None, dilation=1, **fixed):
    op, count = op or pick(rng, "MaxPool", "AveragePool", "LpPool"), pick(rng, 1, 2, 2, 3)
    kernel = draw(rng, count, 1, 4)
    attributes = {"kernel_shape": kernel, "strides": draw(rng, count, 1, 4), "ceil_mode": pick(rng, 0, 1, 1)}
    if dilation > 1:
        attributes["dilations"] = draw(rng, count, 1, dilation)
    if dilation == 1 and rng.random() < 0.3:
        attributes["auto_pad"] = pick(rng, "VALID", "SAME_UPPER", "SAME_LOWER")
    else:
        attributes["pads"] = [int(rng.integers(size)) for size in kernel * 2]
    if op != "MaxPool":
        attributes |= {"p": pick(rng, 1, 2, 3)} if op == "LpPool" else {"count_include_pad": pick(rng, 0, 1)}
    lengths = draw(rng, count, 3, 9) if dilation == 1 else draw(rng, count, 7, 11)
    return one_node(op, [[floats(rng, 2, 2, *lengths)]], 19, **attributes | fixed)


@runnable
def conv(rng):
    count = pick(rng, 1, 2, 3)
    inputs = [[floats(rng, 1, 4, *draw(rng, count, 6, 12))], floats(rng, 2, 2, *draw(rng, count, 1, 2)), floats(rng, 2)]
    padding = pick(rng, "SAME_UPPER", "SAME_LOWER")
    return one_node("Conv", inputs, strides=draw(rng, count, 2, 6), auto_pad=padding, group=2)


@runnable
def deconv(rng, count=None):
    count = count or pick(rng, 1, 2, 2, 3)
    lengths, kernel, strides = draw(rng, count, 3, 5), draw(rng, count, 1, 4), draw(rng, count, 1, 3)
    attributes = {"strides": strides, "group": pick(rng, 1, 2), "dilations": draw(rng, count, 1, pick(rng, 1, 2))}
    if rng.random() < 0.4:
        attributes["auto_pad"] = pick(rng, "VALID", "SAME_UPPER", "SAME_LOWER")
    else:
        attributes["pads"] = draw(rng, 2 * count, 0, 2)
    if rng.random() < 0.6:
        attributes["output_padding"] = [int(rng.integers(stride)) for stride in strides]
    if rng.random() < 0.3:
        attributes["output_shape"] = (np.multiply(lengths, strides) + draw(rng, count, -1, 2)).tolist()
    bias = pick(rng, [], [floats(rng, attributes["group"])])
    return one_node("ConvTranspose", [[floats(rng, 1, 2, *lengths)], floats(rng, 2, 1, *kernel), *bias], **attributes)


def wide_pool(rng):
    kernel = pick(rng, [320, 320], [100_000])
    return one_node("MaxPool", [[floats(rng, 1, 1, *(size + 1 for size in kernel))]], 19, kernel_shape=kernel)


CASES = [
    ("lp_pool", "7.1", partial(pool, op="LpPool")),
    ("average_without_padding", "8.5", partial(pool, op="AveragePool", count_include_pad=1)),
    ("pool_with_explicit_pads", "rtx", pool),
    ("pool_one_axis", "7.1", partial(pool, dilation=3)),
    ("pool_one_axis", "rtx", wide_pool),
    ("conv_after_cropping", "8.5", conv),
    ("deconv_with_explicit_pads", "8.5", deconv),
    ("deconv_without_dilation", "rtx", deconv),
    ("deconv_in_parts", "8.0", partial(deconv, count=3)),
    ("deconv_in_parts", "6.0", deconv),
]
