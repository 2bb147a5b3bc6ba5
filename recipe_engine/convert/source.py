"""A source model, imported once for picking its recipe and for converting it."""

from __future__ import annotations

import onnx

from recipe_engine.graph.ir import Model
from recipe_engine.precision.fp16_sources import Imported, import_as_fp32


class Source:
    def __init__(self, proto: onnx.ModelProto) -> None:
        self.proto = proto
        self._seen: Imported | None = None

    def peek(self) -> Model:
        """For searches, which change nothing."""
        self._seen = self._seen or import_as_fp32(self.proto)
        return self._seen.model

    def take(self) -> Imported:
        """A graph to edit."""
        imported, self._seen = self._seen or import_as_fp32(self.proto), None
        return imported
