"""Which of a model's classes each of a data set's classes is."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from recipe_engine.errors import InputError
from recipe_engine.images.datasets.base import DataSet

# Names that say nothing: 7, class7, LABEL_7, a WordNet id, and what single-class training writes.
_PLACEHOLDER = re.compile(r"(class|label|category|n)?\d+|item")
_ADVICE = "give --labels a file with the model's class names in the model's order, spelt as the data set does"
_COCO_CLASSES, _COCO_LAST_ID = 80, 90


class ClassMapping(NamedTuple):
    to_model: dict[int, int]  # for the classes that have labels and that the model knows
    notes: list[str]


def map_classes(data: DataSet, numbers: range, labels: Mapping[int, str]) -> ClassMapping:
    """By name where both sides have names. Otherwise by number, where only one reading fits."""
    _check_fit(numbers, labels)
    names = {number: labels[number] for number in numbers if number in labels}
    used = sorted(data.used_classes())
    by_name = _by_name(data.classes, names)
    if not by_name and not (_are_placeholders(names) or _are_placeholders(data.classes)):
        raise InputError(
            f"the model and {data.path} have no class name in common",
            details=[f"the model has {_some(names)}", f"the data set has {_some(data.classes)}"],
            help=_ADVICE,
        )
    found, notes = (by_name, []) if by_name else _by_number(data, numbers)
    unknown = {number: data.classes[number] for number in used if number not in found}
    if len(unknown) == len(used):
        raise InputError(f"the model has none of the classes that are labelled: {_some(unknown)}", help=_ADVICE)
    if unknown:
        notes.append(
            f"{len(unknown)} of the {len(used)} labelled classes match no single class of the model, and are not "
            f"scored: {_some(unknown)}; if the model has them under other names, {_ADVICE}"
        )
    return ClassMapping({number: found[number] for number in used if number in found}, notes)


def _check_fit(numbers: range, labels: Mapping[int, str]) -> None:
    """A list of another length, such as COCO's 80 names for its 91 ids, would name the wrong classes."""
    if labels and (max(labels) > numbers[-1] or (max(labels) < numbers[-1] and 0 in labels)):
        raise InputError(
            f"the class names are for classes {min(labels)} to {max(labels)}, "
            f"and the model's classes are {numbers[0]} to {numbers[-1]}",
            help="give --labels a file with one name for each of the model's classes, unused ones included",
        )


def _plain(name: str) -> str:
    """Traffic_Light and traffic light are one name, and C+ and C- are two."""
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold())


def _are_placeholders(names: Mapping[int, str]) -> bool:
    return all(_PLACEHOLDER.fullmatch(_plain(name)) for name in names.values())


def _by_name(classes: Mapping[int, str], names: Mapping[int, str]) -> dict[int, int]:
    exact, whole, synonyms, namesakes = (defaultdict[str, list[int]](list) for _ in range(4))
    for number, name in names.items():
        exact[name].append(number)
        whole[_plain(name)].append(number)
        for synonym in {*map(_plain, re.split(r",|(?<=^n\d{8}) ", name))}:  # n01440764 tench, Tinca tinca
            synonyms[synonym].append(number)
    for number in sorted(classes):
        namesakes[_plain(classes[number])].append(number)
    found = {}
    for number, name in classes.items():
        plain = _plain(name)
        matches = exact[name] or whole[plain] or synonyms[plain] or synonyms[_plain(name.split(",")[0])]
        if len(matches) == 1:
            found[number] = matches[0]
        elif len(matches) == len(namesakes[plain]):  # ImageNet has two cranes
            found[number] = matches[namesakes[plain].index(number)]
    return found


def _by_number(data: DataSet, numbers: range) -> tuple[dict[int, int], list[str]]:
    ids = sorted(data.classes)
    if len(ids) == len(numbers) + 1 and ids[0] not in data.used_classes() and data.labelling == "objects":
        ids = ids[1:]  # a background, or the parent category that Roboflow lists first
    is_coco = len(ids) == _COCO_CLASSES and ids[-1] == _COCO_LAST_ID == numbers[-1]
    if len(ids) == len(numbers):
        found, how = dict(zip(ids, numbers, strict=True)), "in order"
    elif is_coco or (ids == list(numbers[1:]) and numbers[0] == 0):
        found, how = {number: number for number in ids}, "by id"
    else:
        raise InputError(
            f"nothing says which of the model's {len(numbers)} classes the {len(ids)} classes of {data.path} are",
            details=[f"the data set has {_some(data.classes)}"],
            help=_ADVICE,
        )
    first = f"`{data.classes[ids[0]]}` as the model's class {found[ids[0]]}"
    return found, [f"with no names to go by, classes are paired {how}, from {first}; if that is wrong, {_ADVICE}"]


def _some(names: Mapping[int, str]) -> str:
    shown = list(names.values())[:5]
    return ", ".join(f"`{name}`" for name in shown) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
