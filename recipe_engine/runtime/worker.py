"""All work with TensorRT. It runs in a child process, since TensorRT answers some bad input with a segfault."""

from __future__ import annotations

import importlib
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from recipe_engine.graph.files.formats import plan_start
from recipe_engine.runtime.adapters import adapt
from recipe_engine.runtime.builder import (
    TensorRTFailure,
    build_engine,
    local_gpu,
    parse_network,
    shape_differences,
    start_tensorrt,
)
from recipe_engine.runtime.device import Device, gpu_problem
from recipe_engine.runtime.exchange import Arrangement
from recipe_engine.runtime.gpu_arrays import GpuArray
from recipe_engine.runtime.messages import polled, receive, send
from recipe_engine.runtime.pipeline import Pipeline
from recipe_engine.runtime.rows import Rows
from recipe_engine.runtime.session import Session


class Worker:
    """Each public method is a request that the parent can make."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._pipeline: Pipeline | None = None
        self._device: Device | None = None
        self._rows: Rows | None = None

    def probe(self, module: str) -> dict[str, Any]:
        try:
            version = importlib.import_module(module).__version__
        except (ImportError, OSError, AttributeError) as error:
            return {"import_problem": str(error)}
        return {"version": version, "gpu_problem": gpu_problem(), "gpu": local_gpu()}

    def build(
        self, model: bytes | None, path: str, settings: dict[str, Any], cache: bytes, kept: list[bytes] | None = None
    ) -> dict[str, Any]:
        return build_engine(model or Path(path).read_bytes(), path, settings, cache, self._report, kept)

    def parse(
        self, path: str, settings: dict[str, Any], shapes: dict[str, list[int]]
    ) -> tuple[list[tuple[int, str]], list[str]]:
        """The parser's errors, each with its node's index; and where its output shapes differ from `shapes`."""
        trt, logger = start_tensorrt(settings["module"], [])
        builder = trt.Builder(logger)
        network, _parser, errors = parse_network(trt, builder, logger, Path(path).read_bytes(), path, settings)
        if errors:
            return [(-1, each) if isinstance(each, str) else (each.node(), each.desc()) for each in errors], []
        return [], shape_differences(network, shapes)

    def load(
        self, module: str, path: str, plugins: list[str], dla_core: int | None, replays: bool, allow_host_code: bool
    ) -> dict[str, Any]:
        self._trt, self._logger = start_tensorrt(module, plugins)
        self._replays = replays
        self._runtime = self._trt.Runtime(self._logger)
        if allow_host_code and hasattr(self._runtime, "engine_host_code_allowed"):
            self._runtime.engine_host_code_allowed = True  # a version-compatible engine carries its own runtime
        if dla_core is not None:
            self._runtime.DLA_core = dla_core  # an engine does not remember its core
        data = Path(path).read_bytes()
        self._engine = self._runtime.deserialize_cuda_engine(data[plan_start(data) :])
        if self._engine is None:
            raise TensorRTFailure("TensorRT could not load the engine")
        api = adapt(self._engine)
        return {"name": self._engine.name, "inputs": api.inputs, "outputs": api.outputs}

    def copy_only(self, rows: Rows | None) -> None:
        """Before the first run."""
        self._rows = rows

    def unload(self) -> None:
        if self._pipeline:
            self._pipeline.release()
        self._pipeline = self._engine = None  # a context must go before its engine
        if self._device:
            self._device.release()

    def _new_session(self, *, replays: bool = False) -> Session:
        return Session(self._trt, self._engine, self._gpu(), replays=replays)

    def _gpu(self) -> Device:
        self._device = self._device or Device()
        return self._device

    def _runs(self) -> Pipeline:
        self._pipeline = self._pipeline or Pipeline(self._new_session(replays=self._replays), self._gpu(), self._rows)
        return self._pipeline

    def gpu(self) -> str:
        return self._gpu().name

    def run(self, lane: int, layout: Arrangement, on_gpu: dict[str, GpuArray]) -> Arrangement:
        self._runs().start(lane, layout, on_gpu, overlap=False)
        return self.finish(lane)

    def start(self, lane: int, layout: Arrangement, on_gpu: dict[str, GpuArray]) -> None:
        self._runs().start(lane, layout, on_gpu, overlap=True)

    def finish(self, lane: int) -> Arrangement:
        return self._runs().finish(lane)

    def stage_times(self, lane: int) -> list[float]:
        return self._runs().stage_times(lane)

    def measure(self, method: str, *arguments: Any) -> Any:
        """On a context of its own, which a profiler or a failed capture would spoil for later runs."""
        session = self._new_session()
        try:
            return getattr(session, method)(*arguments)
        finally:
            session.release()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent takes Ctrl-C, and ends this process
    warnings.simplefilter("ignore", DeprecationWarning)
    requests, replies = polled(sys.stdin.buffer), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # TensorRT logs to both
    lock, is_busy = threading.Lock(), False

    def reply(kind: str, value: Any = None) -> None:
        try:
            with lock:
                send(replies, kind, value)
        except OSError:
            os._exit(0)

    def beat() -> None:
        """The pipes close however the parent ends. This notices it during a long request, such as a build."""
        while True:
            time.sleep(0.5)
            if is_busy:
                reply("alive")

    threading.Thread(target=beat, daemon=True).start()
    worker = Worker(lambda message: reply("progress", message))
    while True:
        try:
            method, arguments = receive(requests)
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)
        is_busy = True
        try:
            reply("result", getattr(worker, method)(*arguments))
        except TensorRTFailure as failure:
            reply("failure", str(failure))
        except Exception as error:  # the bindings raise whatever they like
            reply("failure", f"TensorRT failed\n{type(error).__name__}: {error}")
        is_busy = False
