"""A random graph while it is being written."""

from __future__ import annotations

import random
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

TYPE_WEIGHTS = {
    "float": 45, "float16": 12, "int32": 12, "int64": 11, "bool": 6, "double": 3, "bfloat16": 3, "int8": 2.5,
    "uint8": 2.5, "int16": 0.3, "uint16": 0.2, "uint32": 0.2, "uint64": 0.2,
}  # fmt: skip
RANK_WEIGHTS = {0: 5, 1: 13, 2: 22, 3: 22, 4: 25, 5: 9, 6: 3, 7: 0.5, 8: 0.5, 9: 0.2}
IR_VERSIONS = {24: 12, 23: 11, 21: 10, 19: 9, 15: 8, 0: 7}


class Unfit(Exception):
    """This draw gives no valid node."""


@dataclass(frozen=True)
class Value:
    name: str
    type: str
    shape: tuple[int, ...]

    @property
    def rank(self) -> int:
        return len(self.shape)


def type_number(name: str) -> int:
    return int(TensorProto.DataType.Value(name.upper()))


def numpy_type(name: str) -> np.dtype:
    return helper.tensor_dtype_to_np_dtype(type_number(name))


class Draft:
    """Each new node reads the previous node's result where it can, and a new input where it cannot."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.opset = self.pick(7, 9, 10, 11, 11, 12, 13, 13, 14, 15, 16, 17, 17, 17, 18, 18, 19, 20, 21, 22, 23, 24)
        self.graph = onnx.GraphProto(name="g")
        self.feeds: dict[str, np.ndarray] = {}
        self.latest: Value | None = None
        self.tensors: list[Value] = []
        self.exposed: set[str] = set()
        self._names = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def weighted(self, weights: dict):
        if not weights:
            raise Unfit
        return self.random.choices(list(weights), list(weights.values()))[0]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, low: int, high: int) -> int:
        if high < low:
            raise Unfit
        return self.random.randint(low, high)

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def maybe(self, value, probability: float = 0.5):
        return value if self.chance(probability) else None

    def flag(self) -> int | None:
        return self.pick(None, 0, 1)

    def axis(self, rank: int) -> int:
        return self.between(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank: int, count: int | None = None) -> list[int]:
        chosen = self.random.sample(range(rank), self.between(1, rank) if count is None else count)
        chosen = sorted(chosen) if self.chance(0.7) else chosen
        return [axis - rank if self.opset >= 11 and self.chance(0.3) else axis for axis in chosen]

    def shape(self, low: int = 0, high: int = 9) -> tuple[int, ...]:
        rank = self.weighted({rank: weight for rank, weight in RANK_WEIGHTS.items() if low <= rank <= high})
        sizes = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 16] if rank <= 4 else [1, 2, 2, 3, 4]
        return tuple(0 if self.chance(0.003) else self.pick(*sizes) for _ in range(rank))

    def schema(self, op: str) -> onnx.defs.OpSchema:
        try:
            schema = onnx.defs.get_schema(op, self.opset)
        except onnx.defs.SchemaError:
            raise Unfit from None
        if schema.deprecated:
            raise Unfit
        return schema

    def type_for(self, op: str, index: int = 0) -> str:
        allowed = self.schema(op).inputs[index].types
        return self.weighted({name: weight for name, weight in TYPE_WEIGHTS.items() if f"tensor({name})" in allowed})

    def name(self) -> str:
        self._names += 1
        return f"t{self._names}"

    def numbers(self, shape, kind: str, low: float = 1, high: float = 4) -> np.ndarray:
        generator = np.random.default_rng(self.random.getrandbits(32))
        if kind == "bool":
            return np.asarray(generator.random(shape) < 0.5)
        return np.asarray(generator.uniform(low, high, shape)).astype(numpy_type(kind))

    def data(self, op: str, low: int = 0, high: int = 9) -> Value:
        """The first input of `op`, with a rank from `low` to `high`."""
        latest = self.latest
        if latest and low <= latest.rank <= high and f"tensor({latest.type})" in self.schema(op).inputs[0].types:
            return latest
        return self.fresh(op, self.shape(low, high))

    def fresh(self, op: str, shape) -> Value:
        values = self.numbers(shape, self.type_for(op))
        return self.constant(values) if self.chance(0.03) else self.input(values)

    def other(self, shape, kind: str, as_input: float = 0.5) -> Value:
        """A further operand: an earlier tensor that fits, an input or a constant."""
        fitting = [value for value in self.tensors if (value.type, value.shape) == (kind, tuple(shape))]
        if fitting and self.chance(0.3):
            return self.pick(*fitting)
        return self.given(self.numbers(tuple(shape), kind), as_input)

    def given(self, values: np.ndarray, as_input: float = 0.03) -> Value:
        return self.input(values) if self.chance(as_input) else self.constant(values)

    def input(self, values: np.ndarray) -> Value:
        value = self._describe(values)
        self.graph.input.append(helper.make_tensor_value_info(value.name, type_number(value.type), value.shape))
        self.feeds[value.name] = values
        self.tensors.append(value)
        return value

    def constant(self, values: np.ndarray) -> Value:
        value = self._describe(values)
        stored = self.name() if self.chance(0.04) else value.name
        if self.chance(0.15):
            self.graph.node.append(helper.make_node("Constant", [], [stored], value=numpy_helper.from_array(values)))
        else:
            self.graph.initializer.append(numpy_helper.from_array(values, stored))
        if stored != value.name:
            self.graph.node.append(helper.make_node("Identity", [stored], [value.name]))
        return value

    def _describe(self, values: np.ndarray) -> Value:
        kind = TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(values.dtype)).lower()
        return Value(self.name(), kind, values.shape)

    def add(self, op: str, *inputs: Value | None, outputs: int = 1, **operands) -> Value | None:
        """`operands` become attributes or inputs, as the opset has them; those that it lacks are dropped."""
        schema = self.schema(op)
        slots: dict[int, Value | None] = dict(enumerate(inputs))
        attributes, formals = {}, [formal.name for formal in schema.inputs]
        for name, value in operands.items():
            if value is not None and name in schema.attributes:
                attributes[name] = value.tolist() if isinstance(value, np.ndarray) else value
            elif value is not None and name in formals:
                slots[formals.index(name)] = value if isinstance(value, Value) else self.given(np.asarray(value))
        count = max((index + 1 for index, value in slots.items() if value), default=0)
        names = [value.name if (value := slots.get(index)) else "" for index in range(count)]
        results = [self.name() for _ in range(outputs)]
        if self.chance(0.02) and len(names) < schema.max_input < 10:
            names.append("")  # some exporters name the optional input that they leave out
        try:
            self.graph.node.append(helper.make_node(op, names, results, **attributes))
        except ValueError:  # an empty list has no attribute type
            raise Unfit from None
        self.exposed.update(results[: self.chance(0.08)])
        self.latest = self._inferred(results[0])
        self.tensors += [self.latest] if self.latest else []
        return self.latest

    def step(self, op: str, *inputs: Value | None, **operands) -> Value:
        """As `add`, for a node whose result a later one needs."""
        if (result := self.add(op, *inputs, **operands)) is None:
            raise Unfit
        return result

    def _inferred(self, name: str) -> Value | None:
        """None where the shape depends on data."""
        types = {value.name: value.type.tensor_type for value in self.inferred_model().graph.value_info}
        if name not in types or not types[name].elem_type:
            raise Unfit
        dims = types[name].shape.dim
        if not types[name].HasField("shape") or not all(dim.HasField("dim_value") for dim in dims):
            return None
        shape = tuple(dim.dim_value for dim in dims)
        if min(shape, default=0) < 0 or np.prod(shape, dtype=float) > 2**22:
            raise Unfit
        return Value(name, TensorProto.DataType.Name(types[name].elem_type).lower(), shape)

    def inferred_model(self) -> onnx.ModelProto:
        version = next(version for first, version in IR_VERSIONS.items() if self.opset >= first)
        model = helper.make_model(self.graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=version)
        try:
            return onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=True)
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
            raise Unfit from None
