"""onnxruntime in a process of its own, because a few random graphs abort it."""

from __future__ import annotations

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

import numpy as np
import onnx
import onnxruntime

from tools.agreement.random_graphs.draft import Unfit


def output_shapes(model: onnx.ModelProto, feeds: dict[str, np.ndarray]) -> dict[str, list[int]]:
    """Empty where onnxruntime has no kernel for a type. A graph that it fails on otherwise is invalid."""
    try:
        return _worker().submit(_run, model.SerializeToString(), feeds).result()
    except BrokenProcessPool:
        _worker.cache_clear()
        raise Unfit from None


@cache
def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _run(model: bytes, feeds: dict[str, np.ndarray]) -> dict[str, list[int]]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        if any("bfloat16" in value.type for value in [*session.get_inputs(), *session.get_outputs()]):
            return {}
        results = session.run(None, feeds)
    except Exception as error:  # onnxruntime's errors share no base
        if "NOT_IMPLEMENTED" in str(error):
            return {}
        raise Unfit from None
    return {output.name: list(result.shape) for output, result in zip(session.get_outputs(), results, strict=True)}
