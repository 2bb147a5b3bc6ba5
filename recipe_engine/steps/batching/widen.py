"""Give each tensor that depends on the input a batch axis.

A tensor whose shape starts with 1 takes the batch there; any other gains an axis in front. Each op has a
rule that keeps the images apart. An op without one is refused, since it might mix them.
"""

from __future__ import annotations

from recipe_engine.errors import ConversionError
from recipe_engine.graph.edit import reads, tidy
from recipe_engine.graph.folding import fold
from recipe_engine.graph.ir import Tensor
from recipe_engine.steps.batching.lifter import Lifter, Unliftable
from recipe_engine.steps.batching.rules import rule_for
from recipe_engine.steps.conversion import Conversion
from recipe_engine.steps.pin_input import pin_input


class CannotWiden(ConversionError):
    """Where the source's batch is free, the conversion starts over and leaves the batch to the graph."""


def set_batch(conversion: Conversion) -> None:
    if "set_batch" in conversion.finished:
        return
    pin_input(conversion)
    model, (low, _, high) = conversion.model, conversion.batch
    lone_pictures = [feed.name for feed in conversion.feeds if feed.layout in ("chw", "hwc")]
    names = conversion.batched_inputs or (lone_pictures if conversion.request.batch else [])
    inputs = [tensor for tensor in model.graph.inputs if tensor.name in names]
    if conversion.request.batch and not inputs and high > 1:
        raise ConversionError("no input has a batch axis", help="leave out --batch")
    if not inputs or (conversion.batched_inputs and (high == 1 or inputs[0].shape[:1] != (1,))):  # type: ignore[index]
        return
    fold(model)
    try:
        _widen(conversion, inputs, Lifter(model, inputs, low if low == high else "batch"))
    except Unliftable as error:
        advice = "export the model with a free batch axis, or with the batch that you need"
        raise CannotWiden(f"cannot give this graph a batch: {error}", help=advice) from None
    for feed, tensor in zip(conversion.feeds, model.graph.inputs, strict=True):
        if feed.name in lone_pictures and feed.name in names:
            feed.layout = f"n{feed.layout}"
            conversion.note(f'the input "{feed.name}" gains a batch axis')
        feed.shape = [size if isinstance(size, int) else -1 for size in tensor.shape or ()]


def _widen(conversion: Conversion, inputs: list[Tensor], lifter: Lifter) -> None:
    graph = conversion.model.graph
    for node in list(graph.nodes):
        if not any(tensor in lifter.wide for tensor in reads(node)):
            continue
        rule = rule_for(node)
        if rule is None:
            raise Unliftable(f"{node} might mix the images")
        if not all(tensor.is_static and tensor.size for tensor in node.outputs if tensor.name):
            raise Unliftable(f"{node} has no fixed shape")
        lifter.lift(node, rule)
    for tensor in graph.outputs:
        if tensor not in lifter.wide or tensor.dims[:1] != (1,):
            if conversion.batch_was_free:
                raise Unliftable(f"the output {tensor} does not start with the batch")
            if tensor in lifter.wide:
                conversion.note(f'the output "{tensor.name}" gains a batch axis')
    graph.inputs = [lifter.take_over(tensor) for tensor in graph.inputs]
    graph.outputs = [lifter.take_over(tensor) for tensor in graph.outputs]
    for tensor in [tensor for tensor in lifter.wide if tensor.is_cut]:
        lifter.take_over(tensor)
    tidy(conversion.model)
