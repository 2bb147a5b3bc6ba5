"""The causes of the messages in a TensorRT log, from the files in data/messages/.

An entry there has a `title`, a `cause`, a `fix`, perhaps a `command`, and these:

    patterns    regular expressions; the first group that matches is {name}, and {since} says which release imports it
    unless      regular expressions for what, anywhere in the log, rules this cause out
    examples    log lines that the tests feed to `explain`
    supersedes  vaguer entries to leave out when this one is found
    aftermath, harmless   shown only when nothing else is found
"""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from recipe_engine.errors import InputError
from recipe_engine.files import decode_text
from recipe_engine.targets.releases import Target, all_series, resolve_target
from recipe_engine.targets.tables import messages

_LONGEST_LINE = 2000
_RELEASE = re.compile(
    r"(?P<rtx>tensorrt[-_ ]rtx)|\[TensorRT v(?P<packed>\d{4,6})\]|TensorRT version:? *(?P<dotted>\d+\.\d+(?:\.\d+)?)",
    re.IGNORECASE,
)
_MODEL = re.compile(r"--onnx=([\w./\\:+~-]+\.onnx)\b|Input filename: +([\w./\\:+~-]+\.onnx)$", re.MULTILINE)


@dataclass(frozen=True)
class Explanation:
    id: str
    title: str
    cause: str
    fix: str
    command: str | None
    line: int
    """Where the log first has the message, counted from 1."""
    text: str

    def __str__(self) -> str:
        parts = {f"line {self.line}": self.text, "cause": self.cause, "fix": self.fix, "run": self.command}
        return "\n".join([self.title, *(f"  {name}: {value}" for name, value in parts.items() if value)])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def explain_log(text: str, target: Target | None = None, *, with_harmless: bool = True) -> list[Explanation]:
    """Each known problem once, in the log's order. `target` defaults to the release that the log names."""
    text = decode_text(text.encode(errors="replace"))
    # Verbose lines are most of a long log, and hold no errors.
    lines = ["" if "] [V] " in line[:60] else line[:_LONGEST_LINE] for line in text.split("\n")]
    searchable = "\n".join(lines)
    target = target or release_in(searchable)
    model = _MODEL.search(searchable)
    words = {"MODEL": (model[1] or model[2]) if model else "MODEL", "TARGET": target.name if target else "TARGET"}
    hits = [(entry, found) for entry, pattern in _entries() if (found := pattern.search(searchable))]
    hits = [hit for hit in hits if not any(re.search(other, searchable) for other in hit[0].get("unless", ()))]
    hits = [hit for hit in hits if with_harmless or not hit[0].get("harmless")]
    superseded = {other for entry, _ in hits for other in entry.get("supersedes", ())}
    if any(not entry.get("aftermath") and not entry.get("harmless") for entry, _ in hits):
        superseded |= {entry["id"] for entry, _ in hits if entry.get("aftermath") or entry.get("harmless")}
    explanations = []
    for entry, found in sorted(hits, key=lambda hit: hit[1].start()):
        if entry["id"] not in superseded:
            row = searchable.count("\n", 0, found.start())
            explanations.append(_explanation(entry, found, words, row + 1, lines[row]))
    return explanations


def release_in(text: str) -> Target | None:
    if found := _RELEASE.search(text):
        try:
            return resolve_target("rtx" if found["rtx"] else found["packed"] or found["dotted"])
        except InputError:
            return None
    return None


def _explanation(
    entry: dict[str, Any], found: re.Match[str], words: dict[str, str], line: int, text: str
) -> Explanation:
    name = next((group for group in found.groups() if group), "")
    first = next((each.name for each in all_series() if each.has_op(name) or each.has_plugin(name)), None)
    since = f"TensorRT {first} is the first to import it." if first else "No release imports it by itself."

    def filled(key: str) -> str:
        return " ".join(entry[key].replace("{since}", since).replace("{name}", name).split())

    command = entry.get("command")
    command = command and re.sub("MODEL|TARGET", lambda word: words[word[0]], command)
    return Explanation(entry["id"], filled("title"), filled("cause"), filled("fix"), command, line, text.strip()[:300])


@cache
def _entries() -> list[tuple[dict[str, Any], re.Pattern[str]]]:
    return [(entry, re.compile("|".join(entry["patterns"]))) for entry in messages()]
