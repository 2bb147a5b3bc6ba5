"""Class names, from the files that people have: one a line, numbered lines, JSON, YAML or a TensorFlow label map."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import yaml

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, read_text

LARGEST_FILE = 4 << 20
LARGEST_CLASS = 1_000_000
_NUMBERED = re.compile(r"(\d{1,9})\s*[\s:,=]\s*(\S.*)")
_MAP_TOKEN = re.compile(r"""#.*|(\w+)\s*:\s*("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+)|([{}])""")
_ADVICE = "give one name a line, or a TensorFlow label map, or a JSON or YAML list"


def read_labels(path: PathLike, classes: range | None) -> tuple[dict[int, str], str | None]:
    """Names by class number, and a note where they do not fit the model's classes."""
    text = read_text(path, "labels file", LARGEST_FILE)
    if "\0" in text:
        raise InputError(f"the labels file {path} is not text", help=_ADVICE)
    names = _parse(text, Path(path))
    first, count = (classes.start, len(classes)) if classes else (0, 0)
    if isinstance(names, list):
        # A list names class 0 first, unless it has just one name for each class and so none for the background.
        names = dict(enumerate(names, first if len(names) == count else 0))
    labels = {number: clean for number, name in names.items() if (clean := _printable(name))}
    if not labels:
        raise InputError(f"the labels file {path} has no names", help=_ADVICE)
    if max(labels) > LARGEST_CLASS:
        raise InputError(f"the labels file {path} has a class number over {LARGEST_CLASS:,}", help=_ADVICE)
    if classes and max(labels) != first + count - 1:
        return labels, f"{path} ends at class {max(labels)}, and the model's classes are {first} to {first + count - 1}"
    return labels, None


def _parse(text: str, path: Path) -> list[str] | dict[int, str]:
    if re.search(r"^[ \t]*item[ \t:]*\{", text, re.MULTILINE):
        return _label_map(text)
    if path.suffix.lower() in (".json", ".yaml", ".yml") or re.match(r"\s*[\[{]\s*(['\"]|\d+\s*:)", text):
        return _structured(text, path)
    lines = [line.strip() for line in text.rstrip().split("\n")]
    if len(lines) == 1:
        return [name.strip() for name in lines[0].rstrip(";,").split(";" if ";" in lines[0] else ",")]
    numbered = [_NUMBERED.fullmatch(line) for line in lines if line]
    numbers = [int(match[1]) for match in numbered if match]
    # Names such as "30 km/h" and "50 km/h" start with numbers too, but not with 0 or 1.
    if len(set(numbers)) == len(numbered) and min(numbers) <= 1:
        return {int(match[1]): match[2] for match in numbered if match}
    return lines


def _label_map(text: str) -> dict[int, str]:
    names: dict[int, str] = {}
    item: dict[str, str] = {}
    depth = 0
    for key, value, brace in _MAP_TOKEN.findall(text):
        depth += {"{": 1, "}": -1}.get(brace, 0)
        if key and depth == 1:  # keypoints nest their own ids
            item[key] = re.sub(r"\\(['\"\\])", r"\1", value[1:-1]) if value[0] in "'\"" else value
        elif brace == "}" and depth == 0:
            if re.fullmatch(r"\d{1,9}", item.get("id", "")):
                names[int(item["id"])] = item.get("display_name", item.get("name", ""))
            item = {}
    return names


def _structured(text: str, path: Path) -> list[str] | dict[int, str]:
    document: Any
    try:
        try:
            document = json.loads(text, parse_int=str)
        except ValueError:
            document = yaml.load(text, yaml.BaseLoader)  # every scalar stays text, and no tag builds anything
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"the labels file {path} is neither JSON nor YAML", help=_ADVICE) from None
    if isinstance(document, dict):
        inner = (document.get(key) for key in ("names", "id2label", "labels", "classes", "categories"))
        document = next((value for value in inner if isinstance(value, list | dict)), document)
    if isinstance(document, list) and all(isinstance(name, str) for name in document):
        return document
    if isinstance(document, list) and all(isinstance(item, dict) for item in document):
        pairs = [(item.get("id"), item.get("name")) for item in document]
    else:
        pairs = list(document.items()) if isinstance(document, dict) else [(None, None)]
    for ordered in (pairs, [(number, name) for name, number in pairs]):
        if all(isinstance(n, str) and re.fullmatch(r"\d{1,9}", n) and isinstance(name, str) for n, name in ordered):
            return {int(str(number)): str(name) for number, name in ordered}
    raise InputError(f"the labels file {path} holds no list of names", help=_ADVICE)


def _printable(name: str) -> str:
    return "".join(character if character.isprintable() else " " for character in name).strip()
