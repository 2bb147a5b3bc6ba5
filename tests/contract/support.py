import inspect

import typer

import recipe_engine
from recipe_engine.cli.main import make_app


def signatures():
    """Each public function's parameters, without their annotations."""
    found = {}
    for name in recipe_engine.__all__:
        if inspect.isfunction(function := getattr(recipe_engine, name)):
            parameters = inspect.signature(function).parameters.values()
            found[name] = [
                "*" * (each.kind == each.KEYWORD_ONLY) + str(each.replace(annotation=each.empty)) for each in parameters
            ]
    return found


def flags():
    commands = typer.main.get_command(make_app()).commands
    return {
        name: [word for each in command.params for word in each.opts if word[0] == "-"]
        for name, command in commands.items()
    }


def outline(value, path=""):
    """Every key of a JSON document as a path, with the type of its value. Nulls say nothing."""
    if isinstance(value, dict):
        return {line for key, inner in value.items() for line in outline(inner, f"{path}.{key}".lstrip("."))}
    if isinstance(value, list) and value:
        return {line for inner in value for line in outline(inner, f"{path}[]")}
    kinds = {bool: "boolean", int: "number", float: "number", str: "string"}
    return {f"{path}: {kinds[type(value)]}" if type(value) in kinds else path + "[]" * isinstance(value, list)}
