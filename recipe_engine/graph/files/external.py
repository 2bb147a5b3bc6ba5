"""Weights that lie in a file beside the model."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
from onnx import TensorProto

from recipe_engine.errors import InputError
from recipe_engine.files import commit, scratch_beside, unreadable
from recipe_engine.graph.files.contents import all_tensors, byte_size, children, damaged, tensor_fields
from recipe_engine.graph.files.formats import LFS_POINTER

SMALLEST_EXTERNAL = 1024  # shapes and indices stay inline, where shape inference reads them
ALIGNMENT = 4096  # lets runtimes map the file
_DATA_FIELDS = {"raw_data", "float_data", "int32_data", "int64_data", "double_data", "uint64_data", "data_location"}


def weight_bytes(model: onnx.ModelProto) -> int:
    return sum(byte_size(tensor) or 0 for tensor in all_tensors(model))


def load_weights(model: onnx.ModelProto, path: Path) -> set[Path]:
    """Read external tensors into the model, one at a time. Returns the files that they came from."""
    files = set()
    for tensor in all_tensors(model):
        if tensor.data_location != TensorProto.EXTERNAL:
            continue
        entries = {entry.key: entry.value for entry in tensor.external_data}
        try:
            offset = int(entries.get("offset", 0))
            length = int(entries.get("length", 0)) or byte_size(tensor) or 0
        except ValueError:
            offset = length = -1
        if min(offset, length) < 0 or not entries.get("location"):
            raise damaged(path, f'the tensor "{tensor.name}" does not say where its external data is')
        files.add(file := _locate(entries["location"], path))
        tensor.raw_data = _read(file, offset, length, path)
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    return files


def _locate(location: str, model: Path) -> Path:
    """The data file, which must be in the model's folder. For a linked model, its target's folder counts too."""
    folders = [Path(os.path.realpath(model.parent)), Path(os.path.realpath(model)).parent]
    relative = location.replace("\\", "/").replace("\0", "")  # exporters on Windows write backslashes
    candidates = [Path(os.path.realpath(folder / relative)) for folder in folders]
    inside = [file for file in candidates if any(file.is_relative_to(folder) for folder in folders)]
    if not inside:
        raise InputError(
            f"the model {model} takes weights from {location}, which leads outside its folder",
            help="put the data file itself, not a link, beside the model, and save the model with that relative name",
        )
    for file in inside:
        if os.path.isfile(file):
            return file
    raise InputError(
        f"the model {model} keeps its weights in {location}, which is missing",
        help=f"copy {location} from the export into the model's folder, under that name",
    )


def _read(file: Path, offset: int, length: int, model: Path) -> bytes:
    try:
        with open(file, "rb") as stream:
            if stream.read(len(LFS_POINTER)) == LFS_POINTER:
                raise InputError(f"{file} is a Git LFS pointer, not the weights of {model}", help="run `git lfs pull`")
            size = os.fstat(stream.fileno()).st_size
            if offset + length > size:
                raise InputError(
                    f"the weights file {file} is truncated: it has {size:,} bytes of at least {offset + length:,}",
                    help=f"copy it again, from the same export as {model}",
                )
            stream.seek(offset)
            return stream.read(length)
    except OSError as error:
        raise unreadable(file, "weights file", error) from None


def save_weights(model: onnx.ModelProto, folder: Path, model_name: str) -> tuple[onnx.ModelProto, Path | None]:
    """Write the weights to one file. Return a model that points to it, and the file unless it was there before."""
    digest = hashlib.sha256()
    locations: list[onnx.StringStringEntryProto] = []
    scratch = scratch_beside(folder / model_name)
    try:
        with open(scratch, "wb") as stream:

            def move_out(source: TensorProto, target: TensorProto) -> None:
                if (byte_size(source) or 0) < SMALLEST_EXTERNAL:
                    target.CopyFrom(source)
                    return
                data = _copy_description(source, target)
                for piece in (bytes(-stream.tell() % ALIGNMENT), data):
                    stream.write(piece)
                    digest.update(piece)
                target.data_location = TensorProto.EXTERNAL
                locations.append(target.external_data.add(key="location"))
                target.external_data.add(key="offset", value=str(stream.tell() - len(data)))
                target.external_data.add(key="length", value=str(len(data)))

            light = onnx.ModelProto()
            _copy(model, light, move_out)
        stem = os.fsencode(model_name).decode(errors="replace").replace("\\", "_")
        final = folder / f"{stem}.{digest.hexdigest()[:12]}.data"
        for location in locations:
            location.value = final.name
        is_new = not final.exists()
        commit(scratch, final)
    finally:
        scratch.unlink(missing_ok=True)
    return light, final if is_new else None


def _copy_description(source: TensorProto, target: TensorProto) -> bytes:
    """Copy all but the values, and return these as raw bytes."""
    fields = {field.name: value for field, value in source.ListFields()}
    target.MergeFrom(TensorProto(**{name: value for name, value in fields.items() if name not in _DATA_FIELDS}))
    return fields.get("raw_data") or onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(source)).raw_data


def _copy(source: Any, target: Any, copy_tensor: Callable[[TensorProto, TensorProto], None]) -> None:
    """Like CopyFrom, which would hold a second copy of every weight."""
    if isinstance(source, TensorProto):
        copy_tensor(source, target)
        return
    deep = tensor_fields(source)
    shallow = {field.name: value for field, value in source.ListFields() if field.name not in deep}
    target.MergeFrom(type(source)(**shallow))
    for name in deep:
        place = getattr(target, name)
        for child in children(source, name):
            _copy(child, place.add() if hasattr(place, "add") else place, copy_tensor)
