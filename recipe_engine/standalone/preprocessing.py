"""From a picture to a model's input, and from the input's coordinates back to the picture's.

A `feed` has the attributes of `metadata.Feed`.
"""

from typing import Any, NamedTuple

import numpy as np


class ImageTransform(NamedTuple):
    """Where a picture lies in the input: input = picture * scale + offset. Each pair is x, then y."""

    picture_size: "tuple[int, int]"
    input_size: "tuple[int, int]"
    scale: "tuple[float, float]"
    offset: "tuple[float, float]"

    def to_picture(self, points: Any, normalized: bool = False) -> Any:
        """Points [..., 2] in the input's pixels, or in fractions of its size, as the picture's pixels."""
        pixels = np.asarray(points, float) * (self.input_size if normalized else 1)
        return (pixels - self.offset) / self.scale


def picture_size(feed: Any) -> "tuple[int, int]":
    """The height and width that the input takes."""
    return feed.shape[feed.layout.index("h")], feed.shape[feed.layout.index("w")]


def transform_for(size: "tuple[int, int]", feed: Any) -> ImageTransform:
    """`size` is the picture's width and height."""
    (height, width), (own_width, own_height) = picture_size(feed), size
    return ImageTransform((own_width, own_height), (width, height), (width / own_width, height / own_height), (0, 0))


def fit_picture(picture: Any, feed: Any) -> Any:
    """The picture, [height, width, RGB] in 8 bits, at the input's size and with its number of channels."""
    from PIL import Image  # a board needs it only to read pictures

    image = Image.fromarray(picture)
    image = image.resize(transform_for(image.size, feed).input_size, getattr(Image, "Resampling", Image).BILINEAR)
    return np.asarray(image.convert("L"))[..., None] if feed.colours == "grey" else np.asarray(image)


def to_input(picture: Any, feed: Any) -> Any:
    """One picture as the model takes it, without the batch axis."""
    pixels = fit_picture(picture, feed)
    if feed.colours == "bgr":
        pixels = pixels[..., ::-1]
    values = (pixels * feed.scale - np.array(feed.mean)) / np.array(feed.std)
    return np.ascontiguousarray(values.transpose(2, 0, 1) if feed.layout.endswith("chw") else values, feed.dtype)
