"""`describe`: what the model does, and how pictures are fed to it."""

from __future__ import annotations

from recipe_engine.errors import ConversionError
from recipe_engine.steps.pin_input import pin_input
from recipe_engine.steps.state import Conversion, Description


def describe(
    conversion: Conversion,
    task: str | None = None,
    scale: float | None = None,
    mean: list[float] | None = None,
    std: list[float] | None = None,
    colours: str | None = None,
) -> None:
    pin_input(conversion)
    if conversion.is_retyped and (scale or mean or std):
        raise ConversionError(
            "`describe` comes after `retype_input`", help="describe the input before including generic"
        )
    if task and type(conversion.task) is Description:  # a step that describes a task itself knows better
        conversion.task = Description(task)
    for feed in [*conversion.source_feeds, *conversion.feeds]:
        if feed.layout is None:
            continue
        channels = feed.shape[feed.layout.index("c")]
        if any(len(values) not in (1, channels) for values in (mean, std) if values) or (std and min(std) <= 0):
            raise ConversionError(
                f"`mean` and `std` do not fit an input of {channels} channels",
                help="give one number or one for each channel, with `std` above 0",
            )
        if feed.dtype != "uint8":
            feed.scale, feed.mean, feed.std = scale or feed.scale, mean or feed.mean, std or feed.std
        feed.colours = feed.colours if channels == 1 else colours or feed.colours
