"""What people write by hand: OpenCV around raw engines, in one process and with pinned buffers."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from recipe_engine.images.loading import RgbImage
from recipe_engine.metadata import Feed
from recipe_engine.runtime.device import borrowed_context, primary_context
from recipe_engine.runtime.worker import Worker

SCORE, IOU, MOST = 0.25, 0.7, 300  # Ultralytics' defaults, and so the recipe's
_THREADS = 3  # one each can be preprocessing, waiting for the GPU and in NMS
_PINNED: list[np.ndarray] = []  # never freed, since CUDA refuses a copy from a new array that overlaps a pinned one


class RawEngine:
    """One input and one output, both FP32."""

    def __init__(self, path: Path) -> None:
        worker = Worker(print)
        loaded = worker.load("tensorrt", str(path), [], None, False, False)
        self.worker, self.device, self.session = worker, worker._gpu(), worker._new_session()
        self.input, self.output = (np.empty(loaded[kind][0].shape, np.float32) for kind in ("inputs", "outputs"))
        self.output_name, self.context = loaded["outputs"][0].name, primary_context()
        (self.address,) = self.session.bind({loaded["inputs"][0].name: self.input}).values()
        for array in (self.input, self.output):
            self.device.pin(array)
            _PINNED.append(array)

    def infer(self) -> np.ndarray:
        with borrowed_context(self.context):
            self.device.copy_in(self.address, self.input)
            self.session.launch()
            self.session.copy_out({self.output_name: self.output})
            self.device.wait()
        return self.output


class Detector(RawEngine):
    def __call__(self, frame: RgbImage) -> np.ndarray:
        height, width = self.input.shape[2:]
        ratio = min(width / frame.shape[1], height / frame.shape[0])
        small = cv2.resize(frame, (round(frame.shape[1] * ratio), round(frame.shape[0] * ratio)))
        spare_x, spare_y = width - small.shape[1], height - small.shape[0]
        left, top = spare_x // 2, spare_y // 2
        boxed = cv2.copyMakeBorder(
            small, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT, value=[114] * 3
        )
        np.multiply(boxed.transpose(2, 0, 1), np.float32(1 / 255), out=self.input[0])

        (output,) = self.infer()
        scores = output[4:].max(0)
        rows = output[:, scores > SCORE].T
        boxes = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]])
        classes = rows[:, 4:].argmax(1).astype(np.int32)
        kept = boxes[list(cv2.dnn.NMSBoxesBatched(boxes, scores[scores > SCORE], classes, SCORE, IOU))[:MOST]]
        return (np.hstack([kept[:, :2], kept[:, :2] + kept[:, 2:]]) - [left, top] * 2) / ratio


class Embedder(RawEngine):
    def __call__(self, frame: RgbImage, boxes: np.ndarray, feed: Feed) -> np.ndarray:
        gain, offset = np.float32(np.divide(feed.scale, feed.std)), np.float32(np.divide(feed.mean, feed.std))
        for place, (left, top, right, bottom) in zip(
            self.input, boxes.round().astype(int).clip(0).tolist(), strict=False
        ):
            crop = cv2.resize(frame[top : max(bottom, top + 1), left : max(right, left + 1)], place.shape[:0:-1])
            np.multiply(crop.transpose(2, 0, 1), gain.reshape(-1, 1, 1), out=place)
            place -= offset.reshape(-1, 1, 1)
        return self.infer()[: len(boxes)]


def in_threads(path: Path) -> Callable[[Iterable[RgbImage]], Iterator[Any]]:
    """Each thread has an execution context and a stream of its own, so all three stages overlap."""
    detectors, threads = [Detector(path) for _ in range(_THREADS)], ThreadPoolExecutor(_THREADS)

    def results(frames: Iterable[RgbImage]) -> Iterator[Any]:
        waiting: deque[Any] = deque()
        for number, frame in enumerate(frames):
            if len(waiting) == _THREADS:
                yield waiting.popleft().result()
            waiting.append(threads.submit(detectors[number % _THREADS], frame))
        yield from (each.result() for each in waiting)

    return results
