"""One set of build options for every release: their types, their defaults, and which release takes which."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from recipe_engine.errors import InputError, did_you_mean
from recipe_engine.runtime.features import FEATURES, HARDWARE_LEVELS, TACTIC_SOURCES, Span
from recipe_engine.targets.releases import Target

Shape = tuple[int, ...]
ShapeRange = tuple[Shape, Shape, Shape]
PRECISIONS = ("fp32", "tf32", "fp16")
LARGEST = 2**31 - 1
# A recipe is data, so it may name neither a library to load nor a file to write.
USER_ONLY = ("plugins", "timing_cache")


@dataclass(frozen=True)
class BuildOptions:
    """None leaves the choice to the model's record, and then to TensorRT. `BuildOptions.of` takes looser forms."""

    precision: str | None = None
    workspace: int | None = None  # MiB
    batch: tuple[int, int, int] | None = None  # smallest, usual and largest, for each input's open first axis
    shapes: Mapping[str, ShapeRange] | None = None  # by input; "" stands for the only one
    timing_cache: str | None = None
    optimization_level: int | None = None
    tactic_sources: tuple[str, ...] | None = None  # these on, all others off
    dla_core: int | None = None
    version_compatible: bool | None = None
    hardware_compatibility: str | None = None
    plugins: tuple[str, ...] | None = None

    @classmethod
    def of(cls, **values: Any) -> BuildOptions:
        """Options from values as a command line, a recipe or a caller gives them."""
        known = [item.name for item in fields(cls)]
        for name in values:
            if name not in known:
                raise InputError(f"there is no build option `{name}`", help=did_you_mean(name, known))
        return cls(**{name: _READERS[name](value) for name, value in values.items() if value is not None})

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def validate(options: BuildOptions, target: Target) -> None:
    """Raise InputError for a bad value, or an option that the release lacks."""
    for name, what, span in lacking(BuildOptions.of(**options.given()), target):
        raise InputError(
            f"{target.label} does not have {what}",
            help=f"leave out the `{name}` option, or choose another target: it needs {span}",
        )


def lacking(options: BuildOptions, target: Target) -> Iterator[tuple[str, str, Span]]:
    """The field, its description and the releases that have it, for each option that `target` cannot honour."""
    wanted = [
        (name, what, FEATURES[name])
        for name, what in _DESCRIPTIONS.items()
        if getattr(options, name) is not None and getattr(options, name) is not False
    ]
    if options.precision == "tf32":
        wanted.append(("precision", "TF32", FEATURES["tf32"]))
    if options.tactic_sources is not None:
        wanted.append(("tactic_sources", "a choice of tactic sources", Span((7, 2))))
    for source in options.tactic_sources or ():
        wanted.append(("tactic_sources", f"the tactic source {source}", TACTIC_SOURCES[source]))
    if level := options.hardware_compatibility:
        wanted.append(("hardware_compatibility", f"the hardware compatibility level {level}", HARDWARE_LEVELS[level]))
    return (item for item in wanted if not item[2].covers(target))


_DESCRIPTIONS = {
    "timing_cache": "a timing cache",
    "optimization_level": "optimisation levels",
    "dla_core": "DLA",
    "version_compatible": "version-compatible engines",
}


def _choice(what: str, value: Any, known: Sequence[str]) -> str:
    """Also takes trtexec's spellings, such as cublasLt and ampere+."""
    squeezed = re.sub(r"[-_\s]", "", str(value)).lower().replace("+", "plus")
    for choice in known:
        if choice.replace("_", "") == squeezed:
            return choice
    raise InputError(f"`{value}` is not a {what}", help=f"choose from {', '.join(known)}")


def _whole(what: str, value: Any, low: int, high: int = LARGEST) -> int:
    text = str(value).strip()
    if not re.fullmatch(r"[0-9]{1,10}", text) or not low <= int(text) <= high:
        raise InputError(f"the {what} cannot be `{value}`", help=f"give a whole number from {low} to {high}")
    return int(text)


def _workspace(value: Any) -> int:
    if match := re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]+)?)\s*([mg])(?:i?b)?", str(value).strip().lower()):
        value = int(float(match[1]) * (1024 if match[2] == "g" else 1))
    return _whole("workspace, in MiB,", value, 1)


def _three(what: str, parts: Sequence[Any]) -> tuple[Any, Any, Any]:
    if len(parts) not in (1, 3):
        raise InputError(f"the {what} has {len(parts)} parts", help="give one value, or MIN:OPT:MAX")
    return parts[0], parts[len(parts) // 2], parts[-1]


def _batch(value: Any) -> tuple[int, int, int]:
    parts = value if isinstance(value, list | tuple) else str(value).split(":")
    low, usual, high = _three("batch", [_whole("batch", part, 1) for part in parts])
    if not low <= usual <= high:
        raise InputError(f"the batch {low}:{usual}:{high} is out of order", help="give MIN:OPT:MAX, rising")
    return low, usual, high


def _shape(value: Any) -> Shape:
    sizes = value if isinstance(value, list | tuple) else re.split(r"[xX,\u00d7]", str(value).strip("[]() "))
    return tuple(_whole("size of an axis", size, 0) for size in sizes)


def _shape_range(value: Any) -> ShapeRange:
    if not isinstance(value, list | tuple):
        value = str(value).split(":")
    elif all(isinstance(size, int) for size in value):
        value = [value]
    low, usual, high = _three("shape range", [_shape(part) for part in value])
    if not len(low) == len(usual) == len(high) or any(
        not a <= b <= c for a, b, c in zip(low, usual, high, strict=True)
    ):
        shown = ":".join(map(shape_text, (low, usual, high)))
        raise InputError(f"the shapes {shown} are no range", help="give MIN:OPT:MAX of one rank, with no axis falling")
    return low, usual, high


def _shapes(value: Any) -> dict[str, ShapeRange]:
    if isinstance(value, Mapping):
        return {str(name): _shape_range(shapes) for name, shapes in value.items()}
    found = {}
    for text in map(str, _listed(value)):
        # Names hold colons too (`input:0`), so the shapes are counted from the right.
        parts = text.split(":")
        forms = (r"[0-9 ]+", r"[0-9 ]+([xX,\u00d7][0-9 ]+)+")
        count = 3 if len(parts) >= 3 and any(all(re.fullmatch(f, part) for part in parts[-3:]) for f in forms) else 1
        found[":".join(parts[:-count]).strip("'")] = _shape_range(parts[-count:])
    return found


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _tactic_sources(value: Any) -> tuple[str, ...]:
    names = [name.strip().lstrip("+") for item in _listed(value) for name in str(item).split(",")]
    if any(name.startswith("-") for name in names):
        raise InputError("tactic sources take no minus sign", help="list the sources to use; all others are left off")
    chosen = {
        _choice("tactic source", name, list(TACTIC_SOURCES)) for name in names if name.lower() not in ("", "none")
    }
    return tuple(sorted(chosen))


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"version_compatible cannot be `{value}`", help="give true or false")
    return value


def _path(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value):
        raise InputError(f"`{value}` is not a path", help="give the path of a file")
    return str(value)


def shape_text(shape: Sequence[int]) -> str:
    return "x".join("?" if size < 0 else str(size) for size in shape) or "scalar"


_READERS: dict[str, Any] = {
    "precision": lambda value: _choice("precision", value, PRECISIONS),
    "workspace": _workspace,
    "batch": _batch,
    "shapes": _shapes,
    "timing_cache": _path,
    "optimization_level": lambda value: _whole("optimisation level", value, 0, 5),
    "tactic_sources": _tactic_sources,
    "dla_core": lambda value: _whole("DLA core", value, 0, 15),
    "version_compatible": _flag,
    "hardware_compatibility": lambda value: _choice("hardware compatibility level", value, list(HARDWARE_LEVELS)),
    "plugins": lambda value: tuple(map(_path, _listed(value))),
}
