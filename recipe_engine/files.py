"""Reading users' text files, and writing outputs whole or not at all."""

from __future__ import annotations

import codecs
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recipe_engine.errors import InputError

PathLike = str | os.PathLike[str]
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def bundled_folder(name: str) -> Path:
    """`recipes` or `schemas`: inside the wheel, or at the top of a checkout."""
    package = Path(__file__).parent
    packed = package / "_bundled" / name
    return packed if packed.is_dir() else package.parent / name


def read_bytes(path: PathLike, what: str, limit: int | None = None) -> bytes:
    try:
        with open(path, "rb") as stream:
            data = stream.read() if limit is None else stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}", help="check the path") from None
    if limit is not None and len(data) > limit:
        raise InputError(f"the {what} {path} is larger than the limit of {limit:,} bytes", help="check the path")
    return data


def decode_text(data: bytes) -> str:
    """Text as editors and consoles save it, with plain newlines and no colour codes."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return _COLOUR_CODE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def read_text(path: PathLike, what: str, limit: int | None = None) -> str:
    return decode_text(read_bytes(path, what, limit))


def refuse_overwriting(output: PathLike, *inputs: PathLike) -> None:
    for source in inputs:
        both_exist = os.path.exists(output) and os.path.exists(source)
        if Path(output).resolve() == Path(source).resolve() or (both_exist and os.path.samefile(output, source)):
            raise InputError(f"the output {output} would overwrite {source}", help="choose another output path")


@contextmanager
def staged(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds, and is removed otherwise."""
    final = Path(path)
    scratch = final.with_name(f".{secrets.token_hex(4)}.part")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        os.replace(scratch, final)
    except OSError as error:
        raise InputError(
            f"cannot write {final}: {error.strerror}", help="check the folder, its permissions and the free space"
        ) from None
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()


def write_bytes(path: PathLike, data: bytes) -> None:
    with staged(path) as scratch:
        scratch.write_bytes(data)
