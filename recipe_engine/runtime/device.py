"""Device memory, events and CUDA graphs, through the driver API so that any TensorRT's CUDA runtime can share them."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from recipe_engine.runtime.builder import TensorRTFailure, driver_cuda, driver_library


def _driver() -> Any:
    try:
        return importlib.import_module("cuda.bindings.driver")
    except ImportError:
        return importlib.import_module("cuda.cuda")


def gpu_problem() -> str | None:
    """Why no GPU can be used, or None. A build needs no cuda-bindings, so this does without them too."""
    try:
        try:
            status = int(_driver().cuInit(0)[0])
        except (ImportError, RuntimeError):  # the bindings are missing, or too new for the driver
            status = driver_library().cuInit(0)
    except OSError:
        return "there is no NVIDIA driver"
    return f"the NVIDIA driver finds no GPU (CUDA error {status})" if status else None


def bindings_requirement(cuda: tuple[int, int] | None) -> str:
    """Bindings of a later major version ask the driver for functions that it lacks. 12 suits the most drivers."""
    return f'"cuda-bindings<{(cuda[0] if cuda else 12) + 1}"'


class Device:
    """The first visible GPU, and one stream on it."""

    def __init__(self) -> None:
        try:
            self._cuda = _driver()
        except ImportError:
            raise TensorRTFailure(
                f"running an engine needs cuda-bindings: `pip install {bindings_requirement(driver_cuda())}`"
            ) from None
        self._call("cuInit", 0)
        device = self._call("cuDeviceGet", 0)
        self._call("cuCtxSetCurrent", self._call("cuDevicePrimaryCtxRetain", device))
        self.name: str = self._call("cuDeviceGetName", 256, device).split(b"\0")[0].decode(errors="replace")
        self._stream = self._call("cuStreamCreate", 0)
        self._events = self._call("cuEventCreate", 0), self._call("cuEventCreate", 0)
        self.stream = int(self._stream)

    def _call(self, function: str, *arguments: Any) -> Any:
        try:
            status, *results = getattr(self._cuda, function)(*arguments)
        except RuntimeError as error:
            raise TensorRTFailure(
                f"the installed cuda-bindings is too new for this driver ({error}): "
                f"`pip install {bindings_requirement(driver_cuda())}`, or update the driver"
            ) from None
        if int(status):
            raise TensorRTFailure(f"{function} failed: {getattr(status, 'name', status)}")
        return results[0] if results else None

    def allocate(self, size: int) -> int:
        return int(self._call("cuMemAlloc", size))

    def free(self, address: int) -> None:
        self._call("cuMemFree", address)

    def upload(self, address: int, array: NDArray[Any]) -> None:
        if array.nbytes:
            self._call("cuMemcpyHtoDAsync", address, array.ctypes.data, array.nbytes, self._stream)
            self.wait()

    def download(self, address: int, array: NDArray[Any]) -> None:
        if array.nbytes:
            self._call("cuMemcpyDtoHAsync", array.ctypes.data, address, array.nbytes, self._stream)
            self.wait()

    def wait(self) -> None:
        self._call("cuStreamSynchronize", self._stream)

    def time(self, work: Callable[[], None], repeats: int = 1) -> float:
        """Milliseconds between CUDA events around `repeats` back-to-back launches."""
        start, end = self._events
        self._call("cuEventRecord", start, self._stream)
        for _ in range(repeats):
            work()
        self._call("cuEventRecord", end, self._stream)
        self._call("cuEventSynchronize", end)
        return float(self._call("cuEventElapsedTime", start, end))

    def capture(self, work: Callable[[], None]) -> Callable[[], None]:
        """A function that replays `work` as a CUDA graph."""
        mode = self._cuda.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        self._call("cuStreamBeginCapture", self._stream, mode)
        try:
            work()
        finally:
            graph = self._call("cuStreamEndCapture", self._stream)
        # CUDA 11's cuGraphInstantiate takes other arguments; its WithFlags variant is what later releases kept.
        old = hasattr(self._cuda, "cuGraphInstantiateWithFlags")
        replay = self._call("cuGraphInstantiateWithFlags" if old else "cuGraphInstantiate", graph, 0)
        return lambda: self._call("cuGraphLaunch", replay, self._stream)


class Buffer:
    """Device memory that grows to the largest size asked of it. It is never null, which TensorRT would refuse."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._size = 0
        self.address = 0

    def reserve(self, size: int) -> int:
        if size > self._size or not self.address:
            self.release()
            self.address, self._size = self._device.allocate(max(size, 1)), size
        return self.address

    def release(self) -> None:
        if self.address:
            self._device.free(self.address)
            self.address = self._size = 0
