"""`keep_fp32`: a region that an FP16 engine leaves in FP32."""

from __future__ import annotations

from recipe_engine.graph.ir import Node, Tensor
from recipe_engine.graph.view import View
from recipe_engine.steps.state import Conversion


def keep_fp32(conversion: Conversion, after: list[Tensor], until: list[Tensor] | None = None) -> None:
    view = View(conversion.model)
    region = view.between(after, until)
    for vertex in region:
        if isinstance(vertex, Node):
            vertex.keeps_fp32 = True
