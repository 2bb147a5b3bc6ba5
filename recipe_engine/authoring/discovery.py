"""The recipe files that `lint` and `test` are asked about."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, read_text
from recipe_engine.language.catalog import SUFFIXES, find_recipe
from recipe_engine.language.document import LARGEST_FILE

Paths = PathLike | Iterable[PathLike]
_RECIPE_KEY = re.compile(r"""^["']?(format|steps)["']? *:""", re.MULTILINE)


def find_recipe_files(paths: Paths) -> list[Path]:
    """Each path is a file, a recipe's name, or a folder to search."""
    found: dict[str, Path] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        files = list(_below(Path(path))) if os.path.isdir(path) else [find_recipe(path)]
        if not files:
            raise InputError(f"there is no recipe in the folder {path}", help="`recipe new NAME` starts one")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    if not found:
        raise InputError("no recipe was named", help="give a file or a folder")
    return list(found.values())


def _below(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if not _is_foreign(Path(folder, name)))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in SUFFIXES and path.is_file() and _looks_like_recipe(path):
                yield path


def _is_foreign(folder: Path) -> bool:
    return folder.name.startswith(".") or os.path.isfile(folder / "pyvenv.cfg")


def _looks_like_recipe(path: Path) -> bool:
    """A repository holds other YAML too."""
    try:
        return bool(_RECIPE_KEY.search(read_text(path, "recipe", LARGEST_FILE)))
    except InputError:
        return True  # so that the cause is reported
