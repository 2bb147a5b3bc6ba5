"""Give each tensor that depends on the input a batch axis.

A tensor whose shape starts with 1 takes the batch there; any other gains an axis in front. Each op has a
rule that keeps the images apart. An op without one might mix them: it runs once for each image if the batch is
fixed and small, and is refused otherwise.
"""

from __future__ import annotations

from recipe_engine.errors import ConversionError
from recipe_engine.graph.edit import reads, tidy
from recipe_engine.graph.folding import fold
from recipe_engine.graph.free_batch import BATCH
from recipe_engine.graph.ir import Node, Tensor
from recipe_engine.steps.batching.lifter import Lifter, Unliftable, once_for_each_image
from recipe_engine.steps.batching.rules import rule_for
from recipe_engine.steps.pin_input import pin_input
from recipe_engine.steps.state import Conversion

MOST_COPIES = 64


class CannotWiden(ConversionError):
    """Where the source's batch is free, the conversion starts over and leaves the batch to the graph."""


def set_batch(conversion: Conversion) -> None:
    if conversion.has_batch:
        return
    conversion.has_batch = True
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
        _widen(conversion, inputs, Lifter(model, inputs, low if low == high else BATCH))
    except Unliftable as error:
        advice = "export the model with a free batch axis, or with the batch that you need"
        advice += f"; a fixed --batch of up to {MOST_COPIES} takes any op with fixed shapes" if low < high else ""
        raise CannotWiden(f"cannot give this graph a batch: {error}", help=advice) from None
    for feed, tensor in zip(conversion.feeds, model.graph.inputs, strict=True):
        if feed.name in lone_pictures and feed.name in names:
            feed.layout = f"n{feed.layout}"
            conversion.note(f'the input "{feed.name}" gains a batch axis')
        feed.shape = [size if isinstance(size, int) else -1 for size in tensor.shape or ()]


def _lift(lifter: Lifter, node: Node) -> None:
    rule = rule_for(node)
    if rule is None:
        raise Unliftable(f"{node} might mix the images")
    if not all(tensor.is_static for tensor in node.inputs if tensor.name):
        raise Unliftable(f"{node} has an input with no fixed shape")
    lifter.lift(node, rule)


def _widen(conversion: Conversion, inputs: list[Tensor], lifter: Lifter) -> None:
    graph = conversion.model.graph
    for node in list(graph.nodes):
        if not any(tensor in lifter.wide for tensor in reads(node)):
            continue
        if not all(tensor.is_static and tensor.size for tensor in node.outputs if tensor.name):
            raise Unliftable(f"{node} has no fixed shape")
        try:
            _lift(lifter, node)
        except Unliftable:
            has_own_batch = conversion.batch_was_free and not conversion.task.needs_fixed_shapes
            if has_own_batch or not isinstance(lifter.batch, int) or lifter.batch > MOST_COPIES:
                raise
            lifter.lift(node, once_for_each_image)
    for tensor in graph.outputs:
        if tensor not in lifter.wide or tensor.dims[:1] != (1,):
            if conversion.batch_was_free:
                raise Unliftable(f"the output {tensor} does not start with the batch")
            if not (tensor.is_static and tensor.size):
                raise Unliftable(f"the output {tensor} has no fixed shape")
            if tensor.dims[:1] != (1,):
                conversion.note(f'the output "{tensor.name}" gains a batch axis')
            lifter.wide[tensor] = lifter.spread(tensor)
    graph.inputs = [lifter.take_over(tensor) for tensor in graph.inputs]
    graph.outputs = [lifter.take_over(tensor) for tensor in graph.outputs]
    for tensor in [tensor for tensor in lifter.wide if tensor.is_cut]:
        lifter.take_over(tensor)
    tidy(conversion.model)
