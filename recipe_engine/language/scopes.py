"""Every name that a recipe reads must be bound by then."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from itertools import islice

from recipe_engine.errors import did_you_mean
from recipe_engine.language.expressions import Expression, free_names, locate
from recipe_engine.language.problems import Problem
from recipe_engine.language.recipe import Recipe, Step
from recipe_engine.language.signatures import functions, target_facts, verbs

_MOST_CANDIDATES = 500
Members = dict[str, Container[str] | None]  # each global name, and what can follow its dot


class _Anything:
    """The members of something that did not load."""

    def __contains__(self, name: object) -> bool:
        return True


def scope_problems(recipe: Recipe, *, parameters_are_known: bool) -> Iterator[Problem]:
    members: Members = {"params": recipe.parameters if parameters_are_known else _Anything(), "target": target_facts()}
    for step in recipe.applies_to:
        yield from _step_problems(step, members)
    own_ids: set[str] = set()
    for step in recipe.steps:
        if step.is_broken and not (step.id or step.let or step.search or step.verb or step.require or step.rewrite):
            return  # an include, perhaps, whose names would all look unbound
        yield from _step_problems(step, members)
        for name in _globals_of(step):
            if name in own_ids or name in ("params", "target"):
                yield Problem("duplicate-id", f"the name `{name}` is taken", step.location, "choose another")
            own_ids.add(name)
        _bind(step, members)


def _bind(step: Step, members: Members) -> None:
    """An include adds its names, but never replaces one that is already bound."""
    members.update(_globals_of(step))
    if step.included:
        inner: Members = {}
        for each in step.included.steps:
            _bind(each, inner)
        members.update({name: value for name, value in inner.items() if name not in members})


def _globals_of(step: Step) -> Members:
    if step.defines_globals:
        return dict.fromkeys(step.let)
    return {step.id: _Anything() if step.is_broken else step.captures} if step.id else {}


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
    known_arguments = verbs()[step.verb].arguments if step.verb in verbs() else {}
    choices = {id(value): known_arguments[name].choices for name, value in step.arguments.items()}
    for expression, local in () if step.is_broken else scoped_expressions(step):
        for name, member in free_names(expression.tree):
            place = locate(name, expression.origin)
            known = None if name.id in local else members.get(name.id)
            if name.id not in local and name.id not in members:
                candidates = choices.get(id(expression)) if name is expression.tree else None
                advice = did_you_mean(name.id, candidates or [*local, *islice(members, _MOST_CANDIDATES)])
                advice = (
                    f"a function is called, as in `{functions()[name.id].usage}`" if name.id in functions() else advice
                )
                yield Problem("unbound-name", f"nothing binds `{name.id}` here", place, advice or "bind it first")
            elif member is not None and known is None:
                advice = f"use a function, as in `shape({name.id})`"
                code = "name-match" if member == "name" else "unbound-name"
                yield Problem(code, f"`{name.id}` has no `.{member}`", place, advice)
            elif member is not None and known is not None and member not in known:
                advice = did_you_mean(member, known if isinstance(known, Iterable) else ()) or "bind it first"
                yield Problem("unbound-name", f"`{name.id}` has no `{member}`", place, advice)
