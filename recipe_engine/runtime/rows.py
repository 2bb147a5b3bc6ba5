"""The rows of a camera frame that an engine reads. The others need not be copied to the GPU."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from recipe_engine.metadata import Feed, ModelInfo
from recipe_engine.runtime.tensors import Array


class Rows(NamedTuple):
    """The same neighbours in every `period` rows. A period divides the frame's height."""

    start: int
    stop: int
    period: int

    @classmethod
    def covering(cls, is_read: Array) -> Rows | None:
        """The fewest that hold all the marked rows, or None if that takes every row."""
        height, choices = len(is_read), []
        for period in (each for each in range(1, height + 1) if height % each == 0):
            places = np.flatnonzero(is_read.reshape(-1, period).any(0)).tolist()
            choices.append(cls(places[0], places[-1] + 1, period))
        best = min(choices, key=lambda rows: (rows.stop - rows.start) / rows.period)
        return None if best.period == 1 else best

    @classmethod
    def recorded(cls, info: ModelInfo | None) -> Rows | None:
        """None unless they fit the input, which DeepStream's copy of a model lays out in another way."""
        match info and info.frame and info.frame.get("rows"), info and info.inputs:
            case [int(start), int(stop), int(period)], [Feed(layout="nhwc", shape=[_, height, _, _])]:
                return cls(start, stop, period) if 0 <= start < stop <= period and height % period == 0 else None
        return None

    def of(self, frames: Array) -> Array:
        """A view of contiguous frames [B, H, W, 3], with one line for each run of neighbouring rows."""
        length = frames[0, 0].size
        return frames.reshape(-1, self.period * length)[:, self.start * length : self.stop * length]
