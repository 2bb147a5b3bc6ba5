"""Every name that a recipe reads must be bound by then."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from recipe_engine.errors import did_you_mean
from recipe_engine.language.expressions import Expression, free_names, locate
from recipe_engine.language.problems import Problem
from recipe_engine.language.recipe import Recipe, Step
from recipe_engine.language.signatures import target_facts

Members = dict[str, Collection[str] | None]  # each global name, and what can follow its dot


def scope_problems(recipe: Recipe) -> Iterator[Problem]:
    members: Members = {"params": recipe.parameters, "target": target_facts()}
    for step in recipe.applies_to:
        yield from _step_problems(step, members)
    own_ids: set[str] = set()
    for step in recipe.steps:
        yield from _step_problems(step, members)
        for name in _globals_of(step):
            if name in own_ids or name in ("params", "target"):
                yield Problem("duplicate-id", f"the name `{name}` is taken", step.location, "choose another")
            own_ids.add(name)
        for inner in [step, *(step.included.all_steps() if step.included else ())]:
            members.update(_globals_of(inner))


def _globals_of(step: Step) -> Members:
    if step.defines_globals:
        return dict.fromkeys(step.let)
    return {step.id: step.captures} if step.id else {}


def scoped_expressions(step: Step) -> Iterator[tuple[Expression, frozenset[str]]]:
    """Each of the step's expressions, and the local names that it can read."""
    local: frozenset[str] = frozenset()

    def each(
        expressions: Iterable[Expression | None], names: frozenset[str]
    ) -> list[tuple[Expression, frozenset[str]]]:
        return [(expression, names) for expression in expressions if expression]

    yield from each([step.when, *step.arguments.values(), *step.for_each.values()], local)
    local |= set(step.for_each)
    if search := step.search:
        yield from each([search.upstream_of, search.downstream_of], local)
        for variant in search.variants:
            own = local | set(variant.pattern.captures)
            yield from each(variant.where, own)
            for name, expression in variant.let.items():
                yield expression, own
                own |= {name}
        local |= set(search.captures)
        yield from each([*search.where, search.order_by], local)
    for name, expression in step.let.items():
        yield expression, local
        local |= {name}
    yield from each(step.require, local)
    for assignment in step.rewrite:
        yield assignment.value, local
        local |= set(assignment.names)


def _step_problems(step: Step, members: Members) -> Iterator[Problem]:
    for expression, local in scoped_expressions(step):
        for name, member in free_names(expression.tree):
            place = locate(name, expression.origin)
            known = None if name.id in local else members.get(name.id)
            if name.id not in local and name.id not in members:
                advice = did_you_mean(name.id, [*local, *members])
                yield Problem("unbound-name", f"nothing binds `{name.id}` here", place, advice or "bind it first")
            elif member is not None and known is None:
                advice = f"use a function, as in `shape({name.id})`"
                code = "name-match" if member == "name" else "unbound-name"
                yield Problem(code, f"`{name.id}` has no `.{member}`", place, advice)
            elif member is not None and known is not None and member not in known:
                advice = did_you_mean(member, known) or "bind it first"
                yield Problem("unbound-name", f"`{name.id}` has no `{member}`", place, advice)
