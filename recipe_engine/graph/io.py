"""ONNX files in and out."""

from __future__ import annotations

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, write_bytes


def load_model(path: PathLike) -> onnx.ModelProto:
    """The model with all of its weights in memory."""
    try:
        model = onnx.load(Path(path), format="protobuf")
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}", help="check the path") from None
    except DecodeError:
        raise InputError(f"{path} is not an ONNX model", help="export the model to ONNX first") from None
    if not model.HasField("graph"):
        raise InputError(f"{path} is not an ONNX model", help="export the model to ONNX first")
    return model


def save_model(model: onnx.ModelProto, path: PathLike) -> None:
    write_bytes(path, model.SerializeToString(deterministic=True))
