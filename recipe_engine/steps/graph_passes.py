"""`fold_constants`, `inline_control_flow`, `simplify` and `convert_opset`: the graph room's passes as verbs."""

from __future__ import annotations

from recipe_engine.errors import ConversionError
from recipe_engine.graph import opset as opsets
from recipe_engine.graph.duplicates import merge_duplicates
from recipe_engine.graph.folding import fold
from recipe_engine.graph.operands import NEWEST_OPSET
from recipe_engine.graph.reshapes import merge_reshapes
from recipe_engine.steps.state import Conversion


def fold_constants(conversion: Conversion) -> None:
    fold(conversion.model)
    conversion.is_folded = True


def inline_control_flow(conversion: Conversion) -> None:
    fold(conversion.model, control_flow=True)
    conversion.is_folded = True


def simplify(conversion: Conversion) -> None:
    merge_reshapes(conversion.model)
    merge_duplicates(conversion.model)


def convert_opset(conversion: Conversion, opset: int | None = None) -> None:
    model, target = conversion.model, conversion.target
    if opset is not None and opset > NEWEST_OPSET:
        raise ConversionError(f"there is no opset {opset}", help=f"the newest known is {NEWEST_OPSET}")
    opsets.convert_opset(model, opset or min(max(model.opset, target.min_opset), target.max_opset))
