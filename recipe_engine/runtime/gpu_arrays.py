"""Arrays that another library holds on the GPU, as DLPack or the CUDA array interface describes them."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recipe_engine.errors import InputError

DEFAULT_STREAM = 1  # CUDA's legacy default stream, as the driver and both protocols number it
_ON_A_GPU = (2, 13)  # DLPack's device types for CUDA memory, plain and managed
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat"}


class _DlTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    )


@dataclass(frozen=True)
class GpuArray:
    address: int
    shape: tuple[int, ...]
    dtype: str
    stream: int  # the values are there once this has finished
    owner: object  # keeps the memory alive

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


def gpu_array(value: Any) -> GpuArray | None:
    """None for whatever is not on a GPU."""
    if isinstance(value, GpuArray):
        return value
    try:
        if hasattr(value, "__dlpack_device__"):
            kind, number = value.__dlpack_device__()
            return _from_dlpack(value, number) if kind in _ON_A_GPU else None
        interface = getattr(value, "__cuda_array_interface__", None)
    except (BufferError, RuntimeError) as error:
        raise InputError(f"the {type(value).__name__} cannot be read: {error}", help="give a plain array") from None
    if interface is None:
        return None
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    _check_contiguous(shape, interface.get("strides"), dtype.itemsize)
    return GpuArray(interface["data"][0], shape, dtype.name, interface.get("stream") or DEFAULT_STREAM, value)


def _from_dlpack(value: Any, device: int) -> GpuArray:
    if device:
        advice = "move it there, or choose the GPU with CUDA_VISIBLE_DEVICES"
        raise InputError(f"the array is on GPU {device}, and the engine runs on GPU 0", help=advice)
    capsule = value.__dlpack__(stream=DEFAULT_STREAM)
    prototype = ctypes.PYFUNCTYPE(ctypes.POINTER(_DlTensor), ctypes.py_object, ctypes.c_char_p)
    tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor").contents
    shape = tuple(tensor.shape[: tensor.rank])
    _check_contiguous(shape, tensor.strides[: tensor.rank] if tensor.strides else None, 1)
    dtype = "bool" if tensor.kind == 6 else f"{_KINDS.get(tensor.kind, 'another type of ')}{tensor.bits}"
    return GpuArray(tensor.data + tensor.offset, shape, dtype, DEFAULT_STREAM, capsule)


def _check_contiguous(shape: tuple[int, ...], strides: Sequence[int] | None, step: int) -> None:
    for axis, stride in enumerate(strides or ()):
        if shape[axis] > 1 and stride != step * math.prod(shape[axis + 1 :]):
            advice = "make it so first, as `tensor.contiguous()` and `cupy.ascontiguousarray` do"
            raise InputError("an array on the GPU must be contiguous, with no padding after its rows", help=advice)
