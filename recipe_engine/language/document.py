"""YAML as plain data, with the place of every key and value."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import yaml

from recipe_engine.errors import Location
from recipe_engine.language.problems import Problem, invalid

LARGEST_FILE = 2**20
DEEPEST_NESTING = 32
MOST_VALUES = 50_000  # with aliases expanded
MOST_CHARACTERS = 2 * LARGEST_FILE  # the same

Path = tuple[str | int, ...]
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NUMBER = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


@dataclass
class Document:
    file: str
    text: str = ""
    data: Any = None
    problems: list[Problem] = field(default_factory=list)
    values: dict[Path, Location] = field(default_factory=dict)
    keys: dict[Path, Location] = field(default_factory=dict)
    spellings: dict[Path, str] = field(default_factory=dict)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def where(self, *path: str | int) -> Location:
        """The value's place, or that of the nearest value around it."""
        while path and path not in self.values:
            path = path[:-1]
        return self.values.get(path, Location(self.file, 1))


def read_document(text: str, file: str) -> Document:
    document = Document(file, text)
    try:
        _screen(text, file)
        root = yaml.compose(text, _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = Location(file, mark.line + 1, mark.column + 1) if mark else Location(file, 1)
        reason = getattr(error, "problem", None) or str(error).splitlines()[0]
        advice = 'indent with spaces, and quote text that holds `: ` or starts with one of [ { * & ! > "'
        if mark and "".join(document.lines[mark.line : mark.line + 1]).startswith("```"):
            advice = "remove Markdown's ``` lines"
        raise invalid("yaml", f"this is not valid YAML: {reason}", place, advice) from None
    if root is not None:
        document.data = _Reader(document).read(root, ())
    return document


def _screen(text: str, file: str) -> None:
    """Before composing, which recurses and would hide which tags were written."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, _LOADER)):
        assert event.start_mark
        place = Location(file, event.start_mark.line + 1, event.start_mark.column + 1)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST_NESTING:
            raise invalid("limit", f"the YAML nests deeper than {DEEPEST_NESTING} levels", place, "flatten it")
        if count > 3 * MOST_VALUES:
            raise invalid("limit", f"the YAML has more than {MOST_VALUES:,} values", place, "use fewer")
        if tag := getattr(event, "tag", None):
            advice = "remove the tag, or quote text that starts with `!`"
            raise invalid("yaml", f"a recipe is plain data and takes no tag {tag[:80]}", place, advice)


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.lines = document.lines
        self.count = 0
        self.characters = 0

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
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self.count > MOST_VALUES or self.characters > MOST_CHARACTERS or len(path) > DEEPEST_NESTING:
            limits = f"{MOST_VALUES:,} values, {MOST_CHARACTERS:,} characters or {DEEPEST_NESTING} levels"
            raise invalid("limit", f"with its aliases expanded, the YAML has more than {limits}", place, "use fewer")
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
            self.characters += len(key)
            if key == "<<":
                shared = self.read(value_node, (*path, key))
                for part in shared if isinstance(shared, list) else [shared]:
                    if not isinstance(part, dict):
                        raise invalid("yaml", "`<<` merges only mappings", self.place(key_node), "write `<<: *anchor`")
                    merged = {**part, **merged}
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
    if text in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return text.lower() == "true"
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return text
