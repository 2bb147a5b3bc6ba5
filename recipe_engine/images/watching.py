"""The frames of a video or a camera, decoded and converted in other threads while the engine works."""

from __future__ import annotations

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from recipe_engine.errors import InputError
from recipe_engine.images.loading import RgbImage
from recipe_engine.images.streams import is_live, is_stream, open_stream, stream_name
from recipe_engine.images.video import decoded_frames, frame_rate, pixels_of, rate_of, stream_frames, video_in
from recipe_engine.metadata import Feed

_AHEAD = 4  # frames of a recording that wait for the engine
_CONVERTERS = 3  # threads, so that the decoder does not wait for the conversion of colours
_LARGE_BLOCK = 31 << 20  # bytes; glibc takes no notice of one over 32 MiB
_POLL, _RETRY = 0.1, 0.5  # seconds


class Watcher:
    """A live stream keeps only its newest frame, and is opened again for `reconnect` seconds after it is lost."""

    def __init__(
        self, source: str, feed: Feed, reconnect: float, stop: threading.Event, progress: Callable[[str], None]
    ) -> None:
        self._source, self._feed, self._reconnect, self._stop, self._progress = source, feed, reconnect, stop, progress
        self.name: Path | str = stream_name(source) if is_stream(source) else Path(source)
        self._first = open_stream(source) if is_stream(source) else None
        self.is_live = bool(self._first and is_live(self._first))
        self.rate = rate_of(video_in(self._first, self.name)) if self._first else frame_rate(Path(source))
        self._waiting: deque[tuple[int, Future[RgbImage]]] = deque()
        self._converters = ThreadPoolExecutor(_CONVERTERS)
        self._changed, self._is_over = threading.Condition(), False
        self._error: Exception | None = None

    def __iter__(self) -> Iterator[tuple[int, RgbImage]]:
        """Each frame with its number, which counts the dropped ones too."""
        # Once glibc has freed a block this large, it reuses smaller ones. Else each frame faults in new pages.
        np.empty(_LARGE_BLOCK, np.uint8)
        thread = threading.Thread(target=self._decode, daemon=True)
        thread.start()
        try:
            while not self._stop.is_set():
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._is_over, _POLL)
                    item, is_over = self._waiting.popleft() if self._waiting else None, self._is_over
                    self._changed.notify()
                if item:
                    yield item[0], item[1].result()
                elif is_over and self._error:
                    raise self._error
                elif is_over:
                    return
        finally:
            self._end()
            thread.join(1)  # one that waits on the network ends by itself
            self._converters.shutdown(cancel_futures=True)

    def _end(self) -> None:
        with self._changed:
            self._is_over = True
            self._changed.notify()

    def _decode(self) -> None:
        try:
            frames = self._stream_frames(self._first) if self._first else decoded_frames(Path(self._source))
            for number, (frame, aspect) in enumerate(frames):
                with self._changed:
                    self._changed.wait_for(lambda: len(self._waiting) < _AHEAD or self._is_over)
                    if self._is_over:
                        return
                    if self.is_live and self._waiting:
                        self._waiting.pop()[1].cancel()
                    pixels = self._converters.submit(pixels_of, frame, aspect, self.name, self._feed)
                    self._waiting.append((number, pixels))
                    self._changed.notify()
        except Exception as error:  # it is raised in the reader's thread
            self._error = error
        finally:
            self._end()

    def _stream_frames(self, first: av.container.InputContainer) -> Iterator[tuple[av.VideoFrame, Fraction]]:
        if not self.is_live:
            yield from stream_frames(first, str(self.name))
            return
        lost_at = None
        for attempt in itertools.count():
            try:
                for frame in stream_frames(open_stream(self._source) if attempt else first, str(self.name)):
                    lost_at = None
                    yield frame
            except InputError as error:
                reason = error.message
            else:
                reason = "the server ended it"
            if lost_at is None:
                lost_at = time.monotonic()
                self._progress(f"warning: lost the stream {self.name}; trying again for {self._reconnect:g} s")
            if time.monotonic() - lost_at >= self._reconnect:
                advice = "check the camera; `--reconnect inf` never stops trying"
                raise InputError(f"the stream {self.name} did not come back", details=[reason], help=advice)
            if self._stop.wait(_RETRY) or self._is_over:
                return
