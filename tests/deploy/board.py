"""Runs a bundle's script as its machine would: without this package, and with the fake driver as libcuda."""

import ctypes
import runpy
import sys
from pathlib import Path

from cuda.bindings import driver

PLAIN_CALLS = {"cuInit", "cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuStreamCreate"}
PLAIN_CALLS |= {"cuStreamSynchronize", "cuGraphDestroy", "cuGraphExecDestroy"}


def values(arguments):
    return [argument.value for argument in arguments]


class Library:
    def __getattr__(self, name):
        assert name in PLAIN_CALLS
        return lambda *arguments: 0

    def cuMemAlloc_v2(self, pointer, size):
        status, pointer.contents.value = driver.cuMemAlloc(size.value)
        return status

    cuMemAllocHost_v2 = cuMemAlloc_v2

    def cuMemFree_v2(self, address):
        return driver.cuMemFree(address.value)[0]

    cuMemFreeHost = cuMemFree_v2

    def cuMemcpyHtoDAsync_v2(self, *arguments):
        return driver.cuMemcpyDtoDAsync(*values(arguments))[0]

    cuMemcpyDtoHAsync_v2 = cuMemcpyHtoDAsync_v2

    def cuStreamBeginCapture_v2(self, stream, mode):
        return driver.cuStreamBeginCapture(stream, mode)[0]

    def cuStreamEndCapture(self, stream, graph):
        status, self.graph = driver.cuStreamEndCapture(stream)
        return status

    def cuGraphInstantiate(self, instance, graph, error_node, log, log_size):
        instance.contents.value = 1

    def cuGraphLaunch(self, instance, stream):
        return driver.cuGraphLaunch(self.graph, stream)[0]


if __name__ == "__main__":
    real = ctypes.CDLL
    ctypes.CDLL = lambda name, *rest, **more: Library() if name == "libcuda.so.1" else real(name, *rest, **more)
    sys.modules["recipe_engine"] = None
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    runpy.run_path(sys.argv[0], run_name="__main__")
