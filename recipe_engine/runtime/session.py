"""One execution context with memory for every input and output. Lives in the child process."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from recipe_engine.runtime.adapters import adapt
from recipe_engine.runtime.builder import TensorRTFailure
from recipe_engine.runtime.device import Buffer, Device
from recipe_engine.runtime.tensors import Array, Shape

WARM_UP_RUNS = 20


class Session:
    def __init__(self, trt: Any, engine: Any, device: Device) -> None:
        self._trt, self._device = trt, device
        self.api = adapt(engine)
        self._buffers = {tensor.name: Buffer(device) for tensor in (*self.api.inputs, *self.api.outputs)}
        self._host: dict[str, Array] = {}
        self._shapes: dict[str, Shape] = {}
        self._allocators: dict[str, Any] = {}

    def bind(self, feeds: dict[str, Array]) -> None:
        for tensor in self.api.inputs:
            name, array = tensor.name, feeds[tensor.name]
            if tensor.bounds and not self.api.set_shape(name, array.shape):
                raise TensorRTFailure(f"TensorRT refused the shape {list(array.shape)} for `{name}`")
            if name in self.api.on_host:
                self._host[name] = array
                self.api.set_address(name, array.ctypes.data, array)
            else:
                address = self._buffers[name].reserve(array.nbytes)
                self._device.upload(address, array)
                self.api.set_address(name, address)
        for tensor in self.api.outputs:
            name = tensor.name
            try:
                shape = self._shapes[name] = self.api.shape(name)
            except ValueError:  # how Python shows TensorRT's invalid dimensions
                raise TensorRTFailure(f"the inputs' shapes give `{name}` no shape") from None
            if name in self._allocators:
                continue
            if -1 in shape:
                self._allocate_on_demand(name)
            elif name in self.api.on_host:
                self._host[name] = np.empty(shape, tensor.dtype)
                self.api.set_address(name, self._host[name].ctypes.data)
            else:
                size = math.prod(shape) * np.dtype(tensor.dtype).itemsize
                self.api.set_address(name, self._buffers[name].reserve(size))

    def _allocate_on_demand(self, name: str) -> None:
        """A data-dependent output's size is known only while the engine runs."""
        if not hasattr(self._trt, "IOutputAllocator"):
            raise TensorRTFailure(f"the inputs' shapes give `{name}` no shape")
        buffer, shapes = self._buffers[name], self._shapes

        class Allocator(self._trt.IOutputAllocator):  # type: ignore[misc,name-defined]
            def reallocate_output(self, tensor: str, memory: int, size: int, alignment: int) -> int:
                return buffer.reserve(size)

            def reallocate_output_async(self, tensor: str, memory: int, size: int, alignment: int, stream: int) -> int:
                return buffer.reserve(size)

            def notify_shape(self, tensor: str, shape: Any) -> None:
                shapes[name] = tuple(shape)

        self._allocators[name] = Allocator()
        self.api.context.set_output_allocator(name, self._allocators[name])

    def enqueue(self) -> None:
        if not self.api.enqueue(self._device.stream):
            raise TensorRTFailure("TensorRT could not run the engine")

    def run(self, feeds: dict[str, Array]) -> dict[str, Array]:
        self.bind(feeds)
        self.enqueue()
        self._device.wait()
        outputs = {}
        for tensor in self.api.outputs:
            name = tensor.name
            if -1 in self._shapes[name]:
                raise TensorRTFailure(f"TensorRT did not report the shape of `{name}`")
            outputs[name] = self._host[name] if name in self._host else np.empty(self._shapes[name], tensor.dtype)
            if name not in self._host:
                self._device.download(self._buffers[name].address, outputs[name])
        return outputs

    def time(self, feeds: dict[str, Array], runs: int, cuda_graph: bool) -> tuple[list[float], float] | None:
        """Milliseconds of each lone run, and of all the runs back to back. None where no graph can be captured."""
        self.run(feeds)  # the first run with a shape does work that a graph cannot hold
        work: Callable[[], None] = self.enqueue
        if cuda_graph:
            if self._allocators:
                return None
            try:
                work = self._device.capture(self.enqueue)
            except TensorRTFailure:
                return None
        self._device.time(work, WARM_UP_RUNS)
        return [self._device.time(work) for _ in range(runs)], self._device.time(work, runs)

    def time_layers(self, feeds: dict[str, Array], runs: int) -> dict[str, float]:
        """Mean milliseconds by layer, in running order. The profiler stays on this context and slows it."""
        totals: dict[str, float] = {}

        class Profiler(self._trt.IProfiler):  # type: ignore[misc,name-defined]
            def report_layer_time(self, layer: str, milliseconds: float) -> None:
                totals[layer] = totals.get(layer, 0.0) + milliseconds

        self.run(feeds)
        self._device.time(self.enqueue, WARM_UP_RUNS)
        self.api.context.profiler = self._profiler = Profiler()
        for _ in range(runs):
            self.enqueue()
            self._device.wait()
        return {layer: total / runs for layer, total in totals.items()}

    def release(self) -> None:
        for buffer in self._buffers.values():
            buffer.release()
