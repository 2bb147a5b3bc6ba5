"""Where two models first part ways, among the tensors that have one name in both."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping

import onnx

from recipe_engine.graph.ir import Array
from recipe_engine.runtime.cpu import CpuModel

_AT_ONCE = 24  # tensors; each group costs a run of both models, and holds its tensors in memory


def first_departure(
    models: tuple[onnx.ModelProto, onnx.ModelProto],
    feeds: tuple[Mapping[str, Array], Mapping[str, Array]],
    differs: Callable[[Array, Array], str | None],
    ignored: Collection[str],
) -> str | None:
    """`ignored` are outputs that a task has given the source's name and another meaning."""
    in_source = {name for node in models[0].graph.node for name in node.output} - set(ignored)
    makers = {name: node for node in models[1].graph.node for name in node.output if name and name in in_source}
    for names in _groups(list(makers)):
        expected, found = (
            CpuModel(model, names, is_sparing=True).run(inputs) for model, inputs in zip(models, feeds, strict=True)
        )
        for name in names:
            first, second = expected.get(name), found.get(name)
            # A batch repeats the source's one image; anything else of another size only shares the name.
            is_comparable = hasattr(first, "size") and hasattr(second, "size") and first.size and second.size  # type: ignore[union-attr]
            if not is_comparable or first is None or second is None or second.size % first.size:
                continue
            if how := differs(first, second.ravel()[: first.size]):
                return f'"{name}"{_origin(makers[name])}: {how}'
    return None


def _origin(node: onnx.NodeProto) -> str:
    """The Casts that simulate FP16 have no name, and are not in the user's model."""
    return f', from {node.op_type} node "{node.name}"' if node.name else ""


def _groups(names: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(names), _AT_ONCE):
        yield names[start : start + _AT_ONCE]
