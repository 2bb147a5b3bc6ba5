"""trtexec's options that hold layers in FP32."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import onnx

from recipe_engine.graph.element_types import element_types

# These may give no float, and would still round their inputs to FP16.
_READ_FLOATS = {"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal", "Cast", "ArgMax", "ArgMin"}
_UNSPELLABLE = re.compile(r"^$|[,'\n\r]")


def layer_options(model: onnx.ModelProto, held: Collection[str], has_wildcards: bool) -> dict[str, str]:
    """Each option with its value. Only float layers are named: trtexec would force the type on integer ones too."""
    floats = {name for name, kind in element_types(model).items() if kind == onnx.TensorProto.FLOAT}
    computing, giving = {}, {}
    for node in model.graph.node:
        if node.name not in held or not can_be_named(node):
            continue
        is_plugin = node.domain not in ("", "ai.onnx")
        gives_float = [name in floats for name in node.output]
        if floats.intersection(node.input) and (any(gives_float) or node.op_type in _READ_FLOATS or is_plugin):
            computing[node.name] = "fp32"
        if all(gives_float):
            giving[node.name] = "fp32"
        elif any(gives_float) and is_plugin:  # it needs its integer outputs named too
            giving[node.name] = "+".join("fp32" if each else "int32" for each in gives_float)
    options = {"--layerPrecisions": computing, "--layerOutputTypes": giving}
    if has_wildcards:
        options = {option: _with_wildcards(model, types, floats) for option, types in options.items()}
    return {
        option: ",".join(f"{quoted(name)}:{kind}" for name, kind in types.items())
        for option, types in options.items()
        if types
    }


def can_be_named(node: onnx.NodeProto) -> bool:
    return node.op_type != "Constant" and not _UNSPELLABLE.search(node.name)


def quoted(name: str) -> str:
    return f"'{name}'" if ":" in name else name


def _with_wildcards(model: onnx.ModelProto, types: dict[str, str], floats: set[str]) -> dict[str, str]:
    """Fewer entries for the same layers. trtexec guesses which wildcard matches are integer layers, so none may be."""
    plain = {
        node.name
        for node in model.graph.node
        if types.get(node.name) == "fp32" and floats.issuperset([*node.input[:1], *node.output])
    }
    others = [node.name for node in model.graph.node if node.name not in plain]
    others += [tensor.name for tensor in model.graph.initializer if tensor.name not in floats]  # these name layers too
    covered: dict[str, set[str]] = defaultdict(set)
    for name in filter(plain.__contains__, types):
        for prefix in _prefixes(name):
            covered[prefix].add(name)
    shorter = dict(types)
    for prefix, names in sorted(covered.items(), key=lambda item: -len(item[1])):
        left = names & shorter.keys()
        if len(left) > 1 and not any(other.startswith(prefix) for other in others):
            shorter = {name: kind for name, kind in shorter.items() if name not in left} | {f"{prefix}*": "fp32"}
    return shorter


def _prefixes(name: str) -> Iterator[str]:
    """Up to the end of each word or number. trtexec takes one wildcard in an entry."""
    for word in re.finditer(r"[A-Za-z]+|\d+|/", name.partition("*")[0]):
        yield name[: word.end()]
