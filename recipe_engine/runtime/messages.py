"""Requests and replies on the pipes between the parent and the child process."""

from __future__ import annotations

import io
import os
import pickle
import sys
import time
from typing import IO, Any

_POLLING = 0.002  # seconds; beyond that, the time to wake up hardly counts


def send(pipe: IO[bytes], kind: str, value: Any) -> None:
    pickle.dump((kind, value), pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[str, Any]:
    """It polls before it sleeps, since waking a core takes several times as long as the message."""
    if sys.platform != "win32":
        assert isinstance(pipe, io.BufferedReader)
        end = time.perf_counter() + _POLLING
        os.set_blocking(pipe.fileno(), False)
        while not pipe.peek(1) and time.perf_counter() < end:
            os.sched_yield()
        os.set_blocking(pipe.fileno(), True)
    kind, value = pickle.load(pipe)
    return kind, value
