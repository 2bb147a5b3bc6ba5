"""From a file to a checked recipe, includes and all."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from recipe_engine.errors import InputError, Location, did_you_mean
from recipe_engine.files import PathLike, bundled_folder, read_text
from recipe_engine.language.document import LARGEST_FILE, Document, read_document
from recipe_engine.language.parameters import Parameter
from recipe_engine.language.problems import InvalidRecipe, Problem, invalid
from recipe_engine.language.recipe import Recipe, Step
from recipe_engine.language.schema import FORMAT, schema_problems
from recipe_engine.language.scopes import scope_problems
from recipe_engine.language.signatures import verbs
from recipe_engine.language.step_parser import StepParser
from recipe_engine.targets.releases import known_targets
from recipe_engine.version import __version__

DEEPEST_INCLUDE = 8
MOST_STEPS = 2000  # with includes expanded


def load_recipe(path: PathLike) -> Recipe:
    """Raises InvalidRecipe, which holds every problem that was found."""
    return Loader().load(Path(path))


class Loader:
    """Reads each file once, however many recipes include it."""

    def __init__(self) -> None:
        self.loaded: dict[Path, Recipe | InvalidRecipe] = {}
        self.chain: list[Path] = []

    def load(self, path: Path) -> Recipe:
        key = path.resolve()
        if key not in self.loaded:
            self.chain.append(key)
            try:
                self.loaded[key] = self._read(path)
            except InvalidRecipe as error:
                self.loaded[key] = error
            finally:
                self.chain.pop()
        found = self.loaded[key]
        if isinstance(found, InvalidRecipe):
            raise found
        return found

    def _read(self, path: Path) -> Recipe:
        text = read_text(path, "recipe", LARGEST_FILE)
        document = read_document(text, str(path))
        _refuse_newer(document)
        if malformed := list(schema_problems(document)):
            raise _all_of([*document.problems, *malformed])
        data = document.data
        parser = StepParser(document, partial(self._include, path))
        steps = tuple(parser.step(entry, ("steps", index)) for index, entry in enumerate(data["steps"]))
        probes = [{"expect": "1+", **entry} for entry in data.get("applies_to", ())]
        included = [step.included for step in steps if step.included]
        recipe = Recipe(
            path=path,
            document=document,
            name=data["name"],
            version=data["version"],
            summary=data["summary"].strip(),
            description=data.get("description", "").strip(),
            targets=data.get("targets"),
            priority=data.get("priority", 0),
            applies_to=tuple(parser.step(entry, ("applies_to", index)) for index, entry in enumerate(probes)),
            parameters=_parameters(document, steps),
            build=(*(entry for inner in included for entry in inner.build), *data.get("build", ())),
            steps=steps,
            tests=tuple(data.get("tests", ())),
            sha256=hashlib.sha256("".join([text, *(inner.sha256 for inner in included)]).encode()).hexdigest(),
        )
        _check_ranges(document)
        if any(count > MOST_STEPS for count, _ in enumerate(recipe.all_steps(), 1)):
            raise invalid("limit", f"the recipe has more than {MOST_STEPS} steps", document.where("steps"), "use fewer")
        # A pattern or include that failed to load would make its own names look unbound.
        is_whole = not any(problem.code.startswith(("syntax", "include", "limit")) for problem in document.problems)
        problems = [*document.problems, *(scope_problems(recipe) if is_whole else ())]
        if problems:
            raise _all_of(problems)
        return recipe

    def _include(self, includer: Path, name: str, place: Location) -> Recipe:
        file = name if name.endswith((".yaml", ".yml")) else f"{name}.yaml"
        library = bundled_folder("recipes")
        for folder in (includer.parent, library):
            try:
                path = (folder / file).resolve()
                if not path.is_relative_to(folder.resolve()):
                    advice = "an include lies beside the recipe or below it, or in the bundled library"
                    raise invalid("include-outside", f"`{name}` leaves the recipe's folder", place, advice)
                # A user's generic.yaml may build on the bundled one.
                if not path.is_file() or (path == includer.resolve() and (library / file).is_file()):
                    continue
            except (OSError, ValueError, RuntimeError):
                continue
            if path in self.chain:
                cycle = " > ".join(link.name for link in [*self.chain[self.chain.index(path) :], path])
                raise invalid("include-cycle", f"the includes form a cycle: {cycle}", place, "remove one of them")
            if len(self.chain) > DEEPEST_INCLUDE:
                raise invalid("limit", f"includes nest deeper than {DEEPEST_INCLUDE}", place, "flatten them")
            return self.load(folder / file)
        bundled = [path.relative_to(library).with_suffix("").as_posix() for path in library.rglob("*.yaml")]
        advice = did_you_mean(name, bundled) or "put it beside the recipe"
        raise invalid("include-missing", f"there is no recipe `{name}` to include", place, advice)


def _all_of(problems: list[Problem]) -> InvalidRecipe:
    def order(problem: Problem) -> tuple[str, int, int]:
        return problem.location.file, problem.location.line, problem.location.column

    return InvalidRecipe(*sorted(dict.fromkeys(problems), key=order))


def _refuse_newer(document: Document) -> None:
    """Before the schema, which would only stumble over the newer keys."""
    data = document.data if isinstance(document.data, dict) else {}
    upgrade = "upgrade recipe-engine"
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        message = f"the recipe has format {data['format']}, and this release reads format {FORMAT}"
        raise invalid("newer-format", message, document.where("format"), upgrade)
    if isinstance(data.get("requires"), str):
        try:
            fits = SpecifierSet(data["requires"]).contains(__version__, prereleases=True)
        except InvalidSpecifier:
            advice = 'write a range such as ">=0.1"'
            raise invalid("schema", "`requires` is no version range", document.where("requires"), advice) from None
        if not fits:
            message = f"the recipe needs recipe-engine {data['requires']}, and this is {__version__}"
            raise invalid("newer-format", message, document.where("requires"), upgrade)


def _check_ranges(document: Document) -> None:
    entries = [((), document.data), *((("build", i), entry) for i, entry in enumerate(document.data.get("build", ())))]
    for path, entry in entries:
        try:
            if "targets" in entry:
                known_targets()[0].satisfies(entry["targets"])
        except InputError as error:
            document.problems.append(Problem("schema", error.message, document.where(*path, "targets"), error.help))


def _parameters(document: Document, steps: tuple[Step, ...]) -> dict[str, Parameter]:
    declared = {}
    for step in steps:
        declared.update(step.included.parameters if step.included else {})
    for verb in [*(step.verb for step in steps if step.verb in verbs()), "retype_input"]:
        declared = {**declared, **{n: p for n, p in verbs()[str(verb)].parameters.items() if n not in declared}}

    def set_default(parameter: Parameter, value: Any, place: Location) -> None:
        try:
            declared[parameter.name] = replace(parameter, default=parameter.parse(value))
        except ValueError as error:
            declared[parameter.name] = parameter
            document.problems.append(Problem("bad-parameter", str(error), place, "change the default"))

    built_in = {name for verb in verbs().values() for name in verb.parameters}
    for name, entry in document.data.get("parameters", {}).items():
        place = document.keys.get(("parameters", name), document.where("parameters"))
        if name in built_in:
            advice = "choose another name, or change its default under `defaults`"
            document.problems.append(Problem("bad-parameter", f"`{name}` is a built-in parameter", place, advice))
        elif (entry["type"] == "choice") != ("choices" in entry):
            advice = "`choices` goes with `type: choice`, and only with it"
            document.problems.append(Problem("bad-parameter", f"`{name}` has the wrong type", place, advice))
        set_default(Parameter.of(name, entry, place), entry.get("default"), place)
    for name, value in document.data.get("defaults", {}).items():
        place = document.keys.get(("defaults", name), document.where("defaults"))
        if name in declared:
            set_default(declared[name], value, place)
        else:
            advice = did_you_mean(name, declared)
            document.problems.append(Problem("bad-parameter", f"there is no parameter `{name}`", place, advice))
    return declared
