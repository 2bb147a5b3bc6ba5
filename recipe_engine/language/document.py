"""YAML as plain data, with the place of every key and value."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from recipe_engine.errors import Location
from recipe_engine.language.problems import Problem, invalid

LARGEST_FILE = 2**20
DEEPEST_NESTING = 32
MOST_VALUES = 100_000  # with aliases expanded

Path = tuple[str | int, ...]
_SCALAR_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "null", "timestamp", "value")}
_COLLECTION_TAGS = {"tag:yaml.org,2002:map", "tag:yaml.org,2002:seq"}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass
class Document:
    file: str
    data: Any = None
    problems: list[Problem] = field(default_factory=list)
    values: dict[Path, Location] = field(default_factory=dict)
    keys: dict[Path, Location] = field(default_factory=dict)
    spellings: dict[Path, str] = field(default_factory=dict)

    def where(self, *path: str | int) -> Location:
        """The value's place, or that of the nearest value around it."""
        while path and path not in self.values:
            path = path[:-1]
        return self.values.get(path, Location(self.file, 1))


def read_document(text: str, file: str) -> Document:
    document = Document(file)
    try:
        _refuse_deep_nesting(text, file)
        root = yaml.compose(text, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = Location(file, mark.line + 1, mark.column + 1) if mark else Location(file, 1)
        reason = getattr(error, "problem", None) or str(error).splitlines()[0]
        advice = "indent with spaces, and quote text that holds `: ` or starts with one of [ { * & ! >"
        raise invalid("yaml", f"this is not valid YAML: {reason}", place, advice) from None
    if root is not None:
        document.data = _Reader(document, text.split("\n")).read(root, ())
    return document


def _refuse_deep_nesting(text: str, file: str) -> None:
    """Before composing, which recurses."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST_NESTING:
            place = Location(file, event.start_mark.line + 1)
            raise invalid("limit", f"the YAML nests deeper than {DEEPEST_NESTING} levels", place, "flatten it")


class _Reader:
    def __init__(self, document: Document, lines: list[str]) -> None:
        self.document = document
        self.lines = lines
        self.count = 0

    def place(self, node: yaml.Node) -> Location:
        """Of the first character of the value's own text."""
        line, column = node.start_mark.line + 1, node.start_mark.column + 1
        style = getattr(node, "style", None)
        if style in ("|", ">") and line < len(self.lines):
            return Location(self.document.file, line + 1, len(self.lines[line]) - len(self.lines[line].lstrip()) + 1)
        return Location(self.document.file, line, column + (style in ("'", '"')))

    def read(self, node: yaml.Node, path: Path) -> Any:
        place = self.document.values[path] = self.place(node)
        self.count += 1
        if self.count > MOST_VALUES or len(path) > DEEPEST_NESTING:
            raise invalid("limit", f"the YAML's aliases expand to more than {MOST_VALUES:,} values", place, "use fewer")
        if node.tag not in _SCALAR_TAGS | _COLLECTION_TAGS:
            raise invalid("yaml", f"a recipe is plain data and takes no tag {node.tag}", place, "remove the tag")
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, (*path, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self.read_mapping(node, path)
        self.document.spellings[path] = node.value
        return node.value if getattr(node, "style", None) else _plain_scalar(node.value)

    def read_mapping(self, node: yaml.MappingNode, path: Path) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise invalid("yaml", "a key must be a word", self.place(key_node), "quote it")
            key = key_node.value
            if key == "<<" and isinstance(shared := self.read(value_node, (*path, key)), dict):
                merged.update(shared)
                continue
            if key in mapping:
                advice = "YAML would keep only the last; remove or rename one"
                self.document.problems.append(
                    Problem("duplicate-key", f"`{key}` is given twice", self.place(key_node), advice)
                )
            self.document.keys[(*path, key)] = self.place(key_node)
            mapping[key] = self.read(value_node, (*path, key))
        return {**merged, **mapping}


def _plain_scalar(text: str) -> Any:
    """As YAML 1.2 and editors read it: 1e-8 is a number; `no` and 1:8:32 are text."""
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return text
