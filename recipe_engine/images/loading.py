"""Reading users' pictures, and turning them into a model's input."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from recipe_engine.errors import InputError
from recipe_engine.files import PathLike, unreadable
from recipe_engine.metadata import Feed

Picture = NDArray[np.uint8]  # height x width x RGB

MOST_PIXELS = 128_000_000
# Pillow knows more formats, but some are no pictures, and it reads EPS by running Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "JPEG2000", "AVIF")
_ADVICE = "give a JPEG, PNG, BMP, TIFF or WebP file"
_UPRIGHT = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def _suffixes() -> dict[str, str]:
    """Each suffix that this Pillow reads for us, with its format."""
    return {suffix: name for suffix, name in Image.registered_extensions().items() if name in _FORMATS}


def find_pictures(paths: PathLike | Iterable[PathLike] | None) -> list[Path]:
    """The given files, and the pictures directly inside the given folders."""
    if paths is None:
        return []
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        found += _pictures_in(path) if os.path.isdir(path) else [path]
    return found


def _pictures_in(folder: Path) -> list[Path]:
    try:
        # Hidden files include the `._photo.jpg` records that macOS leaves beside real pictures.
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise unreadable(folder, "folder", error) from None
    suffixes = _suffixes()
    pictures = [entry for entry in entries if entry.suffix.lower() in suffixes and os.path.isfile(entry)]
    if not pictures:
        inner = next(filter(os.path.isdir, entries), None)
        advice = f"folders inside it are not searched: name one, such as {inner}" if inner else _ADVICE
        raise InputError(f"there are no pictures in {folder}", help=advice)
    return pictures


def load_picture(path: PathLike) -> Picture:
    """The picture as a viewer shows it: upright, in 8-bit RGB, on white where it is transparent."""
    try:
        with open(path, "rb") as stream:
            return _decode(stream, path)
    except (OSError, ValueError) as error:
        raise unreadable(path, "picture", error) from None


def _decode(stream: BinaryIO, path: PathLike) -> Picture:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about damaged metadata, and sizes within our limit
            image = Image.open(stream, formats=[name for name in _FORMATS if name in _suffixes().values()])
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            return np.asarray(_to_rgb(_upright(image)))
    except (Image.DecompressionBombError, MemoryError):
        message = f"the picture {path} is too large: the limit is {MOST_PIXELS // 10**6} megapixels, memory allowing"
        raise InputError(message, help="scale it down") from None
    except UnidentifiedImageError:
        raise _not_a_picture(stream, path) from None
    except Exception as error:  # Pillow's decoders answer damage with many kinds of error
        raise InputError(f"the picture {path} is damaged or truncated ({error})", help="copy it again") from None


def _not_a_picture(stream: BinaryIO, path: PathLike) -> InputError:
    head = b"?"
    if stream.seekable():
        stream.seek(0)
        head = stream.read(32)
    if not head:
        return InputError(f"the picture {path} is empty", help="copy it again")
    if head.startswith(b"version https://git-lfs"):
        return InputError(f"{path} is a Git LFS pointer, not a picture", help="run `git lfs pull` in its repository")
    if head[4:8] == b"ftyp":
        return InputError(f"{path} is a HEIC picture or a video", help="save it, or frames of it, as JPEG")
    return InputError(f"cannot read the picture {path}: its format is unknown", help=_ADVICE)


def _upright(image: Image.Image) -> Image.Image:
    """Unlike ImageOps.exif_transpose, this rewrites no metadata, which fails on many cameras' files."""
    try:
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # viewers too show a picture whose metadata is damaged
        turn = None
    return image if turn is None else image.transpose(turn)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        image = Image.fromarray(_to_8_bits(np.asarray(image)))
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_8_bits(grey: NDArray[Any]) -> NDArray[np.uint8]:
    """16-bit values have a fixed range. Wider ones get the first usual range that holds them."""
    values = np.nan_to_num(grey.astype(np.float32), copy=False, posinf=0, neginf=0)
    usual = [65535] if grey.dtype.itemsize == 2 else [1, 255, 65535] if grey.dtype.kind == "f" else [255, 65535]
    highest = float(values.max())
    values *= 255 / next((white for white in usual if highest <= white), highest)
    return np.asarray(values.clip(0, 255, out=values).round(out=values), np.uint8)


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
