"""`describe`: what the model does, and how pictures are fed to it."""

from __future__ import annotations

from recipe_engine.errors import ConversionError
from recipe_engine.steps.feeding import channels_of, fits_channels, picture_feeds, set_fit_and_colours
from recipe_engine.steps.pin_input import pin_input
from recipe_engine.steps.state import Conversion, Description


def describe(
    conversion: Conversion,
    task: str | None,
    scale: float | None,
    mean: list[float] | None,
    std: list[float] | None,
    guessed: bool,
    colours: str | None,
    fit: str | None,
    pad: int | None,
    align: str | None,
    crop_ratio: float | None,
    interpolation: str | None,
) -> None:
    pin_input(conversion)
    if conversion.is_retyped and (scale or mean or std):
        raise ConversionError(
            "`describe` comes after `retype_input`", help="describe the input before including generic"
        )
    if task and type(conversion.task) is Description:  # a step that describes a task itself knows better
        conversion.task = Description(task)
    details = {"pad": pad, "align": align, "crop_ratio": crop_ratio, "interpolation": interpolation}
    for feed in picture_feeds(conversion):
        if not fits_channels(feed, mean, std):
            raise ConversionError(
                f"`mean` and `std` do not fit an input of {channels_of(feed)} channels",
                help="give one number or one for each channel, with `std` above 0",
            )
        if feed.dtype != "uint8" and (scale or mean or std):
            feed.scale, feed.mean, feed.std = scale or feed.scale, mean or feed.mean, std or feed.std
            feed.mark("pixels", is_guess=guessed)
        set_fit_and_colours(feed, {"colours": colours, "fit": fit, **details})
        if fit:
            feed.mark("fit", is_guess=guessed)
        if conversion.is_retyped:  # the user's parameters were applied then, and they come first
            set_fit_and_colours(feed, conversion.parameters)
