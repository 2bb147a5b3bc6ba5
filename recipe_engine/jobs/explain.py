"""Name the cause and the fix for a TensorRT or trtexec log."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from typing import Any

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, decode_text, read_bytes
from recipe_engine.targets.explain import Explanation, explain_log, release_in
from recipe_engine.targets.releases import Target, resolve_target

LARGEST_LOG = 128 * 2**20


@dataclass(frozen=True)
class ExplainResult:
    explanations: tuple[Explanation, ...]
    target: Target | None
    """The one given, else the one that the log names."""

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": bool(self.explanations),
            "target": self.target and self.target.to_json(),
            "explanations": [explanation.to_json() for explanation in self.explanations],
        }


def explain(log: PathLike, *, target: str | None = None) -> ExplainResult:
    """`log` is a file, or "-" for standard input."""
    release = None if target is None else resolve_target(target)
    text = decode_text(_standard_input() if os.fspath(log) == "-" else read_bytes(log, "log", LARGEST_LOG))
    release = release or release_in(text)
    return ExplainResult(tuple(explain_log(text, release)), release)


def _standard_input() -> bytes:
    data = sys.stdin.buffer.read(LARGEST_LOG + 1) if sys.stdin else b""
    if len(data) > LARGEST_LOG:
        raise InputError(f"the log is larger than the limit of {LARGEST_LOG:,} bytes", help="pass its end, with `tail`")
    return data
