"""RoiAlign over a feature pyramid, as weighted Gathers from one table that holds the pixels of all levels.

Each region reads only its own level, so the cost does not grow with the levels.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from recipe_engine.errors import ConversionError
from recipe_engine.graph.builder import Builder
from recipe_engine.graph.ir import Tensor
from recipe_engine.tasks.detection.nms.masks import Masks
from recipe_engine.tasks.detection.regions.stages import require_floats

_LEVEL_EPSILON = 1e-6  # keeps a region of exactly the canonical size on the canonical level
_LEAST_AREA = 1e-12
_EXACT_IN_FLOATS = 2**24


@dataclass(frozen=True)
class Pyramid:
    """The arguments that the pooling verbs share. language/signatures/ describes them."""

    features: list[Tensor]
    scales: list[float]
    size: list[float]
    samples: int
    aligned: bool
    canonical_size: float
    canonical_level: int

    @property
    def bins(self) -> tuple[int, int]:
        return int(self.size[0]), int(self.size[1])

    @property
    def pooled_shape(self) -> tuple[int, ...]:
        return self.features[0].dims[1], *self.bins

    def validate(self) -> None:
        if not self.features or len(self.scales) != len(self.features) or len(self.size) != 2 or min(self.size) < 1:
            message = "pooling needs a scale for each feature map, and a height and a width"
            raise ConversionError(message, help="check `features`, `scales` and `size`")
        for level in self.features:
            require_floats("features", level, "[B, C, H, W]")
        if len({level.dims[:2] for level in self.features}) > 1:
            raise ConversionError("the feature maps differ in their batch or channels", help="check `features`")
        if sum(level.size // level.dims[1] for level in self.features) > _EXACT_IN_FLOATS:
            raise ConversionError("the feature maps have over 2^24 pixels", help="give a smaller --input-shape")

    def pool(self, masks: Masks, regions: Tensor) -> Tensor:
        """[B * R, C, h, w], from regions [B, R, 4]. Their places are worked out in FP32 in any precision."""
        ops, (batch, each, _), (channels, height, width) = masks.ops, regions.dims, self.pooled_shape
        count, taps = batch * each, 2 * self.samples
        left, upper, right, lower = _columns(ops, ops.reshape(regions, count, 4))
        area = ops.Mul(ops.Sub(right, left), ops.Sub(lower, upper))
        scale, rows, columns, first = _columns(ops, self._levels(masks, area))
        ys, y_weights = self._taps(masks, ops.Mul(upper, scale), ops.Mul(lower, scale), rows, height)
        xs, x_weights = self._taps(masks, ops.Mul(left, scale), ops.Mul(right, scale), columns, width)

        pixels = sum(math.prod(level.dims[2:]) for level in self.features)
        first = ops.Add(first, np.repeat(np.arange(batch) * pixels, each)[:, None, None]) if batch > 1 else first
        down, across = (count, taps, 1, height, 1), (count, 1, taps, 1, width)
        places = ops.Add(ops.reshape(ops.Add(ops.Mul(ys, columns), first), *down), ops.reshape(xs, *across))
        places = ops.Cast(ops.reshape(places, count, taps**2, height * width), to=np.int32)
        weights = ops.Mul(ops.reshape(y_weights, *down), ops.reshape(x_weights, *across))
        weights = ops.reshape(weights, count, taps**2, height * width, 1)

        # One Gather for each pair of taps keeps every tensor as small as the result.
        values = Builder(ops.model, ops.scope)
        table = self._table(values)
        parts = (
            values.Mul(
                values.Gather(table, ops.part(places, 1, tap, tap + 1), axis=0), ops.part(weights, 1, tap, tap + 1)
            )
            for tap in range(taps**2)
        )
        pooled = values.reshape(reduce(values.Add, parts), count, height, width, channels)
        return values.Transpose(pooled, perm=[0, 3, 1, 2])

    def _table(self, ops: Builder) -> Tensor:
        batch, channels = self.features[0].dims[:2]
        levels = [ops.reshape(level, batch, channels, math.prod(level.dims[2:])) for level in self.features]
        joined = ops.Concat(*levels, axis=2) if len(levels) > 1 else levels[0]
        return ops.reshape(ops.Transpose(joined, perm=[0, 2, 1]), batch * joined.dims[2], channels)

    def _levels(self, masks: Masks, area: Tensor) -> Tensor:
        """[R, 4]: of each region's level its scale, its rows and columns, and its first pixel in the table."""
        ops, shapes = masks.ops, np.array([level.dims[2:] for level in self.features])
        facts = np.column_stack([self.scales, shapes, np.cumsum(shapes.prod(1)) - shapes.prod(1)])
        table = ops.model.constant(facts, np.float32)
        if len(facts) == 1:
            return table
        ratio = ops.Div(ops.Sqrt(masks.at_least(area, _LEAST_AREA)), self.canonical_size)
        level = ops.Add(ops.Add(ops.Div(ops.Log(ratio), math.log(2)), float(self.canonical_level)), _LEVEL_EPSILON)
        finest, coarsest = (round(-math.log2(self.scales[end])) for end in (0, -1))
        last = min(coarsest - finest, len(facts) - 1)  # two feature maps may have one scale
        place = masks.clip(ops.Sub(ops.Floor(level), float(finest)), 0.0, float(last))
        return ops.Gather(table, ops.Cast(ops.reshape(place, area.dims[0]), to=np.int32), axis=0)

    def _taps(self, masks: Masks, start: Tensor, end: Tensor, length: Tensor, bins: int) -> tuple[Tensor, Tensor]:
        """[R, 2 * samples, bins]: along one axis, the two pixels beside each sample, and their weights."""
        ops, extent = masks.ops, masks.ops.Sub(end, start)
        start, extent = (ops.Sub(start, 0.5), extent) if self.aligned else (start, masks.at_least(extent, 1.0))
        steps = np.arange(bins) + (np.arange(self.samples)[:, None] + 0.5) / self.samples
        places = ops.Add(start, ops.Mul(ops.Div(extent, float(bins)), steps[None]))
        is_outside = ops.Add(masks.above(-1.0, places), masks.above(places, length))
        share, last = ops.Div(ops.Sub(1.0, is_outside), float(self.samples)), ops.Sub(length, 1.0)
        places = ops.Min(masks.at_least(places, 0.0), last)
        before = ops.Floor(places)
        beyond = ops.Mul(ops.Sub(places, before), share)
        pixels = ops.Concat(before, ops.Min(ops.Add(before, 1.0), last), axis=1)
        return pixels, ops.Concat(ops.Sub(share, beyond), beyond, axis=1)


def _columns(ops: Builder, table: Tensor) -> list[Tensor]:
    return [ops.reshape(ops.part(table, 1, index, index + 1), table.dims[0], 1, 1) for index in range(table.dims[1])]
