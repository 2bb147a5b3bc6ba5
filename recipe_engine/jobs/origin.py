"""What a converted model was made from, and the command that makes it again."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recipe_engine import shell
from recipe_engine.convert.request import parse_shapes
from recipe_engine.errors import InputError, RecipeEngineError
from recipe_engine.files import PathLike, bundled_folder
from recipe_engine.graph.files.models import load_model, load_model_and_files
from recipe_engine.language.catalog import find_recipe
from recipe_engine.language.loader import load_recipe
from recipe_engine.language.recipe import Recipe
from recipe_engine.metadata import ModelInfo, read_info
from recipe_engine.runtime.option_values import shape_text
from recipe_engine.runtime.options import OPTIONS
from recipe_engine.version import __version__

_FILES = ("images", "data", "labels", "timing_cache", "plugins")  # options that name files


@dataclass(frozen=True)
class ConversionInfo:
    model: Path
    info: ModelInfo
    command: str
    notes: tuple[str, ...]  # why the command might give another result now

    def to_json(self) -> dict[str, Any]:
        known = self.info.to_json()
        keys = ("recipe", "recipe_version", "recipe_sha256", "engine_version", "target", "precision", "parameters")
        return {
            "model": str(self.model),
            **{key: known[key] for key in keys},
            "source_sha256": self.info.origin.get("source_sha256"),
            "command": self.command,
            "notes": list(self.notes),
        }


def origin_of(recipe: Recipe, sources: Sequence[Path], output: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` are the keyword arguments of `apply` that were given.

    Paths lead from the converted model's folder, so they still hold when a project moves.
    """

    def relative(path: PathLike) -> str:
        try:
            return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(output.parent))).as_posix()
        except ValueError:  # on another drive
            return os.path.abspath(path)

    given = {name: value for name, value in options.items() if value is not None and value != {}}
    for name in given.keys() & set(_FILES):
        given[name] = list(map(relative, _listed(given[name])))
    if "input_shape" in given:
        shapes = parse_shapes(given["input_shape"]).items()
        given["input_shape"] = [f"{name}:" * bool(name) + shape_text(shape) for name, shape in shapes]
    return {
        "source": relative(sources[0]),
        "source_sha256": _digest(sources),
        "recipe_file": None if recipe.path.parent == bundled_folder("recipes") else relative(recipe.path),
        "options": json.loads(json.dumps(given)),
    }


def show_conversion(model: PathLike) -> ConversionInfo:
    """How a converted model was made, with the command that makes it again."""
    info = read_info(load_model(model))
    if info is None:
        raise InputError(
            f"{model} was not converted by `recipe apply`", help=f"`recipe graph {shell.quote(str(model))}` prints it"
        )

    def located(path: str) -> str:
        found = os.path.normpath(os.path.join(os.path.realpath(Path(model).parent), path))
        near = os.path.relpath(found) if Path(found).is_relative_to(Path.cwd()) else found
        return os.path.join(".", near) if near.startswith("-") else near

    try:
        origin = info.origin or {"options": {"parameters": info.parameters, "batch": info.batch}}
        recipe = located(origin["recipe_file"]) if origin.get("recipe_file") else info.recipe
        source = located(origin["source"]) if info.origin else "SOURCE"
        options = {
            name: list(map(located, value)) if name in _FILES else value for name, value in origin["options"].items()
        }
        words = ["recipe", "apply", recipe, source, "--target", info.target, "--precision", info.precision]
        command = shell.join([*words, *_flags(options), "-o", str(model)])
    except (KeyError, TypeError, AttributeError) as error:
        advice = "convert the source again with `recipe apply`"
        raise InputError(f"the origin in the metadata of {model} is damaged ({error})", help=advice) from None
    return ConversionInfo(Path(model), info, command, tuple(_changes(info, recipe, source)))


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = OPTIONS[name].flag if name in OPTIONS else "--" + name.replace("_", "-")
        if name == "parameters":
            for key, setting in value.items():
                yield from ("--set", f"{key}={_text(setting)}") if setting is not None else ()
        elif name == "verify":
            yield from [] if value else ["--no-verify"]
        elif name == "batch":
            yield from (flag, ":".join(map(str, value)) if len(set(value)) > 1 else str(value[0]))
        elif name in (*_FILES, "input_shape"):
            yield from (word for each in value for word in (flag, each))
        elif isinstance(value, bool):
            yield from [flag] * value
        else:
            yield from (flag, _text(value) or "none")


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _changes(info: ModelInfo, recipe: str, source: str) -> Iterator[str]:
    if not info.origin:
        yield "this model's metadata does not name its source, so put that in place of SOURCE, with any --input-shape"
    else:
        try:
            if _digest(load_model_and_files(source)[1]) != info.origin.get("source_sha256"):
                yield f"the source {source} has changed since the conversion"
        except RecipeEngineError as error:
            yield f"the source is needed again: {error.message}"
    try:
        if load_recipe(find_recipe(recipe)).sha256 != info.recipe_sha256:
            yield f"the recipe {recipe}, or a file that it includes, has changed since the conversion"
    except RecipeEngineError as error:
        yield f"the recipe is needed again: {error.message}"
    if info.engine_version != __version__:
        yield f"recipe-engine {info.engine_version} converted it, and this is {__version__}"


def _listed(value: Any) -> Iterable[PathLike]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def _digest(paths: Iterable[Path]) -> str:
    """Of the model's file, and then of its external data."""
    digest = hashlib.sha256()
    for path in paths:
        with open(path, "rb") as stream:
            while block := stream.read(1 << 24):
                digest.update(block)
    return digest.hexdigest()
