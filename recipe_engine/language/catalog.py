"""Where recipes are found by name: RECIPE_PATH, installed packs, and the bundled set, in that order."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

from recipe_engine.errors import InputError, did_you_mean
from recipe_engine.files import PathLike, bundled_folder

PACK_GROUP = "recipe_engine.recipes"
SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class Entry:
    path: Path
    origin: str  # "RECIPE_PATH", "bundled", or the name of a pack


def catalog() -> dict[str, Entry]:
    """By file name in lower case. The first of a name hides the others."""
    parts = os.environ.get("RECIPE_PATH", "").split(os.pathsep)
    folders = [(Path(os.path.expanduser(part)), "RECIPE_PATH") for part in parts if part]
    entries: dict[str, Entry] = {}
    for folder, origin in [*folders, *_packs(), (bundled_folder("recipes"), "bundled")]:
        for path in sorted(folder.glob("[!.]*") if os.path.isdir(folder) else ()):
            if path.suffix.lower() in SUFFIXES and os.path.isfile(path):
                entries.setdefault(path.stem.lower(), Entry(path, origin))
    return entries


def _packs() -> list[tuple[Path, str]]:
    """An entry point names a package folder. It is located, never imported, so a pack runs no code."""
    found = []
    for entry in sorted(importlib.metadata.entry_points(group=PACK_GROUP), key=lambda entry: entry.name):
        top, *inner = entry.value.partition(":")[0].strip().split(".")
        spec = importlib.util.find_spec(top) if top.isidentifier() and top != "__main__" else None
        for root in (spec.submodule_search_locations or ()) if spec else ():
            found.append((Path(root, *inner), entry.dist.name if entry.dist else entry.name))
    return found


def find_recipe(recipe: PathLike) -> Path:
    """A file that exists, else the recipe of that name."""
    path = Path(recipe)
    if os.path.isfile(path):
        if path.suffix.lower() == ".onnx":
            raise InputError(
                f"{path} is a model, where a recipe belongs", help="the recipe comes first, then the model"
            )
        return path
    name = (path.stem if path.suffix.lower() in SUFFIXES else path.name).lower()
    known = catalog()
    if len(path.parts) == 1:
        for spelling in (name, name.replace("-", "_"), name.replace("_", "-")):
            if spelling in known:
                return known[spelling].path
    shared = bundled_folder("recipes") / "lib" / f"{name}.yaml"
    if str(path.parent).lower() == "lib" and os.path.isfile(shared):
        return shared
    advice = "; ".join(filter(None, ["`recipe list` shows them all", did_you_mean(name, known)]))
    raise InputError(f"there is no recipe file or name {recipe}", help=advice)
