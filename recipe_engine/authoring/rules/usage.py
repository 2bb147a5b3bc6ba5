"""Names and parameters that nothing reads, which is how a misspelt one shows."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator

from recipe_engine.errors import Location
from recipe_engine.language import patterns
from recipe_engine.language.expressions import free_names
from recipe_engine.language.problems import Problem
from recipe_engine.language.recipe import Recipe, Step
from recipe_engine.language.scopes import scoped_expressions

_Reads = set[tuple[str, str | None]]


def usage_problems(recipe: Recipe) -> Iterator[Problem]:
    steps = [*recipe.applies_to, *recipe.steps]
    local_reads: list[set[str]] = []
    outer_reads: _Reads = set()
    for step in steps:
        reads = [(n.id, m, n.id in local) for e, local in scoped_expressions(step) for n, m in free_names(e.tree)]
        local_reads.append({name for name, _, is_local in reads if is_local})
        outer_reads |= {(name, member) for name, member, is_local in reads if not is_local}
    # A step that did not load may read anything that is defined before it.
    last_broken = max((index for index, step in enumerate(steps) if step.is_broken), default=-1)
    for index, (step, local) in enumerate(zip(steps, local_reads, strict=True)):
        if step.is_broken or (index < last_broken and (step.id or step.defines_globals)):
            continue
        for name, place, advice in _definitions(recipe, step):
            is_read = name in local or ((name, None) if step.defines_globals else (step.id, name)) in outer_reads
            if not is_read and not name.startswith("_"):
                yield Problem("unused-name", f"nothing reads `{name}`", place, advice)
    for name, parameter in recipe.parameters.items() if last_broken < 0 else ():
        at = parameter.location
        if at and at.file == recipe.document.file and ("params", name) not in outer_reads:
            yield Problem("unused-parameter", f"no step reads `params.{name}`", at, "use it, or remove it")


def _definitions(recipe: Recipe, step: Step) -> Iterator[tuple[str, Location, str]]:
    """Leaves out what a pattern itself gives a meaning: a line's outputs, and a name that it repeats."""
    variants = step.search.variants if step.search else ()
    produced = {name for variant in variants for name in variant.pattern.definitions}
    captured = {name for variant in variants for name in variant.pattern.captures}
    for variant in variants:
        named = (patterns.Capture, patterns.Rest, patterns.Named)
        for name, count in Counter(t.name for t in variant.pattern.terms() if isinstance(t, named)).items():
            if count == 1 and name not in produced and name not in step.for_each:
                advice = f"write `_` for anything or nothing, or `_{name}` for anything that is present"
                yield name, _place_of(recipe, name, variant.pattern), advice
    for bindings in (step.for_each, step.let, *(variant.let for variant in variants)):
        for name, value in bindings.items():
            if not (bindings is step.for_each and name in captured):
                yield name, value.location, "use it, or remove it"
    for assignment in step.rewrite:
        for name in (name for name in assignment.names if name not in produced):
            advice = "only assigning to the output of a pattern's line replaces it; use this name, or write `_`"
            yield name, assignment.value.location, advice


def _place_of(recipe: Recipe, name: str, pattern: patterns.Pattern) -> Location:
    """Where the name stands in the text, else where its line of the pattern starts."""
    line = next(
        line
        for line in pattern.lines
        if any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(ast.parse(line.text)))
    )
    start = line.location
    for offset, text in enumerate(recipe.document.lines[start.line - 1 : start.line + 10]):
        if found := re.compile(rf"\b{name}\b(?!=[^=])").search(text, 0 if offset else start.column - 1):
            return Location(start.file, start.line + offset, found.start() + 1)
    return start
