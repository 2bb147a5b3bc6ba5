"""`fix_input`: an input that is the same for every picture becomes a constant."""

from __future__ import annotations

import numpy as np

from recipe_engine.errors import ConversionError
from recipe_engine.graph.ir import Tensor
from recipe_engine.steps.pin_input import pin_input
from recipe_engine.steps.state import Conversion


def fix_input(conversion: Conversion, input: Tensor, value: list[float]) -> None:
    pin_input(conversion)
    model = conversion.model
    if input not in model.graph.inputs or len(model.graph.inputs) == 1:
        raise ConversionError(f"{input} is no input, or the only one", help="give one of `inputs()`")
    if not input.is_static or len(value) not in (1, *input.dims[-1:]):
        advice = "give one number, or one for each element of its last axis; the input needs a fixed shape"
        raise ConversionError(f"{len(value)} numbers do not fill the input {input}", help=advice)
    numbers = np.array(value if len(value) > 1 else value[0], input.dtype)
    model.graph.inputs.remove(input)
    input.store(np.full(input.dims, numbers))
    model.revision += 1
    conversion.fixed_inputs[input.name] = numbers.tolist()
    conversion.feeds = [feed for feed in conversion.feeds if feed.name != input.name]
    conversion.note(f'the input "{input.name}" is gone, and the graph has {numbers.tolist()} in its place')
