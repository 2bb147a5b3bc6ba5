"""Runs a bundle's script as its machine would: without this package, and with the fake driver as libcuda."""

import ctypes
import runpy
import sys
from pathlib import Path

from cuda.bindings import driver


class Library:
    def __getattr__(self, name):
        assert name in ("cuInit", "cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuCtxSynchronize")
        return lambda *arguments: 0

    def cuMemAlloc_v2(self, pointer, size):
        status, pointer.contents.value = driver.cuMemAlloc(size.value)
        return status

    def cuMemcpyHtoD_v2(self, *arguments):
        return driver.cuMemcpyHtoDAsync(*(argument.value for argument in arguments), 0)[0]

    def cuMemcpyDtoH_v2(self, *arguments):
        return driver.cuMemcpyDtoHAsync(*(argument.value for argument in arguments), 0)[0]


if __name__ == "__main__":
    real = ctypes.CDLL
    ctypes.CDLL = lambda name, *rest, **more: Library() if name == "libcuda.so.1" else real(name, *rest, **more)
    sys.modules["recipe_engine"] = None
    del sys.argv[0]
    sys.path[0] = str(Path(sys.argv[0]).parent)
    runpy.run_path(sys.argv[0], run_name="__main__")
