"""Start a recipe."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, bundled_folder, write_bytes
from recipe_engine.language.catalog import SUFFIXES
from recipe_engine.language.schema import FORMAT, recipe_schema


@dataclass(frozen=True)
class NewRecipe:
    name: str
    path: Path

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "path": str(self.path)}


def new_recipe(name: PathLike, *, schema: bool = False) -> NewRecipe:
    """Write NAME.yaml, which passes lint and test as it is. With `schema`, editors find the JSON Schema beside it."""
    path = Path(name)
    stem = path.stem if path.suffix.lower() in SUFFIXES else path.name
    if not re.fullmatch(recipe_schema()["properties"]["name"]["pattern"], stem):
        raise InputError(f"`{stem}` cannot name a recipe", help="use a-z, digits, `_` and `-`, as in my_detector")
    path = path if stem != path.name else path.with_name(f"{stem}.yaml")
    if os.path.lexists(path):
        raise InputError(f"{path} already exists", help="choose another name, or remove the file")
    template = Path(__file__).with_name("template.yaml").read_text("utf-8")
    text = template.replace("NAME.yaml", path.name).replace('"NAME"', f'"{stem}"')
    if schema:
        file = f"recipe-{FORMAT}.schema.json"
        write_bytes(path.with_name(file), (bundled_folder("schemas") / file).read_bytes())
        text = f"# yaml-language-server: $schema={file}\n{text}"
    write_bytes(path, text.encode())
    return NewRecipe(stem, path)
