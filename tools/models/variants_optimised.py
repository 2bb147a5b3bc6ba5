#!/usr/bin/env python3
"""Pass exports through the optimisers that users try before they come here.

    python variants_optimised.py OUT_DIR NAME...

A name is that of a model in OUT_DIR, followed by `_slim` (onnxslim), `_sim` (onnxsim), `_folded`
(Polygraphy's constant folding) or `_basic` (onnxruntime's basic level). Needs the packages onnxslim, onnxsim,
polygraphy, onnx-graphsurgeon and onnxruntime.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import onnx


def slim(model: onnx.ModelProto) -> onnx.ModelProto:
    """through onnxslim"""
    import onnxslim

    return onnxslim.slim(model)


def folded(model: onnx.ModelProto) -> onnx.ModelProto:
    """through Polygraphy's constant folding"""
    from polygraphy.backend.onnx import fold_constants

    return fold_constants(model)


def sim(model: onnx.ModelProto) -> onnx.ModelProto:
    """through onnxsim, with the input fixed at 1x128x128x3"""
    import onnxsim

    return onnxsim.simplify(model, overwrite_input_shapes={model.graph.input[0].name: [1, 128, 128, 3]})[0]


def basic(model: onnx.ModelProto) -> onnx.ModelProto:
    """as onnxruntime saves it at ORT_ENABLE_BASIC"""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "saved.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options)
        return onnx.load(options.optimized_model_filepath)


PASSES = {"slim": slim, "sim": sim, "folded": folded, "basic": basic}


def main(out_dir: str, *names: str) -> None:
    for name in names:
        source, _, suffix = name.rpartition("_")
        onnx.save(PASSES[suffix](onnx.load(Path(out_dir, f"{source}.onnx"))), Path(out_dir, f"{name}.onnx"))
        print(f"{name}: {source} {PASSES[suffix].__doc__}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3 or any(name.rpartition("_")[2] not in PASSES for name in sys.argv[2:]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
