"""onnx's own operator test cases. Each check ends in equal numbers or in one of our refusals, else it raises."""

import re
import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import onnx

from recipe_engine.errors import ConversionError, InputError
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.operands import NEWEST_OPSET
from recipe_engine.graph.opset import convert_opset

from .support import assert_close, assert_same, converted, declare, inferred, run, session, simplified

REFUSALS = []
LARGEST_BYTES = 200_000
# In onnxruntime, training changes its constants, and a dilated SAME pool has another size than the standard's.
_UNJUDGED = re.compile("training|averagepool.*dilations_same")
_RANDOM = ("Random", "Bernoulli", "Multinomial")


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    feeds: dict
    expected: list


def runnable(name, model, feeds):
    """The case, if onnxruntime can judge it."""
    try:
        return Case(name, model, feeds, run(model, feeds))
    except Exception:  # onnxruntime's errors share no base
        return None


@cache
def collected():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return sorted(((c.name, c.model, c.data_sets[0][0]) for c in collect_testcases(None)), key=lambda c: c[0])


def cases():
    """Each with its inputs fed; with all but the first constant, as exporters write them; and with all constant."""
    for name, model, values in collected():
        if any(node.op_type.startswith(_RANDOM) for node in model.graph.node) or _UNJUDGED.search(name):
            continue
        values = [onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else v for v in values]
        values = [np.asarray(value) if isinstance(value, np.generic) else value for value in values]
        feeds = {declared.name: value for declared, value in zip(model.graph.input, values, strict=True)}
        are_tensors = all(isinstance(value, np.ndarray) for value in values)
        if are_tensors and sum(value.nbytes for value in values) > LARGEST_BYTES:
            continue
        for fed in sorted({len(feeds), min(1, len(feeds)), 0} if are_tensors else {len(feeds)}):
            frozen = onnx.ModelProto()
            frozen.CopyFrom(model)
            frozen.ir_version = max(4, frozen.ir_version)
            for key, value in list(feeds.items())[fed:]:
                frozen.graph.initializer.append(onnx.numpy_helper.from_array(value, key))
            del frozen.graph.input[fed:]
            if case := runnable(f"{name}, {fed} fed", frozen, dict(list(feeds.items())[:fed])):
                yield case


def _outcome(case, make):
    try:
        result = make()
    except (ConversionError, InputError) as error:
        REFUSALS.append((case.name, str(error)))
        return "refused", None
    names = {item.name: item.type.tensor_type.elem_type for item in result.graph.input}
    as_floats = {name for name in case.feeds if names[name] == onnx.TensorProto.FLOAT}  # uint8, for old targets
    feeds = {name: value.astype(np.float32) if name in as_floats else value for name, value in case.feeds.items()}
    try:
        assert_same(case.model, result, feeds, case.expected)
    except Exception as error:
        if "NOT_IMPLEMENTED" in str(error):  # valid, but onnxruntime has no kernel for this type in this opset
            return "no kernel", None
        raise AssertionError(f"{case.name}: {error}") from error
    return "equal", result


def check_simplify(case):
    return _outcome(case, lambda: simplified(case.model))[0]


def check_opset(case, opset):
    """There, and from there up again."""

    def move(source, wanted):
        model = inferred(source)
        convert_opset(model, wanted)
        result = export_model(model)
        assert result.opset_import[0].version == wanted
        return result

    outcome, result = _outcome(case, lambda: move(case.model, opset))
    if result:
        _outcome(case, lambda: move(result, min(21, NEWEST_OPSET)))
    return outcome


def check_generic(case, target):
    return _outcome(case, lambda: converted(case.model, target))


def for_one_image(case):
    """The model with a batch axis of 1 before each input, unless they all have one."""
    if not case.feeds or not all(isinstance(value, np.ndarray) for value in [*case.feeds.values(), *case.expected]):
        return None
    if not all(value.size and value.dtype.kind in "biuf" for value in [*case.feeds.values(), *case.expected]):
        return None
    model, feeds = onnx.ModelProto(), {}
    model.CopyFrom(case.model)
    del model.graph.input[:]
    for name, value in case.feeds.items():
        if value.ndim > 1 and value.shape[0] == 1:
            feeds[name] = value
            continue
        feeds[f"{name}/image"] = value.reshape(1, -1)
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(value.shape, np.int64), f"{name}/shape"))
        model.graph.node.insert(0, onnx.helper.make_node("Reshape", [f"{name}/image", f"{name}/shape"], [name]))
    model.graph.input.extend(declare(name, value) for name, value in feeds.items())
    return Case(case.name, model, feeds, case.expected)


def check_batch(case, batch, target="rtx"):
    """Three different images each get what they get alone. Returns the outcome and the batched model."""
    try:
        result = converted(case.model, target, batch=batch)
    except (ConversionError, InputError) as error:
        REFUSALS.append((case.name, str(error)))
        return "refused", None
    first, rng = next(iter(case.feeds)), np.random.default_rng(0)
    images = [case.feeds]
    for _ in range(2):
        shuffled = {key: rng.permutation(value.ravel()).reshape(value.shape) for key, value in case.feeds.items()}
        keys = [key for key, value in case.feeds.items() if key == first or value.dtype.kind == "f"]
        images.append({**case.feeds, **{key: shuffled[key] for key in keys}})
    alone = [runnable(case.name, case.model, feeds) for feeds in images]
    if not all(alone):
        return "no other images", result
    try:
        onnx.checker.check_model(result)
        batched = session(result)
        for count in [3] if batch == 3 else [1, 3]:
            found = batched.run(
                None, {key: np.concatenate([each[key] for each in images[:count]]) for key in case.feeds}
            )
            for index, values in enumerate(found):
                expected = [each.expected[index] for each in alone[:count]]
                assert_close((np.concatenate if expected[0].shape[:1] == (1,) else np.stack)(expected), values)
    except Exception as error:
        if "NOT_IMPLEMENTED" in str(error):
            return "no kernel", result
        raise AssertionError(f"{case.name}: {error}") from error
    return "equal", result
