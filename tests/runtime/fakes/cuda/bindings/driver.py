"""A CUDA driver on host memory. It refuses what the real one refuses: empty allocations and copies out of bounds.

Its clock moves 2 ms for an engine's launch and 1 ms for a graph's.
"""

import ctypes
import enum
import os
from types import SimpleNamespace

CUstreamCaptureMode = enum.IntEnum("CUstreamCaptureMode", "CU_STREAM_CAPTURE_MODE_THREAD_LOCAL")
CUresult = enum.IntEnum("CUresult", {"CUDA_SUCCESS": 0, "CUDA_ERROR_INVALID_VALUE": 1, "CUDA_ERROR_NO_DEVICE": 100})
OK, INVALID = CUresult.CUDA_SUCCESS, CUresult.CUDA_ERROR_INVALID_VALUE
blocks = {}
pinned = set()
state = SimpleNamespace(clock=0.0, capture=None, context=0)


def holds(address, size):
    return address in blocks and size <= len(blocks[address])


def launch(work):
    if state.capture is not None:
        state.capture.append(work)
    else:
        work()
        state.clock += 2


def cuInit(flags):
    return (CUresult.CUDA_ERROR_NO_DEVICE if os.environ.get("FAKE_NO_GPU") else OK,)


def cuDeviceGet(index):
    return OK, index


def cuDeviceGetName(length, device):
    return OK, b"Fake GPU".ljust(length, b"\0")


def cuDevicePrimaryCtxRetain(device):
    return OK, 1


def cuCtxGetCurrent():
    return OK, state.context


def cuCtxSetCurrent(context):
    state.context = context
    return (OK,)


def cuStreamCreate(flags):
    return OK, 7


def cuStreamSynchronize(stream):
    return (OK,)


def cuMemAlloc(size):
    if size <= 0:
        return INVALID, None
    block = ctypes.create_string_buffer(b"\xab" * size, size)
    blocks[ctypes.addressof(block)] = block
    return OK, ctypes.addressof(block)


def cuMemFree(address):
    return (INVALID if blocks.pop(address, None) is None else OK,)


def cuMemcpyHtoDAsync(device, host, size, stream):
    return (OK if holds(device, size) and ctypes.memmove(device, host, size) else INVALID,)


def cuMemcpyDtoHAsync(host, device, size, stream):
    return (OK if holds(device, size) and ctypes.memmove(host, device, size) else INVALID,)


def cuMemcpyDtoDAsync(target, source, size, stream):
    return cuMemcpyHtoDAsync(target, source, size, stream) if holds(source, size) else (INVALID,)


CUDA_MEMCPY2D = SimpleNamespace
CUmemorytype = enum.IntEnum("CUmemorytype", "CU_MEMORYTYPE_HOST CU_MEMORYTYPE_DEVICE")


def cuMemcpy2DAsync(copy, stream):
    end = copy.dstDevice + (copy.Height - 1) * copy.dstPitch + copy.WidthInBytes
    if not any(start <= copy.dstDevice and end <= start + len(block) for start, block in blocks.items()):
        return (INVALID,)
    for line in range(copy.Height):
        ctypes.memmove(copy.dstDevice + line * copy.dstPitch, copy.srcHost + line * copy.srcPitch, copy.WidthInBytes)
    return (OK,)


def cuStreamWaitEvent(stream, event, flags):
    return (OK,)


def cuMemHostRegister(address, size, flags):
    pinned.add(address)
    return (OK,)


def cuMemHostUnregister(address):
    pinned.remove(address)
    return (OK,)


def _destroy(handle):
    return (OK,)


cuStreamDestroy = cuEventDestroy = cuGraphDestroy = cuGraphExecDestroy = _destroy


def cuEventCreate(flags):
    return OK, SimpleNamespace(time=None)


def cuEventRecord(event, stream):
    event.time = state.clock
    return (OK,)


def cuEventSynchronize(event):
    return (OK,)


def cuEventElapsedTime(start, end):
    return OK, end.time - start.time


def cuStreamBeginCapture(stream, mode):
    state.capture = []
    return (OK,)


def cuStreamEndCapture(stream):
    graph, state.capture = state.capture, None
    return (INVALID if os.environ.get("FAKE_NO_CAPTURE") else OK), graph


def cuGraphInstantiate(graph, flags):
    return OK, graph


def cuGraphLaunch(graph, stream):
    for work in graph:
        work()
        state.clock += 1
    return (OK,)
