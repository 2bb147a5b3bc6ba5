"""Where output goes: results to standard output, progress and messages to standard error."""

from __future__ import annotations

import json
import sys
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]
TargetOption = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="T",
        help="A TensorRT or JetPack release: 7.1, 8.5.2, 11, rtx, jetpack-4.6. "
        "Default: the installed TensorRT, else the newest known.",
    ),
]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_json(document: dict[str, Any]) -> None:
    """Every document is an object whose `ok` tells whether the exit status is 0."""
    print(json.dumps({"ok": True, **document}, indent=2))
