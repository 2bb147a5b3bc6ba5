"""Holding a document to the published JSON Schema, in words that an author can act on."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema

from recipe_engine.errors import did_you_mean
from recipe_engine.files import bundled_folder
from recipe_engine.language.document import Document
from recipe_engine.language.problems import Problem

FORMAT = 1
_VERSION_KEYS = ("version", "target", "targets", "requires")
_TYPE_WORDS = {"string": "text", "object": "a mapping", "array": "a list", "integer": "a whole number"}


@cache
def recipe_schema() -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((bundled_folder("schemas") / f"recipe-{FORMAT}.schema.json").read_text("utf-8"))
    return schema


def schema_problems(document: Document) -> Iterator[Problem]:
    for error in jsonschema.Draft202012Validator(recipe_schema()).iter_errors(document.data):
        yield from _explain(document, error)


def _explain(document: Document, error: Any) -> Iterator[Problem]:
    path = tuple(error.absolute_path)
    place = document.where(*path)
    key = next((part for part in reversed(path) if isinstance(part, str)), "the recipe")
    about = error.schema.get("description", "")
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        for extra in (name for name in error.instance if name not in known):
            at = document.keys.get((*path, extra), place)
            yield Problem("schema", f"unknown key `{extra}`", at, did_you_mean(extra, known))
    elif error.validator == "required":
        missing = error.message.split("'")[1]
        advice = error.schema["properties"][missing].get("description", "")
        yield Problem("schema", f"`{missing}` is missing", place, f"add it. {advice}")
    elif error.validator == "type" and key in _VERSION_KEYS and isinstance(error.instance, int | float):
        written = document.spellings.get(path, error.instance)
        message = f"`{key}: {written}` is the number {error.instance} to YAML"
        yield Problem("unquoted-version", message, place, f'write "{written}" in quotes')
    elif error.validator == "type":
        kinds = [error.validator_value] if isinstance(error.validator_value, str) else error.validator_value
        wanted = " or ".join(_TYPE_WORDS.get(kind, f"a {kind}") for kind in kinds)
        yield Problem("schema", f"`{key}` must be {wanted}", place, about or "see the language reference")
    elif error.validator == "oneOf":
        keys = " or ".join(f"`{choice['required'][0]}`" for choice in error.validator_value)
        yield Problem("schema", f"this needs either {keys}", place, "give exactly one of them")
    elif error.validator == "enum":
        advice = did_you_mean(str(error.instance), error.validator_value)
        yield Problem("schema", f"`{key}` cannot be {error.instance!r}", place, advice)
    else:
        yield Problem("schema", f"`{key}`: {error.message[:200]}", place, about or "see the language reference")
