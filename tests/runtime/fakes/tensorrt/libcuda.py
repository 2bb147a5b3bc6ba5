"""The driver's library, as far as it is asked which GPU there is. FAKE_GPU names that."""

import ctypes
import os


class Library:
    def cuInit(self, flags):
        return 100 if os.environ.get("FAKE_NO_GPU") else 0

    def cuDriverGetVersion(self, version):
        version.contents.value = 12040

    def cuDeviceGet(self, device, index):
        return 0

    def cuDeviceGetName(self, name, length, device):
        name.value = os.environ.get("FAKE_GPU", "Fake GPU").encode()

    def cuDeviceGetAttribute(self, value, attribute, device):
        value.contents.value = {75: 8, 76: 6}[attribute]


def install():
    real = ctypes.CDLL
    ctypes.CDLL = lambda name, *rest: Library() if name == "libcuda.so.1" else real(name, *rest)
