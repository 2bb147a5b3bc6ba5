"""Reading users' pictures, and turning them into a model's input."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike
from recipe_engine.metadata import Feed

Picture = NDArray[np.uint8]  # height x width x RGB


def find_pictures(paths: Iterable[PathLike]) -> list[Path]:
    """The given files, and the pictures in the given folders."""
    found: list[Path] = []
    for path in map(Path, paths):
        inside = (
            sorted(p for p in path.iterdir() if p.suffix.lower() in Image.registered_extensions())
            if path.is_dir()
            else [path]
        )
        if not inside:
            raise InputError(f"there are no pictures in {path}", help="give JPEG or PNG files, or a folder of them")
        found += inside
    return found


def load_picture(path: PathLike) -> Picture:
    try:
        with Image.open(path) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except OSError as error:
        raise InputError(f"cannot read the picture {path}: {error}", help="give a JPEG or PNG file") from None


def picture_size(feed: Feed) -> tuple[int, int]:
    """The height and width that the input takes."""
    assert feed.layout
    return feed.shape[feed.layout.index("h")], feed.shape[feed.layout.index("w")]


def fit_picture(picture: Picture, feed: Feed) -> Picture:
    """The picture stretched to the input's size."""
    height, width = picture_size(feed)
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR))


def to_input(picture: Picture, feed: Feed) -> NDArray[Any]:
    """One picture as the model takes it, without the batch axis."""
    assert feed.layout
    pixels = fit_picture(picture, feed)
    if feed.colours == "grey":
        pixels = np.asarray(Image.fromarray(pixels).convert("L"))[..., None]
    elif feed.colours == "bgr":
        pixels = pixels[..., ::-1]
    values = (pixels * feed.scale - np.array(feed.mean)) / np.array(feed.std)
    return np.ascontiguousarray(values.transpose(2, 0, 1) if feed.layout.endswith("chw") else values, feed.dtype)
