import numpy as np
import onnx
import onnx.parser
from onnx.reference import ReferenceEvaluator


def parse(text, opset=17, **weights):
    """Each node is named after its first output. `weights` become initializers."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}, "trt.plugins" : 1]> {text}')
    if not any(node.domain for node in model.graph.node):
        del model.opset_import[1]
    for node in model.graph.node:
        node.name = node.output[0]
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in weights.items())
    return model


def noise(*shape, seed=0, scale=1.0, dtype=np.float32):
    return (np.random.default_rng(seed).normal(size=shape) * scale).astype(dtype)


def in_numpy(model, feeds):
    """onnx's own evaluator, which computes FP16 tensors in FP16."""
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feeds)
