"""Requests and replies on the pipes between the parent and the child process."""

from __future__ import annotations

import io
import os
import pickle
import select
import sys
import time
from typing import IO, Any

_POLLING = 0.002  # seconds; beyond that, the time to wake up hardly counts


class _PolledPipe(io.FileIO):
    """It polls before it sleeps, since waking a core takes several times as long as the message."""

    def readinto(self, buffer: Any) -> int:
        end = time.perf_counter() + _POLLING
        while (count := super().readinto(buffer)) is None:
            if time.perf_counter() < end:
                os.sched_yield()
            else:
                (readable := select.poll()).register(self, select.POLLIN)
                readable.poll()
        return count


def polled(pipe: IO[bytes]) -> IO[bytes]:
    """The reading end of a pipe, for `receive`. It must be closed before `pipe` is."""
    if sys.platform == "win32":
        return pipe
    os.set_blocking(pipe.fileno(), False)
    return io.BufferedReader(_PolledPipe(pipe.fileno(), closefd=False))


def send(pipe: IO[bytes], kind: str, value: Any) -> None:
    pickle.dump((kind, value), pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[str, Any]:
    kind, value = pickle.load(pipe)
    return kind, value
