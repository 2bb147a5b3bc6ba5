"""A decoded picture as a viewer shows it."""

from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image, ImageOps

# A board's Pillow may be too old to turn a picture in place, or at all.
_TURN_OPTIONS = getattr(getattr(ImageOps, "exif_transpose", None), "__kwdefaults__", None) or {}


def as_shown(image: Image.Image) -> Any:
    """[height, width, 3]: upright, in 8-bit RGB, on white where it is transparent. `image` is turned in place."""
    # In place, the pixels are turned before the metadata is rewritten, which fails on many cameras' files.
    in_place: Any = {"in_place": True} if "in_place" in _TURN_OPTIONS else {}
    with suppress(Exception):
        image = ImageOps.exif_transpose(image, **in_place) or image
    return np.asarray(_to_rgb(image))


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        image = Image.fromarray(_to_8_bits(np.asarray(image)))
    has_alpha = image.mode.endswith(("A", "a")) or (image.palette is not None and image.palette.mode == "RGBA")
    if has_alpha or "transparency" in image.info:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_8_bits(grey: Any) -> Any:
    """16-bit values have a fixed range. Wider ones get the first usual range that holds them."""
    values = grey.astype(np.float32)
    values[~np.isfinite(values)] = 0
    usual = [65535] if grey.dtype.itemsize == 2 else [1, 255, 65535] if grey.dtype.kind == "f" else [255, 65535]
    highest = float(values.max())
    values *= 255 / next((white for white in usual if highest <= white), highest)
    return np.asarray(values.clip(0, 255, out=values).round(out=values), np.uint8)
