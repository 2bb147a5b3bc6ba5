"""Class names from lines of text: a plain list, numbered lines, or a table with a header row."""

from __future__ import annotations

import csv
import re
from functools import cache
from pathlib import Path

import yaml

Names = list[str] | dict[int, str]
_Rows = dict[int, list[str]]  # by line number, without the empty ones

_NUMBER = re.compile(r"(\d{1,9})(?:[.,]0+)?")
_NUMBERED = re.compile(r"(\d{1,9})(?:\s*[\s:=]|[.)]\s)\s*(\S.*)")
_MOST_TITLE_ROWS = 10


@cache
def known(kind: str) -> list[str]:
    return list(yaml.safe_load(Path(__file__).with_name("label_keys.yaml").read_bytes())[kind])


def names_in_lines(text: str, count: int) -> Names:
    """`count` is the model's number of classes. Raises ValueError, with the line at fault."""
    lines = [line.strip(" ") for line in text.rstrip().split("\n")]
    if len(lines) == 1:
        return _cells(lines[0].rstrip(";,"), ";" if ";" in lines[0] else ",")
    for separator in ("\t", ";", ",", "|", " "):
        cells = {number: _cells(line, separator) for number, line in enumerate(lines, 1)}
        rows = {number: row for number, row in cells.items() if any(row) and not row[0].startswith("#")}
        if names := _under_header(rows, separator) or _numbered(rows, separator):
            return names
    names = [line.strip() for line in lines]
    # A class may be called "label", so a list that is complete with it keeps it.
    heading = _heading_line({number: [name] for number, name in enumerate(names, 1)})
    return names[heading:] if heading and len(names) != count and len(names) - heading >= min(heading, count) else names


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        numbered = _NUMBERED.fullmatch(line.strip())
        return list(numbered.groups()) if numbered else line.split(None, 1)
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return [line]


def _column(row: list[str], kind: str) -> int | None:
    headings = [re.sub(r"[^a-z]", "", cell.lower()) for cell in row]
    return next((headings.index(heading) for heading in known(kind) if heading in headings), None)


def _heading_line(rows: _Rows) -> int | None:
    return next(
        (line for line in list(rows)[:_MOST_TITLE_ROWS] if _column(rows[line], "name_columns") is not None), None
    )


def _under_header(rows: _Rows, separator: str) -> Names | None:
    """A header row has a heading for the names, and at least one more column."""
    top = _heading_line({line: row for line, row in rows.items() if len(row) > 1 and not any(map(_is_number, row))})
    if top is None:
        return None
    header = rows[top]
    body = {line: row for line, row in rows.items() if line > top and row != header}
    name, number = _column(header, "name_columns") or 0, _column(header, "number_columns")
    if not body or sum(len(row) > 1 for row in body.values()) * 2 < len(body):
        return None
    body = {line: row + [""] * (len(header) - len(row)) for line, row in body.items()}
    if number is None:  # such as "class,name", or the unnamed index that pandas writes
        numeric = (i for i in range(len(header)) if i != name and all(_is_number(row[i]) for row in body.values()))
        number = next((i for i in numeric if not header[i] or _column([header[i]], "name_columns") == 0), None)
    if number is not None:
        return _by_number({line: (row[number], row[name]) for line, row in body.items()})
    return [row[name] for row in body.values()] if separator != " " and _is_table(header, body) else None


def _is_table(header: list[str], body: _Rows) -> bool:
    """Unlike a list of names that have several words, one of which happens to be "label"."""
    return all(len(row) == len(header) and row[-1] for row in body.values())


def _numbered(rows: _Rows, separator: str) -> dict[int, str] | None:
    """Each class's number before or after its name. What stands above the first is a title or a header."""
    joint = ", " if separator == "," else separator
    filled = {line: [cell for cell in row if cell] for line, row in rows.items()}
    readings = [{line: (row[0], joint.join(row[1:])) for line, row in filled.items()}]
    if separator != " ":
        readings.append({line: (row[-1], joint.join(row[:-1])) for line, row in filled.items()})
    for pairs in readings:
        numbered = [line for line, (number, name) in pairs.items() if name and _is_number(number)]
        numbers = [_number(pairs[line][0]) for line in numbered]
        # Names such as "30 km/h" and "50 km/h" start with numbers too, but not with 0 or 1.
        if not numbered or min(numbers) > 1:
            continue
        body = {line: pair for line, pair in pairs.items() if line >= numbered[0]}
        # Spaces also stand inside names, so where not every line has its own number, only a long count is believed.
        is_count = len(numbers) == len(body) >= 3 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        if separator == " " and len(set(numbers)) < len(pairs) and not is_count:
            continue
        if 2 * len(numbered) > len(body) and len(pairs) - len(body) <= _MOST_TITLE_ROWS:
            return _by_number(body)
    return None


def _by_number(pairs: dict[int, tuple[str, str]]) -> dict[int, str]:
    names: dict[int, str] = {}
    for line, (number, name) in pairs.items():
        if not _is_number(number):
            raise ValueError(f"line {line} has {number[:40]!r} where the other lines have a class number")
        if names.setdefault(_number(number), name) != name:
            raise ValueError(f"line {line} gives class {number} a second name")
    return names


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _number(cell: str) -> int:
    return int(float(cell.replace(",", ".")))
