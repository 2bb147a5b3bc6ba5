"""What DLA asks of a build."""

from __future__ import annotations

from recipe_engine.errors import InputError
from recipe_engine.runtime.option_values import shape_text
from recipe_engine.runtime.options import BuildOptions
from recipe_engine.targets.releases import Target
from recipe_engine.targets.tables import table


def dla_obstacle(options: BuildOptions) -> InputError | None:
    """Why DLA cannot take a build with these options, which have their defaults filled in."""
    if options.precision not in ("fp16", "int8"):
        return InputError(f"DLA cannot compute in {options.precision}", help="add `--precision fp16`")
    for name, (low, usual, high) in (options.shapes or {}).items():
        if low != high:
            one = f"--batch {usual[0]}" if low[1:] == high[1:] else f"--input-shape {shape_text(usual)}"
            return InputError(
                f"DLA takes no range of shapes, and `{name}` goes from {shape_text(low)} to {shape_text(high)}, "
                "so every layer would fall back to the GPU",
                help=f"give one size, such as `{one}`, or leave out `--dla-core`",
            )
    return None


def dla_notes(target: Target) -> list[str]:
    where = target.pick(table("releases")["dla_only_on"])
    return [f"{target.label} has DLA only on {where}"] if where else []
