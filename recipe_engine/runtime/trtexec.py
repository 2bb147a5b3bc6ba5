"""The trtexec line that builds a model on a machine where this package does not run."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any

import onnx

from recipe_engine.files import PathLike
from recipe_engine.runtime.features import has, spell, words_for
from recipe_engine.runtime.options import BuildOptions, Option, in_effect, shape_text
from recipe_engine.runtime.plan import Plan, make_plan
from recipe_engine.targets.releases import Target

_COMPARISONS = {"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"}


def trtexec_line(
    model: onnx.ModelProto,
    model_path: PathLike,
    engine_path: PathLike,
    target: Target,
    options: BuildOptions | None = None,
) -> str:
    """The command, quoted for a POSIX shell. `trtexec_notes` says what it cannot express."""
    return shlex.join(trtexec_words(model, make_plan(model, target, options), model_path, engine_path))


def trtexec_notes(model: onnx.ModelProto, target: Target, options: BuildOptions | None = None) -> list[str]:
    """Where trtexec's engine would differ from the one that `recipe build` makes."""
    shortfalls = trtexec_shortfalls(model, make_plan(model, target, options))
    return [f"{shortfall}; the build script from `recipe bundle` does not have this limit" for shortfall in shortfalls]


def trtexec_shortfalls(model: onnx.ModelProto, plan: Plan) -> list[str]:
    target, options = plan.target, plan.options
    found = []
    if plan.needs_fp16_graph:
        found.append(f"{target.label} takes FP16 only in the graph, so trtexec builds this FP32 model in FP32")
    if plan.fp16_flag and plan.fp32_nodes:
        limit = "constants and helper layers" if has(target, "layer_precisions") else "single layers"
        found.append(f"this trtexec cannot keep {limit} in FP32")
    native_by_the_way = options.version_compatible or options.hardware_compatibility
    has_norm = any(node.op_type == "InstanceNormalization" for node in model.graph.node)
    if has_norm and has(target, "instance_norm_flag") and not native_by_the_way:
        found.append("this trtexec runs InstanceNormalization as a plugin")
    return found


def trtexec_words(model: onnx.ModelProto, plan: Plan, model_path: PathLike, engine_path: PathLike) -> list[str]:
    target, options = plan.target, plan.options
    words = [*spell(target, "program"), f"--onnx={model_path}", f"--saveEngine={engine_path}"]
    words += spell(target, "explicit_batch") + spell(target, "build_only")
    if plan.fp16_flag:
        words += spell(target, "fp16")
    if options.precision != "tf32":
        words += spell(target, "no_tf32")
    for index, flag in enumerate(("--minShapes", "--optShapes", "--maxShapes") if options.shapes else ()):
        shapes = (f"{_quoted(name)}:{shape_text(bounds[index])}" for name, bounds in (options.shapes or {}).items())
        words.append(f"{flag}={','.join(shapes)}")
    for _, option, value in in_effect(options):
        for spelled in _spelled_values(target, option, value) if option.trtexec else ():
            words += words_for(target, option.trtexec, spelled)
    if plan.fp16_flag and plan.fp32_nodes and has(target, "layer_precisions"):
        words += _constraints(model, set(plan.fp32_nodes))
    return words


def _spelled_values(target: Target, option: Option, value: Any) -> list[Any]:
    """One value for each time that trtexec is given the option."""
    if not option.choices:
        return list(value) if option.many else [value]
    if not option.many:
        return words_for(target, option.choices[value].trtexec)
    switches = [  # trtexec starts from its defaults, so every choice is turned on or off
        ("+" if name in value else "-") + words_for(target, choice.trtexec)[0]
        for name, choice in option.choices.items()
        if choice.releases.covers(target)
    ]
    return [",".join(switches)]


def _quoted(name: str) -> str:
    return f"'{name}'" if ":" in name else name


def _constraints(model: onnx.ModelProto, marked: set[str]) -> Iterator[str]:
    """Only float layers are named: trtexec would force the type on integer ones too."""
    floats = _float_tensors(model)
    computing, giving = [], []
    for node in model.graph.node:
        if node.name not in marked or node.op_type == "Constant" or "," in node.name or "'" in node.name:
            continue
        takes_float = any(name in floats for name in node.input)
        gives_float = [name in floats for name in node.output]
        if takes_float and (any(gives_float) or node.op_type in _COMPARISONS or node.domain not in ("", "ai.onnx")):
            computing.append(f"{_quoted(node.name)}:fp32")
        if all(gives_float):
            giving.append(f"{_quoted(node.name)}:fp32")
        elif any(gives_float) and node.domain not in ("", "ai.onnx"):  # a plugin needs its integer outputs named too
            giving.append(f"{_quoted(node.name)}:" + "+".join("fp32" if each else "int32" for each in gives_float))
    if computing or giving:
        yield "--precisionConstraints=obey"
    if computing:
        yield "--layerPrecisions=" + ",".join(computing)
    if giving:
        yield "--layerOutputTypes=" + ",".join(giving)


def _float_tensors(model: onnx.ModelProto) -> set[str]:
    """Types need no weights, so inference runs on a copy where they are inputs."""
    source = model.graph
    listed = {value.name for value in source.input}
    weights = [
        onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in source.initializer
        if tensor.name not in listed
    ]
    graph = onnx.helper.make_graph(
        source.node, "types", [*source.input, *weights], source.output, value_info=source.value_info
    )
    light = onnx.helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    try:
        graph = onnx.shape_inference.infer_shapes(light).graph
    except onnx.shape_inference.InferenceError:
        graph = light.graph
    values = (*graph.input, *graph.value_info, *graph.output)
    return {value.name for value in values if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT}
