"""Detections drawn on their picture."""

from __future__ import annotations

import colorsys
import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from recipe_engine.images.loading import Picture
from recipe_engine.tasks.prediction import DetectedObject

_GOLDEN_TURN = 0.618034  # steps of this round the colour wheel keep neighbouring classes apart


def draw_detections(picture: Picture, detections: Sequence[DetectedObject]) -> bytes:
    """A PNG. The best detections are drawn last, so that they lie on top."""
    image = Image.fromarray(picture)
    pen = ImageDraw.Draw(image)
    thickness = max(2, max(image.size) // 400)
    font = ImageFont.load_default(max(11, max(image.size) // 50))
    for item in reversed(detections):
        left, right = sorted(min(max(x, 0), image.width - 1) for x in item.box[0::2])
        top, bottom = sorted(min(max(y, 0), image.height - 1) for y in item.box[1::2])
        colour = tuple(int(255 * part) for part in colorsys.hsv_to_rgb(item.class_id * _GOLDEN_TURN % 1, 0.65, 1))
        pen.rectangle((left, top, right, bottom), outline=colour, width=thickness)
        caption = f"{(item.label or str(item.class_id))[:60]} {item.score:.2f}"
        _, _, width, height = pen.textbbox((2, 2), caption, font)
        x, y = max(min(left, image.width - width - 2), 0), max(top - height - 2, 0)
        pen.rectangle((x, y, x + width + 2, y + height + 2), fill=colour)
        pen.text((x + 2, y + 1), caption, "black", font)
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=3)
    return png.getvalue()
