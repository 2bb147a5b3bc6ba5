"""Whether a model's engine can be captured as a CUDA graph.

That must be known beforehand: on TensorRT 8.5.3, an attempt on an engine with a branch aborts the process.
"""

from __future__ import annotations

import onnx

from recipe_engine.runtime.options import BuildOptions
from recipe_engine.targets.skeleton import all_nodes
from recipe_engine.targets.tables import table


def can_replay(model: onnx.ModelProto, options: BuildOptions) -> bool:
    # A graph would leave out any work that a stranger's plugin does on the host, and DLA cannot be captured.
    if options.plugins or options.dla_core is not None or model.functions:
        return False
    limits = table("limits")
    waiting = {*limits["data_dependent"], *limits["parsed_as_control_flow"]}
    if any(node.op_type in waiting for node in all_nodes(model.graph.node)):
        return False
    from_data = {value.name for value in model.graph.input} - {each.name for each in model.graph.initializer}
    for node in model.graph.node:
        read = [index for index, name in enumerate(node.input) if name in from_data]
        if set(read) & set(limits["shape_inputs"].get(node.op_type, ())):
            return False
        if read and node.op_type not in ("Shape", "Size"):
            from_data.update(filter(None, node.output))
    return True
