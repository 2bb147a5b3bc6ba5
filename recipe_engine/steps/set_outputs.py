"""`set_outputs`: which tensors the model gives."""

from __future__ import annotations

from recipe_engine.errors import ConversionError
from recipe_engine.graph.edit import rename, tidy
from recipe_engine.graph.ir import Model, Tensor
from recipe_engine.steps.state import Conversion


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
