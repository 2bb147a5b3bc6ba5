#!/usr/bin/env python3
"""Pass exports through the optimisers that users try before they come here.

    python variants_optimised.py OUT_DIR NAME...

A name is that of a model in OUT_DIR, followed by `_slim` (onnxslim) or `_folded` (Polygraphy's
constant folding). Needs the packages onnxslim, polygraphy, onnx-graphsurgeon and onnxruntime.
"""

from __future__ import annotations

import sys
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


PASSES = {"slim": slim, "folded": folded}


def main(out_dir: str, *names: str) -> None:
    for name in names:
        source, _, suffix = name.rpartition("_")
        onnx.save(PASSES[suffix](onnx.load(Path(out_dir, f"{source}.onnx"))), Path(out_dir, f"{name}.onnx"))
        print(f"{name}: {source} {PASSES[suffix].__doc__}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3 or any(name.rpartition("_")[2] not in PASSES for name in sys.argv[2:]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
