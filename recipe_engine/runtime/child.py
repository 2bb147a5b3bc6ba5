"""The parent's end of the child process. Whatever goes wrong in there comes out as an explained BuildError."""

from __future__ import annotations

import contextlib
import pickle
import re
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from recipe_engine.errors import BuildError
from recipe_engine.notes import Progress
from recipe_engine.runtime.messages import polled, receive, send
from recipe_engine.targets.explain import explain_log

_SHOWN_LINES = 12
# The child searches the parent's path, so it finds the same packages from any caller and any folder.
_START = "import sys; sys.path[:] = sys.argv[1:]; from recipe_engine.runtime.worker import main; main()"
_TIME_STAMP = re.compile(r"^\[[\d/: -]+\] (\[TRT\] )?")


class Child:
    """A failed request ends the child, since TensorRT and CUDA may be in any state after it."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        assert self._process.stdout
        self._replies = polled(self._process.stdout)
        self._log: deque[str] = deque(maxlen=2000)
        self._unanswered: deque[list[Any]] = deque()  # for each request, where its result goes
        self._lock = threading.Lock()
        self._closed = False
        self._log_reader = threading.Thread(target=_read_log, args=(self._process.stderr, self._log), daemon=True)
        self._log_reader.start()

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_log_reader"):
            self.close()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._process.kill()
        self._process.wait()
        if self._log_reader is not threading.current_thread() and not sys.is_finalizing():
            self._log_reader.join(timeout=2)
        for pipe in filter(None, (self._process.stdin, self._replies, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()

    def logged(self, pattern: str) -> list[str]:
        """The distinct lines of TensorRT's log that match. Complete once the child is closed."""
        return list(dict.fromkeys(line for line in list(self._log) if re.search(pattern, line)))

    def call(self, method: str, *arguments: Any, progress: Progress | None = None) -> Any:
        return self.submit(method, *arguments, progress=progress)()

    def submit(self, method: str, *arguments: Any, progress: Progress | None = None) -> Callable[[], Any]:
        """Send a request, and return the function that waits for its result. The child takes requests in order."""
        assert self._process.stdin
        result: list[Any] = []
        with self._talking(), contextlib.suppress(OSError):  # a dead child shows in the reply
            self._unanswered.append(result)
            send(self._process.stdin, method, arguments)

        def wait() -> Any:
            with self._talking():
                while not result:
                    self._unanswered.popleft().append(self._next_result(progress or (lambda message: None)))
            return result[0]

        return wait

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise BuildError("the engine is closed", help="open it again")
            try:
                yield
            except BaseException:
                self.close()
                raise

    def _next_result(self, progress: Progress) -> Any:
        kind, value = self._next_reply(progress)
        if kind == "result":
            return value
        if kind == "ended":
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=5)
        self.close()
        raise self._failure(value) if kind == "failure" else self._death()

    def _next_reply(self, progress: Progress) -> tuple[str, Any]:
        """Read in the caller's own thread, since waking another would double the time of a round trip."""
        while True:
            try:
                kind, value = receive(self._replies)
            except (EOFError, ValueError, pickle.UnpicklingError):
                return "ended", None
            if kind == "progress":
                progress(value)
            elif kind != "alive":
                return kind, value

    def _death(self) -> BuildError:
        status = self._process.returncode
        if status >= 0:
            return self._failure(f"TensorRT's process ended with status {status}")
        name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
        if name == "SIGKILL":
            advice = "the system does this when memory runs out: free some, add swap, or lower --workspace"
            return self._failure("TensorRT's process was killed (SIGKILL)", advice)
        return self._failure(f"TensorRT's process {'was stopped' if name == 'SIGTERM' else 'crashed'} ({name})")

    def _failure(self, text: str, advice: str = "") -> BuildError:
        title, *said = text.splitlines()
        serious = [line for line in self._log if not line.startswith(("[W]", "[I]", "[V]"))]
        if said:  # the parser logs each of its errors too, with a dump of the node
            serious = [line for line in serious if line.startswith(("[E]", "[F]")) and "ModelImporter.cpp" not in line]
        serious = list(dict.fromkeys([*serious, *said]))
        if len(serious) > _SHOWN_LINES:
            serious[_SHOWN_LINES // 2 : -_SHOWN_LINES // 2] = ["..."]
        details = [line[:500] for line in serious]
        for explanation in explain_log("\n".join([*self._log, *said, title]), with_harmless=False):
            details.append(f"cause: {explanation.title}. {explanation.cause}")
            advice = advice or " ".join(
                filter(None, [explanation.fix, explanation.command and f"`{explanation.command}`"])
            )
        return BuildError(title, details=details, help=advice)


def _read_log(stream: Any, log: deque[str]) -> None:
    with stream:
        for line in stream:
            if text := _TIME_STAMP.sub("", line.decode(errors="replace").strip()):
                log.append(text)
