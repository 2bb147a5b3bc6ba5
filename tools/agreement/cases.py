"""The small graphs: onnx's operator test cases, and our own from probes.py."""

from __future__ import annotations

import argparse
import base64
import hashlib
import json
import lzma
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from tools.agreement.probes import probes

# Some operators have over a hundred cases, which would drown the rest.
PER_OPERATOR = 12
LARGEST_BYTES = 20_000


def all_cases() -> dict[str, onnx.ModelProto]:
    """Keys end in a digest of the graph, so a recording is never compared with a case that onnx has since changed."""
    return {f"{name}#{_digest(model)}": model for name, model in [*probes(), *_operator_cases()]}


def encoded(cases: dict[str, onnx.ModelProto]) -> dict[str, str]:
    """Each model in base64, then the notes that record.py reads."""
    return {
        key: f"{base64.b64encode(each.SerializeToString()).decode()} {each.doc_string}" for key, each in cases.items()
    }


def _operator_cases() -> Iterator[tuple[str, onnx.ModelProto]]:
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = [case for case in collect_testcases(None) if "_expanded" not in case.name]
    taken = Counter()
    for case in sorted(cases, key=lambda case: hashlib.sha256(case.name.encode()).digest()):
        op = case.model.graph.node[-1].op_type
        taken[op] += 1
        if taken[op] > PER_OPERATOR:
            continue
        name = case.name.removeprefix("test_")
        values = case.data_sets[0][0]
        small = {
            declared.name: value.ravel().tolist()
            for declared, value in zip(case.model.graph.input, values, strict=False)
            if isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "i" and value.size <= 64
        }
        case.model.doc_string = json.dumps({"values": small})
        yield name, case.model
        frozen = _with_constants(case.model, values)
        if frozen and frozen.ByteSize() <= LARGEST_BYTES:
            yield f"{name}+constants", frozen


def _with_constants(model: onnx.ModelProto, values) -> onnx.ModelProto | None:
    """Every input but the first as an initializer, the way exporters write weights, axes and shapes."""
    tensors = np.ndarray | np.generic | onnx.TensorProto
    if len(values) < 2 or not all(isinstance(value, tensors) for value in values):
        return None
    frozen = onnx.ModelProto()
    frozen.CopyFrom(model)
    for declared, value in list(zip(model.graph.input, values, strict=True))[1:]:
        tensor = frozen.graph.initializer.add()
        tensor.CopyFrom(value if isinstance(value, onnx.TensorProto) else numpy_helper.from_array(np.asarray(value)))
        tensor.name = declared.name
    del frozen.graph.input[1:]
    return frozen


def _digest(model: onnx.ModelProto) -> str:
    """Of operators, attribute names, types and shapes. Weights are random, so they stay out."""
    graph = model.graph
    outline = [
        [(opset.domain, opset.version) for opset in model.opset_import],
        [(node.op_type, list(node.input), [attribute.name for attribute in node.attribute]) for node in graph.node],
        [re.sub(r"\s", "", str(value.type)) for value in [*graph.input, *graph.output]],
        [(tensor.data_type, list(tensor.dims)) for tensor in graph.initializer],
    ]
    return hashlib.sha256(json.dumps(outline).encode()).hexdigest()[:6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    cases = all_cases()
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(lzma.compress(json.dumps(encoded(cases)).encode()))
    print(f"{len(cases)} cases in {output}")


if __name__ == "__main__":
    main()
