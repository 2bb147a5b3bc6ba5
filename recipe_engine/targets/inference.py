"""onnx's inliner and shape inference, in a child process: malformed models can crash or hang both."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
import onnx.inliner

from recipe_engine.targets.skeleton import all_nodes, subgraphs

SECONDS = 30
EXTRA_MEMORY = 1 << 30

Pass = Callable[[onnx.ModelProto], onnx.ModelProto]


def inlined(model: onnx.ModelProto) -> onnx.ModelProto | None:
    """None if the functions are recursive, malformed or too large to write out."""
    return _attempt(onnx.inliner.inline_local_functions, model)


def with_shapes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model with what shapes can be inferred. If that fails, with those that it declares."""
    return _attempt(_infer, model) or _attempt(_infer_afresh, model) or model


def reinferred(model: onnx.ModelProto) -> onnx.ModelProto:
    """After some sizes were filled in: carry them forward."""
    return _attempt(partial(_infer, strict=False), model) or model


def _infer(model: onnx.ModelProto, *, strict: bool = True) -> onnx.ModelProto:
    # Inference stops at a domain that is not imported, and hand-inserted nodes often have one.
    complete = onnx.ModelProto()
    complete.CopyFrom(model)
    domains = {node.domain for node in all_nodes(model.graph.node)} - {opset.domain for opset in model.opset_import}
    complete.opset_import.extend(onnx.helper.make_opsetid(domain, 1) for domain in domains - {"", "ai.onnx"})
    complete.ir_version = max(model.ir_version, 4)  # before 4, only initializers listed as inputs have a type
    return onnx.shape_inference.infer_shapes(complete, strict_mode=strict, data_prop=True)


def _infer_afresh(model: onnx.ModelProto) -> onnx.ModelProto:
    """For models whose declared shapes contradict the graph, as after an edit. TensorRT ignores those too."""
    bare = onnx.ModelProto()
    bare.CopyFrom(model)
    for graph in [bare.graph, *(each for node in all_nodes(bare.graph.node) for each in subgraphs(node))]:
        inferable = {name for node in graph.node if onnx.defs.has(node.op_type) for name in node.output}
        kept = [value for value in graph.value_info if value.name not in inferable]
        del graph.value_info[:]
        graph.value_info.extend(kept)
        for output in graph.output:
            if output.name in inferable:
                output.ClearField("type")
    return _infer(bare, strict=False)


def _attempt(work: Pass, model: onnx.ModelProto) -> onnx.ModelProto | None:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # no process or memory to spare
            return _in_child(work, model)
    try:
        return work(model)
    except Exception:  # onnx raises many kinds
        return None


def _in_child(work: Pass, model: onnx.ModelProto) -> onnx.ModelProto | None:
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as reader, open(write_end, "wb") as writer:
        with warnings.catch_warnings():
            # The child takes no lock that another thread could hold, and an alarm ends it if it does.
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            try:
                reader.close()
                _limit_this_process()
                writer.write(work(model).SerializeToString())
                writer.flush()
                os._exit(0)
            finally:
                os._exit(1)
        writer.close()
        try:
            answer = reader.read()
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            _, status = os.waitpid(child, 0)
    return onnx.load_from_string(answer) if status == 0 else None


def _limit_this_process() -> None:
    import resource

    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(SECONDS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(OSError, ValueError):  # no /proc, or a lower limit already
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + EXTRA_MEMORY,) * 2)
