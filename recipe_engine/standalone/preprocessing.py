"""From an image to a model's input, and from the input's coordinates back to the image's.

A `feed` has the attributes of `metadata.Feed`.
"""

import copy
import math
from typing import Any, NamedTuple

import numpy as np

from .nv12 import is_nv12, to_nv12

UNKNOWN_RANGE = "nothing says which range of pixels the model was trained on, and a wrong one gives wrong results"


class ImageTransform(NamedTuple):
    """Where an image lies in the input: input = image * scale + offset. Each pair is x, then y."""

    image_size: "tuple[int, int]"
    input_size: "tuple[int, int]"
    scale: "tuple[float, float]"
    offset: "tuple[float, float]"
    is_letterbox: bool = False

    @property
    def resized_size(self) -> "tuple[int, int]":
        """The whole image's width and height in the input's pixels, before it is padded or cropped."""
        return round(self.image_size[0] * self.scale[0]), round(self.image_size[1] * self.scale[1])

    @property
    def changes_nothing(self) -> bool:
        return self.image_size == self.resized_size == self.input_size

    def to_image(self, points: Any, normalized: bool = False) -> Any:
        """Points [..., 2] in the input's pixels, or in fractions of its size, as the image's pixels."""
        pixels = np.asarray(points, float) * (self.input_size if normalized else 1)
        return (pixels - self.offset) / self.scale

    def clip(self, points: Any) -> Any:
        """Points [..., 2] in the image's pixels, with those in a letterbox's padding moved to the image's edge."""
        return np.clip(points, 0, self.image_size) if self.is_letterbox else points


def then(outer: ImageTransform, inner: ImageTransform) -> ImageTransform:
    """An image is fitted to a frame, and that to the network's input."""
    scale, offset = np.multiply(outer.scale, inner.scale), np.multiply(outer.offset, inner.scale) + inner.offset
    return ImageTransform(outer.image_size, inner.input_size, tuple(scale), tuple(offset), True)


def image_size(feed: Any) -> "tuple[int, int]":
    """The height and width that the input takes."""
    rows = feed.shape[feed.layout.index("h")]
    return rows * 2 // 3 if is_nv12(feed) else rows, feed.shape[feed.layout.index("w")]


def size_range(feed: Any) -> "list[Any]":
    """The least and the most height and width that the input takes."""
    return feed.sizes or [image_size(feed)] * 2


def at_size(feed: Any, size: Any) -> Any:
    """A copy of the feed that takes only this height and width."""
    sized, sides = copy.copy(feed), {"h": size[0] * 3 // 2 if is_nv12(feed) else size[0], "w": size[1]}
    sized.shape, sized.sizes = [sides.get(axis, length) for axis, length in zip(feed.layout, feed.shape)], None
    return sized


def rounded_up(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple


def input_size_or_usual(feeds: Any) -> "tuple[int, int]":
    """The height and width of the image input, or a usual size for a model that has none."""
    return next((image_size(feed) for feed in feeds if feed.layout), (640, 640))


def transform_for(size: "tuple[int, int]", feed: Any) -> ImageTransform:
    """`size` is the image's width and height. Each fit rounds as the training code that made it common does."""
    (height, width), (own_width, own_height) = image_size(feed), size
    new_width, new_height, left, top = width, height, 0, 0
    (_, least_width), (most_height, most_width) = ends = size_range(feed)
    is_padded = feed.fit in ("letterbox", "line")
    if feed.fit == "tile":
        new_width, new_height = size
    elif feed.fit == "line":
        new_width = min(math.ceil(height * own_width / own_height), most_width)
        width = max(rounded_up(new_width, feed.multiple), least_width)
    elif feed.sizes and feed.fit in ("stretch", "letterbox"):  # at the image's own size, as far as the range allows
        ratio = max(1, ends[0][0] / own_height, least_width / own_width)
        ratio = min(ratio, most_height / own_height, most_width / own_width)
        new_width, new_height = (max(round(side * ratio), 1) for side in size)
        height, width = (
            max(rounded_up(side, feed.multiple), least) for side, least in zip((new_height, new_width), ends[0])
        )
        height, width, is_padded = min(height, most_height), min(width, most_width), True
    elif feed.fit == "letterbox":
        ratio = min(width / own_width, height / own_height)
        whole: Any = round if feed.align == "centre" else int
        new_width, new_height = max(whole(own_width * ratio), 1), max(whole(own_height * ratio), 1)
        if feed.align == "centre":
            left, top = (width - new_width) // 2, (height - new_height) // 2
    elif feed.fit in ("crop", "squash"):
        # The margin keeps a ratio such as 224 / 232 from losing a pixel to rounding.
        least_width, least_height = (int(side / feed.crop_ratio + 1e-3) for side in (width, height))
        new_width, new_height = least_width, least_height
        if feed.fit == "crop":
            new_width = max(least_width, least_height * own_width // own_height)
            new_height = max(least_height, least_width * own_height // own_width)
        whole = int if feed.align == "centre_floor" else round
        left, top = -whole((new_width - width) / 2), -whole((new_height - height) / 2)
    scale = new_width / own_width, new_height / own_height
    return ImageTransform((own_width, own_height), (width, height), scale, (left, top), is_padded)


def frame_mismatch(size: "tuple[int, int]", frame: Any) -> "str | None":
    """Why an image of this width and height cannot stand in for a frame: the graph would crop the host's crop again."""
    height, width = image_size(frame)
    if frame.fit != "crop" or abs(size[0] * height - size[1] * width) <= max(width, height):
        return None
    return f"it is {size[0]}x{size[1]}, and this model crops the centre of a {width}x{height} frame"


def fit_image(image: Any, feed: Any) -> Any:
    """The image, [height, width, RGB] in 8 bits, at the input's size and with its number of channels."""
    import cv2  # a board needs these only for images
    from PIL import Image

    transform = transform_for((image.shape[1], image.shape[0]), feed)
    offset, size = np.array(transform.offset, int), np.array(transform.input_size)
    # Only what lands in or near the input is resized, so that cropping a long strip needs little memory.
    low, high = np.maximum(offset, -size), np.minimum(offset + transform.resized_size, 2 * size)
    window = np.clip(transform.to_image([low, high]).round(6), 0, transform.image_size).ravel().tolist()
    pixels = resize(_packed(image), window, (high - low).tolist(), feed.interpolation)
    if feed.fit == "tile" or (transform.is_letterbox and feed.fit == "stretch"):
        pixels = pixels[: size[1], : size[0]]
        pixels = np.pad(pixels, [(0, size[1] - len(pixels)), (0, size[0] - pixels.shape[1]), (0, 0)], "symmetric")
    elif transform.is_letterbox:
        (left, top), (right, bottom) = low.tolist(), (size - high).tolist()
        pixels = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_CONSTANT, value=[feed.pad] * 3)
    else:
        pixels = pixels[-low[1] : size[1] - low[1], -low[0] : size[0] - low[0]]
    return np.asarray(Image.fromarray(pixels).convert("L"))[..., None] if feed.colours == "grey" else pixels


def resize(image: Any, window: "list[float]", size: "list[int]", interpolation: str) -> Any:
    """`window` is left, top, right and bottom in the image, and `size` the result's width and height."""
    import cv2
    from PIL import Image

    left, top, right, bottom = map(round, window)
    if [right - left, bottom - top] == size:
        return image[top:bottom, left:right]
    if interpolation.startswith("opencv_"):  # it reads the same few neighbours however far it shrinks; Pillow averages
        part = image[top : max(bottom, top + 1), left : max(right, left + 1)]
        flag = cv2.INTER_CUBIC if interpolation == "opencv_cubic" else cv2.INTER_LINEAR
        return cv2.resize(part, tuple(size), interpolation=flag)
    method = getattr(getattr(Image, "Resampling", Image), interpolation.upper())
    box: Any = tuple(window)
    return np.asarray(Image.fromarray(image).resize((size[0], size[1]), method, box))


def _packed(image: Any) -> Any:
    """NumPy is very slow to copy a view with reversed channels, such as `frame[..., ::-1]`."""
    if image.strides[2] >= 0:
        return image
    import cv2

    return cv2.cvtColor(image[..., ::-1], cv2.COLOR_BGR2RGB)


def takes_plain_pixels(feed: Any) -> bool:
    is_unscaled = feed.scale == 1 and not any(feed.mean) and all(each == 1 for each in feed.std)
    return is_unscaled and "hwc" in feed.layout and feed.colours != "grey"


def to_input(image: Any, feed: Any, out: Any = None) -> Any:
    """One image as the model takes it, without the batch axis. A frame that fits already is not copied.

    The result may be written into `out`, to save a copy.
    """
    if is_nv12(feed):
        planes = image if image.ndim == 2 else to_nv12(fit_image(image, feed), feed.colours)
        return planes.astype(feed.dtype, copy=False)
    if takes_plain_pixels(feed):
        fits = transform_for((image.shape[1], image.shape[0]), feed).changes_nothing
        pixels = image if fits else fit_image(image, feed)
        return _packed(pixels[..., :: -1 if feed.colours == "bgr" else 1]).astype(feed.dtype, copy=False)
    import cv2

    planes = cv2.split(fit_image(image, feed))[:: -1 if feed.colours == "bgr" else 1]
    levels = (np.arange(256)[:, None] * feed.scale - np.array(feed.mean)) / np.array(feed.std)
    tables = np.ascontiguousarray(np.broadcast_to(levels, (256, len(planes))).T, np.float32)
    is_direct = out is not None and "chw" in feed.layout and feed.dtype == "float32"
    values = out if is_direct else np.empty((len(planes), *planes[0].shape), np.float32)
    for plane, table, place in zip(planes, tables, values):
        cv2.LUT(plane, table, place)
    return np.ascontiguousarray(values if "chw" in feed.layout else values.transpose(1, 2, 0), feed.dtype)
