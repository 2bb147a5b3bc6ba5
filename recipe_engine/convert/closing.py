"""Where a recipe's own steps end, and the lowering that it shares with every other begins."""

from __future__ import annotations

from dataclasses import replace

from recipe_engine.files import bundled_folder
from recipe_engine.language.recipe import Recipe, Step

Steps = tuple[Step, ...]


def split_off_lowering(recipe: Recipe) -> tuple[Steps, Steps]:
    """A closing `include: generic`, also at the end of an include, is run as phases of its own."""
    if _is_generic(recipe):
        return recipe.steps[:1], recipe.steps[1:]  # the first step prepares the model
    last = recipe.steps[-1] if recipe.steps else None
    if last is None or last.included is None or last.when is not None:
        return recipe.steps, ()
    if _is_generic(last.included):
        return recipe.steps[:-1], (last,)
    inner, lowering = split_off_lowering(last.included)
    if not lowering:
        return recipe.steps, ()
    return (*recipe.steps[:-1], replace(last, included=replace(last.included, steps=inner))), lowering


def _is_generic(recipe: Recipe) -> bool:
    return recipe.path.resolve() == (bundled_folder("recipes") / "generic.yaml").resolve()
