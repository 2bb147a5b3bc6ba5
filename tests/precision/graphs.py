"""Small networks that FP16 spoils, each between two matrix products that it does not."""

import numpy as np
import onnx

from tests.precision.support import noise, parse

SHAPE = (1, 64, 64)
# Each has the standard deviation of `h`, and the nodes from `h` to `z`.
MIDDLES = {
    "harmless": (1, "z = Relu(h)"),
    "norm": (
        700,
        """mean = ReduceMean<axes = [-1]>(h)  d = Sub(h, mean)  square = Pow(d, two)
        variance = ReduceMean<axes = [-1]>(square)  padded = Add(variance, epsilon)  spread = Sqrt(padded)
        z = Div(d, spread)""",
    ),
    "norm operator": (700, "z = LayerNormalization(h, ones)"),
    "l2 norm": (100, "length = ReduceL2<axes = [-1]>(h)  z = Div(h, length)"),
    "attention": (
        80,
        """k = MatMul(h, second)  turned = Transpose<perm = [0, 2, 1]>(k)  logits = MatMul(h, turned)
        scaled = Div(logits, temperature)  weights = Softmax(scaled)  z = MatMul(weights, x)""",
    ),
    "sum of exponentials": (4, "e = Exp(h)  total = ReduceSum(e, last)  z = Div(e, total)"),
    "underflow": (
        2e-4,
        "square = Mul(h, h)  total = ReduceSum(square, last)  length = Sqrt(total)  z = Div(h, length)",
    ),
    "cancellation": (
        1,
        """shifted = Add(h, offset)  square = Mul(shifted, shifted)  second_moment = ReduceMean<axes = [-1]>(square)
        mean = ReduceMean<axes = [-1]>(shifted)  mean_square = Mul(mean, mean)
        variance = Sub(second_moment, mean_square)  z = Mul(h, variance)""",
    ),
    "compound interest": (1, "t = Tanh(h)  rate = Mul(t, step)  base = Add(rate, one)  z = Pow(base, years)"),
}
NUMBERS = {"one": 1, "two": 2, "epsilon": 1e-5, "temperature": 32768, "offset": 40, "step": 1e-3, "years": 400}


def network(name):
    deviation, middle = MIDDLES[name]
    constants = {
        **{key: np.float32(value) for key, value in NUMBERS.items()},
        "last": np.int64([-1]),
        "ones": np.ones(64, np.float32),
        "second": noise(64, 64, seed=2, scale=1 / 8),
    }
    used = {key: value for key, value in constants.items() if f"{key})" in middle}
    text = f"g (float[1,64,64] x) => (float[1,64,64] y) {{ h = MatMul(x, first)  {middle}  y = MatMul(z, third) }}"
    first, third = noise(64, 64, seed=1, scale=deviation / 24), noise(64, 64, seed=3, scale=1 / 8)
    return parse(text, first=first, third=third, **used)


def save_network(name, folder):
    path = folder / "source.onnx"
    onnx.save(network(name), path)
    return path


def unseen_input():
    """Of the size of the built-in inputs, but none of them."""
    return {"x": noise(*SHAPE, seed=99, scale=3)}


def error_of(found, expected):
    """The largest difference over the largest value; infinite where there is a NaN."""
    return float(np.nan_to_num(np.abs(found - expected), nan=np.inf, posinf=np.inf).max() / np.abs(expected).max())
