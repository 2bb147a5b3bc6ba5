"""Where the windows of a pool or a convolution lie, as onnxruntime places them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class WindowAxis:
    """One spatial axis of the node, as its attributes describe it."""

    length: int
    kernel: int
    stride: int
    dilation: int
    pad_before: int
    pad_after: int
    output_padding: int
    output_length: int | None
    auto_pad: str
    ceil_mode: bool

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def pads_to_same(self) -> bool:
        return self.auto_pad.startswith("SAME")

    @property
    def whole_transposed_length(self) -> int:
        """Of a ConvTranspose, before any padding is cut off."""
        return (self.length - 1) * self.stride + self.span

    def sliding(self) -> tuple[int, int]:
        """For a pool or a Conv: the padding before the first window, and the number of windows."""
        if self.pads_to_same:
            count = -(-self.length // self.stride)
            total = (count - 1) * self.stride + self.span - self.length
            return int((total + (self.auto_pad == "SAME_LOWER")) / 2), count
        before, after = self._explicit_pads()
        room = self.length + before + after - self.span
        if not self.ceil_mode:
            return before, int(room / self.stride) + 1
        count = -(-room // self.stride) + 1
        starts_in_padding = (count - 1) * self.stride >= self.length + before
        return before, count - starts_in_padding

    def transposed(self) -> tuple[int, int]:
        """For a ConvTranspose: how much is cut from the start of the whole result, and the length that is kept."""
        whole = self.whole_transposed_length + self.output_padding
        if self.output_length is not None:
            kept = self.output_length
        elif self.pads_to_same:
            kept = min(whole, self.length * self.stride)
        else:
            before, after = self._explicit_pads()
            return before, whole - before - after
        cut = max(whole - kept, 0)
        return cut // 2 if self.auto_pad == "SAME_UPPER" else cut - cut // 2, kept

    def _explicit_pads(self) -> tuple[int, int]:
        return (0, 0) if self.auto_pad == "VALID" else (self.pad_before, self.pad_after)


def window_axes(attributes: Mapping[str, Any], lengths: Sequence[Any], kernel: Sequence[Any]) -> list[WindowAxis]:
    """The axes whose length is known. There are none if the attributes are malformed."""
    count = len(lengths)

    def listed(name: str, default: int | None, size: int = count) -> list[Any]:
        given = attributes.get(name)
        return given if isinstance(given, list) and given else [default] * size

    strides, dilations, pads = listed("strides", 1), listed("dilations", 1), listed("pads", 0, 2 * count)
    columns = [kernel, strides, dilations, pads[:count], pads[count:], listed("output_padding", 0)]
    wanted = listed("output_shape", None)[-count:]
    if any(len(column) != count for column in [*columns, wanted]):
        return []
    if not all(isinstance(number, int) for column in columns for number in column):
        return []
    if not all(isinstance(number, int | None) for number in wanted) or min([*strides, *dilations], default=0) < 1:
        return []
    auto_pad, ceil_mode = str(attributes.get("auto_pad") or "NOTSET"), attributes.get("ceil_mode") == 1
    rows: Iterable[Sequence[Any]] = zip(lengths, *columns, wanted, [auto_pad] * count, [ceil_mode] * count, strict=True)
    return [WindowAxis(*row) for row in rows if isinstance(row[0], int)]
