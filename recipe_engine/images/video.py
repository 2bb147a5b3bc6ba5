"""Reading and writing video files, through PyAV."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from recipe_engine.errors import InputError
from recipe_engine.files import staged, unreadable
from recipe_engine.images.loading import Picture

_USUAL_RATE = Fraction(25)


@contextmanager
def _video_stream(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    try:
        # FFmpeg gets the bytes and no protocol, so that neither the name nor a playlist makes it open anything else.
        with open(path, "rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video", help="give a file with a video stream")
            container.streams.video[0].thread_type = "AUTO"
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        message = f"the video {path} is damaged, or in a format that FFmpeg does not know ({error.strerror})"
        raise InputError(message, help="copy it again, or save it as MP4") from None
    except (OSError, ValueError) as error:
        raise unreadable(path, "video", error) from None


def read_frames(path: Path) -> Iterator[Picture]:
    """The frames as a player shows them: upright, and in 8-bit RGB."""
    with _video_stream(path) as (container, stream):
        frame = None
        for frame in container.decode(stream):
            yield np.rot90(frame.to_ndarray(format="rgb24").astype(np.uint8, copy=False), round(frame.rotation / 90))
        if frame is None:
            raise InputError(f"the video {path} has no frames", help="copy it again")


def frame_rate(path: Path) -> Fraction:
    with _video_stream(path) as (_, stream):
        return Fraction(stream.average_rate or stream.guessed_rate or _USUAL_RATE).limit_denominator(1001)


def write_video(path: Path, frames: Iterable[Image.Image], rate: Fraction) -> None:
    """H.264 in MP4, which needs sides of even length."""
    waiting = iter(frames)
    first = next(waiting)
    with staged(path) as scratch, open(scratch, "wb") as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("h264", rate, {"preset": "veryfast"})
        stream.width, stream.height = (side + side % 2 for side in first.size)
        for image in itertools.chain([first], waiting):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image), "rgb24")))
        container.mux(stream.encode(None))
