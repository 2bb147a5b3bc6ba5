"""What the exporter wrote into a model's `metadata_props`, read as data."""

from __future__ import annotations

import ast
import json
import warnings
from contextlib import suppress
from typing import Any

import onnx

_LONGEST_PARSED = 4 << 20


def exporter_value(model: onnx.ModelProto, key: str) -> Any:
    """Exporters write JSON, or Python's `str()` of a value, or plain text. None where the key is missing."""
    text = next((entry.value for entry in model.metadata_props if entry.key == key), None)
    if not isinstance(text, str):  # protobuf gives bytes for what is not UTF-8
        return None
    for parse in (json.loads, ast.literal_eval) if len(text) <= _LONGEST_PARSED else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about backslashes in the text
            return _plain(parse(text.strip()))
    return text


def _plain(value: Any) -> Any:
    """Only what JSON has."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(value)
