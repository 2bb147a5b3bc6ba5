"""Findings as code-review tools read them."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import quote

from recipe_engine.authoring.linting import LintFinding, LintResult, lint_codes
from recipe_engine.version import __version__


def _from_here(file: str) -> Path:
    """Both formats want paths from the top of the checkout."""
    path = Path(file)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def github_lines(result: LintResult) -> list[str]:
    """Workflow commands, which GitHub shows beside the changed lines."""

    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(letter):02X}" if letter in f"%\r\n{special}" else letter for letter in text)

    lines = []
    for finding in result.findings:
        place = f"file={escaped(_from_here(finding.file).as_posix(), ':,')},line={finding.line},col={finding.column}"
        message = escaped(f"{finding.message}\nfix: {finding.fix}", "")
        lines.append(f"::error {place},title={finding.code}::{message}")
    return lines


def sarif(result: LintResult) -> dict[str, Any]:
    rules = [{"id": code, "shortDescription": {"text": entry["about"]}} for code, entry in lint_codes().items()]
    driver = {"name": "recipe-engine", "version": __version__, "rules": rules}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, result.findings)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(finding: LintFinding) -> dict[str, Any]:
    path = _from_here(finding.file)
    location = {
        "artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")},
        "region": {"startLine": finding.line, "startColumn": finding.column},
    }
    return {
        "ruleId": finding.code,
        "level": "error",
        "message": {"text": f"{finding.message}. Fix: {finding.fix}"},
        "locations": [{"physicalLocation": location}],
    }
