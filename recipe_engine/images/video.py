"""Reading and writing video files, through PyAV."""

from __future__ import annotations

import functools
import itertools
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import Image

from recipe_engine.errors import InputError
from recipe_engine.files import staged, unreadable
from recipe_engine.images.loading import MOST_PIXELS, RgbImage
from recipe_engine.images.streams import is_live
from recipe_engine.metadata import Feed
from recipe_engine.standalone.preprocessing import image_size

_USUAL_RATE = Fraction(25)
_BT709_MATRIX = 1  # FFmpeg's AVCOL_SPC_BT709
_NV12_BY_MATRIX = {_BT709_MATRIX: "nv12_709", 2: "nv12_601", 5: "nv12_601", 6: "nv12_601"}  # 2 is an untagged video
_AVI_UNKNOWN_LENGTH = 1 << 30  # what FFmpeg states when it writes to a pipe
# FFmpeg gets only the bytes, so that neither the name nor a playlist makes it open anything else.
_NO_PROTOCOL = {"protocol_whitelist": "none"}
_COPY_AGAIN = "copy it again; to keep only the part that is there, run `ffmpeg -i VIDEO -c copy part.mkv`"


class _Converters(threading.local):
    """Each frame would else set up a converter of its own, which takes as long as the conversion."""

    def __init__(self) -> None:
        self.reformatter = VideoReformatter()


_converters = _Converters()


@contextmanager
def _video_stream(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    try:
        with open(path, "rb") as file, av.open(file, "r", container_options=_NO_PROTOCOL) as container:
            yield container, video_in(container, path)
    except av.FFmpegError as error:
        message = f"the video {path} is cut short or damaged, or FFmpeg does not know its format ({error.strerror})"
        raise InputError(message, help="copy it again, or save it as MP4") from None
    except (OSError, ValueError) as error:
        raise unreadable(path, "video", error) from None


def video_in(container: av.container.InputContainer, name: Path | str) -> av.VideoStream:
    if not container.streams.video:
        container.close()
        raise InputError(f"{name} holds no video", help="give a file or an address with a video stream")
    return container.streams.video[0]


def decoded_frames(path: Path) -> Iterator[tuple[av.VideoFrame, Fraction]]:
    """Each with the aspect ratio of its pixels. A video that is cut short gives its frames, and then an error."""
    is_empty = True
    with _video_stream(path) as (container, stream):
        for frame in _decoded(container, stream, path, os.path.getsize(path)):
            is_empty = False
            yield frame, stream.sample_aspect_ratio or Fraction(1)
    if is_empty:
        raise InputError(f"the video {path} has no frames", help="copy it again")


def stream_frames(container: av.container.InputContainer, name: str) -> Iterator[tuple[av.VideoFrame, Fraction]]:
    """The same for an open stream. A live one may lose packets, and is decoded without the delay of threads."""
    with container:
        stream = video_in(container, name)
        try:
            frames = (
                _surviving(container, stream)
                if is_live(container)
                else _decoded(container, stream, name, container.size or 0)
            )
            for frame in frames:
                yield frame, stream.sample_aspect_ratio or Fraction(1)
        except av.FFmpegError as error:
            raise InputError(f"the stream {name} broke off: {error.strerror}", help="check the connection") from None


def _surviving(container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):
            yield from stream.decode(packet)


def pixels_of(frame: av.VideoFrame, aspect: Fraction, name: Path | str, feed: Feed | None = None) -> RgbImage:
    """As a player shows it: upright, with square pixels, in 8-bit RGB. Or as NV12, where that is what `feed` takes."""
    width, turns = max(round(frame.width * aspect), 1), round(frame.rotation / 90)
    if width * frame.height > MOST_PIXELS:
        message = f"the frames of {name} are larger than the limit of {MOST_PIXELS // 10**6} megapixels"
        raise InputError(message, help="scale the video down")
    # A converter with threads of its own would hang any process that is forked while it exists.
    convert = functools.partial(_converters.reformatter.reformat, threads=1)
    is_plain = frame.format.name in ("yuv420p", "nv12") and frame.color_range != ColorRange.JPEG and aspect == 1
    fits = feed and _NV12_BY_MATRIX.get(frame.colorspace) == feed.colours and image_size(feed) == (frame.height, width)
    if is_plain and fits and not turns:
        return convert(frame, format="nv12").to_ndarray().astype(np.uint8, copy=False)
    return np.rot90(convert(frame, width=width, format="rgb24").to_ndarray().astype(np.uint8, copy=False), turns)


def _decoded(
    container: av.container.InputContainer, stream: av.VideoStream, path: Path | str, size: int
) -> Iterator[av.VideoFrame]:
    """FFmpeg takes the end of a cut file for the end of the video, so its packets are compared with its header."""
    stream.thread_type = "AUTO"
    # An index, such as MP4's, shows the loss of even one frame.
    is_cut = size > 0 and any(entry.pos + entry.size > size for entry in stream.index_entries)
    # Writers differ on whether a duration includes the last frame, and the audio encoder's delay.
    promised, slack = _stated_duration(container, stream), Fraction(3, 2) / rate_of(stream)
    end, frame = Fraction(0), None
    # The sound counts too, since it may outlast the frames.
    packets = (packet for packet in container.demux() if packet.size)
    for packet, following in itertools.pairwise(itertools.chain(packets, [None])):
        assert packet is not None
        if packet.is_corrupt and following is None:
            is_cut = True
            break
        length = (packet.duration or 0) * packet.time_base
        end = max(end, (packet.pts or packet.dts or 0) * packet.time_base + length)
        if packet.stream.type == "audio":
            slack = max(slack, 3 * length)
        if packet.stream is stream:
            for frame in stream.decode(packet):
                yield frame
    for frame in stream.decode(None):
        yield frame
    if end + slack < promised:
        message = f"the video {path} is cut short: it ends after {float(end):.2f} of its {float(promised):.2f} seconds"
        raise InputError(message, help=_COPY_AGAIN)
    if is_cut or (frame and frame.is_corrupt):
        raise InputError(f"the video {path} is cut short: it ends before its last frame is complete", help=_COPY_AGAIN)


def _stated_duration(container: av.container.InputContainer, stream: av.VideoStream) -> Fraction:
    """In seconds. It is 0 for the formats whose duration FFmpeg only estimates."""
    if container.format.name == "avi" and stream.frames < _AVI_UNKNOWN_LENGTH:
        return stream.frames * (stream.time_base or Fraction(0))  # FFmpeg shortens `duration` to fit the file
    return Fraction(container.duration or 0 if container.format.name in ("matroska,webm", "flv") else 0, av.time_base)


def rate_of(stream: av.VideoStream) -> Fraction:
    return Fraction(stream.average_rate or stream.guessed_rate or _USUAL_RATE).limit_denominator(1001)


def frame_rate(path: Path) -> Fraction:
    with _video_stream(path) as (_, stream):
        return rate_of(stream)


def write_video(path: Path, frames: Iterable[tuple[int, Image.Image]], rate: Fraction) -> None:
    """Each frame is shown from the time of its number, so that dropped ones do not speed the video up.

    It is H.264 in MP4, which needs sides of even length. Untagged, its colours would depend on the player's guess.
    """
    waiting = iter(frames)
    if not (first := next(waiting, None)):
        return
    with staged(path) as scratch, open(scratch, "wb") as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("h264", rate, {"preset": "veryfast"})
        stream.width, stream.height = (side + side % 2 for side in first[1].size)
        codec = stream.codec_context
        codec.colorspace, codec.color_range = _BT709_MATRIX, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.sample_aspect_ratio = Fraction(1)
        for number, image in itertools.chain([first], waiting):
            frame = av.VideoFrame.from_ndarray(np.asarray(image), "rgb24").reformat(
                stream.width,
                stream.height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts = number - first[0]
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
