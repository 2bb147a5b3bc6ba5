"""What a check finds, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from recipe_engine.targets.releases import Target

GROUPS = (
    *("structure", "opset", "types", "operators", "attributes", "constants", "control flow", "shapes", "plugins"),
    "parser",
)
APPLY = "recipe apply MODEL --target TARGET"
_NODES_SHOWN = 3


@dataclass(frozen=True)
class Finding:
    group: str
    message: str
    fix: str
    is_blocker: bool = True
    node: str | None = None
    """The node's name, else its first output's. None where the finding is about the model or one of its inputs."""
    op: str | None = None
    first_release: str | None = None
    """The next release that accepts this, else the oldest that does. None if none is known to."""
    stage: str = "parse"
    """Where TensorRT shows a blocker: "parse", "build", or "run" for an engine that builds and is wrong."""

    def __str__(self) -> str:
        place = f'{self.op} "{self.node}": ' if self.node is not None else ""
        return f"{place}{self.message}{self.accepted}"

    @property
    def accepted(self) -> str:
        return f" (TensorRT {self.first_release} accepts it)" if self.first_release else ""

    def to_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("group", "message", "node", "op", "first_release", "fix")}


@dataclass(frozen=True)
class CheckReport:
    target: Target
    blockers: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    parser: str | None = None
    """The installed TensorRT whose parser was asked too."""

    @property
    def ok(self) -> bool:
        return not self.blockers

    def __str__(self) -> str:
        lines = []
        for heading, findings in (("Blockers", self.blockers), ("Warnings", self.warnings)):
            if findings:
                lines += [heading, *(f"  {line}" for line in grouped_lines(findings)), ""]
        counts = f"{_count(len(self.blockers), 'blocker')}, {_count(len(self.warnings), 'warning')}"
        asked = f", by the rules and the parser of {self.parser}" if self.parser else ""
        return "\n".join([*lines, f"{counts} for {self.target.title}{asked}"])

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "target": self.target.to_json(),
            "blockers": [finding.to_json() for finding in self.blockers],
            "warnings": [finding.to_json() for finding in self.warnings],
            "parser": self.parser,
        }


def grouped_lines(findings: Iterable[Finding]) -> Iterator[str]:
    """Each distinct problem once, under its group, however many nodes have it."""
    groups: dict[str, dict[tuple[str, str], list[Finding]]] = {}
    for finding in findings:
        groups.setdefault(finding.group, {}).setdefault((finding.message + finding.accepted, finding.fix), []).append(
            finding
        )
    for group, problems in groups.items():
        yield f"{group}:"
        for (message, fix), alike in problems.items():
            yield f"  {message}"
            nodes = [f'{finding.op} "{finding.node}"' for finding in alike if finding.node is not None]
            if nodes:
                more = f" and {len(nodes) - _NODES_SHOWN} more" if len(nodes) > _NODES_SHOWN else ""
                yield f"    at:  {', '.join(nodes[:_NODES_SHOWN])}{more}"
            yield f"    fix: {fix}"


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"
