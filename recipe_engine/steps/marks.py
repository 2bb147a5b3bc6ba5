"""`describe`, `keep_fp32` and `set_outputs`: what a recipe says about the model."""

from __future__ import annotations

from recipe_engine.errors import ConversionError
from recipe_engine.graph.edit import rename, tidy
from recipe_engine.graph.ir import Model, Node, Tensor
from recipe_engine.graph.view import View
from recipe_engine.steps.pin_input import pin_input
from recipe_engine.steps.state import Conversion


def describe(
    conversion: Conversion,
    task: str | None = None,
    scale: float | None = None,
    mean: list[float] | None = None,
    std: list[float] | None = None,
    colours: str | None = None,
) -> None:
    pin_input(conversion)
    if "retype_input" in conversion.finished and (scale or mean or std):
        raise ConversionError(
            "`describe` comes after `retype_input`", help="describe the input before including generic"
        )
    conversion.task = task or conversion.task
    for feed in [*conversion.source_feeds, *conversion.feeds]:
        if feed.layout is None:
            continue
        channels = feed.shape[feed.layout.index("c")]
        if any(len(values) not in (1, channels) for values in (mean, std) if values) or (std and min(std) <= 0):
            raise ConversionError(
                f"`mean` and `std` do not fit an input of {channels} channels",
                help="give one number or one for each channel, with `std` above 0",
            )
        if feed.dtype != "uint8":
            feed.scale, feed.mean, feed.std = scale or feed.scale, mean or feed.mean, std or feed.std
        feed.colours = feed.colours if channels == 1 else colours or feed.colours


def keep_fp32(conversion: Conversion, after: list[Tensor], until: list[Tensor] | None = None) -> None:
    view = View(conversion.model)
    region = view.between(after, until)
    for vertex in region:
        if isinstance(vertex, Node):
            vertex.keeps_fp32 = True


def set_outputs(conversion: Conversion, tensors: list[Tensor], names: list[str]) -> None:
    if len(set(names)) != len(tensors) or len(names) != len(tensors) or not tensors:
        raise ConversionError(f"there are {len(tensors)} outputs, but not as many names", help="give each its own name")
    conversion.output_sources = {name: tensor.name for name, tensor in zip(names, tensors, strict=True)}
    replace_outputs(conversion.model, dict(zip(names, tensors, strict=True)))


def replace_outputs(model: Model, outputs: dict[str, Tensor]) -> None:
    if clash := {tensor.name for tensor in model.graph.inputs} & outputs.keys():
        raise ConversionError(f'the output "{min(clash)}" has the name of an input', help="rename the input")
    model.graph.outputs, model.held = [], []
    for name, value in outputs.items():
        if value.producer is not None and value.producer.owner is not model.graph:
            raise ConversionError(f"{value} lies inside a Loop or If", help="choose a tensor of the main graph")
        result = model.tensor(name)
        rename(model, result, name)
        model.add_node(model.graph, "Identity", [value], [result], wish=f"{name}/Identity").keeps_fp32 = True
        result.dtype, result.shape = value.dtype, value.shape
        model.graph.outputs.append(result)
    tidy(model)
