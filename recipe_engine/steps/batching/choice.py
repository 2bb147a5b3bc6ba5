"""Which inputs share the batch, how large it is, and whether the graph is converted for one image and then widened."""

from __future__ import annotations

from collections.abc import Mapping

from recipe_engine.errors import InputError
from recipe_engine.graph.ir import Shape, Tensor
from recipe_engine.steps.state import Batch


def has_batch_axis(shape: Shape) -> bool:
    is_lone_picture = len(shape) == 3 and (shape[0] == 3 or (shape[2] == 3 and shape[0] != 1))
    return len(shape) > 1 and not is_lone_picture


def declared_batch(tensor: Tensor) -> int | None:
    return tensor.shape[0] if tensor.shape and isinstance(tensor.shape[0], int) else None


def choose_batch(
    shapes: Mapping[Tensor, Shape], given: Mapping[Tensor, tuple[int, ...]], wanted: Batch | None
) -> tuple[list[Tensor], Batch]:
    """The inputs whose first axis follows the batch, and its sizes. `wanted` is `--batch`."""
    batched = [tensor for tensor, shape in shapes.items() if has_batch_axis(tensor.shape or shape)]
    lead = declared_batch(batched[0]) if batched else None
    batched = [tensor for tensor in batched if declared_batch(tensor) == lead]
    asked = {tensor: int(given[tensor][0]) for tensor in batched if tensor in given}
    if lead is None:
        # An axis that the user sized, and that is not the first input's, is an axis of its own, such as a gallery's.
        size = asked.get(batched[0], None if wanted else next(iter(asked.values()), None)) if batched else None
        shared = (size, 1) if wanted else (size,)
        batched = batched[:1] + [tensor for tensor in batched[1:] if asked.get(tensor, size) in shared]
    first = next((asked[tensor] for tensor in batched if tensor in asked), None)
    low, _, high = batch = wanted or ((first or lead or 1),) * 3
    if first not in (None, 1, lead) and not low <= int(first or 1) <= high:
        raise InputError(f"--input-shape has a batch of {first}, which --batch leaves out", help="give the batch once")
    if lead not in (None, 1) and batch != (lead,) * 3:
        raise InputError(
            f"the model was exported for a batch of exactly {lead}",
            help="export it with batch 1 or a free batch; any --batch then works",
        )
    return batched, batch
