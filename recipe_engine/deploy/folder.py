"""Writing a bundle's folder: everything is made beside it first, and nobody else's file is replaced."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, check_output, commit, refuse_overwriting, scratch_beside, unwritable

_SIGNS_OF_A_BUNDLE = ("model.json", "build.json", "selfcheck.py")


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write the bundle {folder}: it is a file", help="name a folder")
    check_output(folder / "model.onnx")


@contextmanager
def staged_folder(folder: Path, inputs: Sequence[PathLike]) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` if the block succeeds."""
    final = Path(os.path.realpath(folder))
    # Inside a folder that exists, since it may be a mount of its own.
    scratch = scratch_beside(final / "bundle" if final.exists() else final)
    try:
        scratch.mkdir(parents=True)
        yield scratch
        if final.exists():
            _merge(scratch, final, inputs)
        else:
            scratch.rename(final)
    except OSError as error:
        raise unwritable(folder, error) from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def files_in(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def _merge(scratch: Path, final: Path, inputs: Sequence[PathLike]) -> None:
    ours = all((final / name).is_file() for name in _SIGNS_OF_A_BUNDLE)
    names = files_in(scratch)
    for name in names:
        refuse_overwriting(final / name, *inputs)
        if check_output(final / name).exists() and not ours:
            raise InputError(f"the bundle would overwrite {final / name}", help="choose a new or an empty folder")
    for name in names:
        (final / name).parent.mkdir(parents=True, exist_ok=True)
        commit(scratch / name, final / name)
