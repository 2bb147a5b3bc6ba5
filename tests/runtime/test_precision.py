"""Which layers an FP16 build holds in FP32, on networks from TensorRT-RTX's real parser."""

import tensorrt_rtx as trt

from recipe_engine.building.plan import builder_settings, make_plan
from recipe_engine.runtime.builder import keep_fp32
from recipe_engine.targets.releases import resolve_target

from .support import make_info, make_model

GRAPH = """
g (float[2,4] x) => (float[2,2] top, int64[2,2] index, bool[2,4] above, float[2,2] ranks, int32[2,4] whole)
<float gain = {3.0}, float[4] anchors = {1.0, 2.0, 3.0, 4.0}, float low = {0.0}, float high = {9.0}, int64[1] k = {2}> {
    [head] a = Mul(x, gain)
    [decode] b = Add(a, anchors)
    [clip] c = Clip(b, low, high)
    [compare] above = Greater(c, a)
    [select] top, index = TopK(c, k)
    [twice] doubled = Add(index, index)
    [retype] ranks = Cast<to = 1>(doubled)
    [count] whole = Cast<to = 6>(c)
}"""


class Recorder:
    """RTX's layers take no constraints, so this notes them."""

    def __init__(self, layer):
        self.layer, self.precision, self.typed = layer, None, []

    def __getattr__(self, name):
        return getattr(self.layer, name)

    def set_output_type(self, index, dtype):
        self.typed.insert(index, dtype)


def test_marked_nodes_are_held_with_their_helpers_and_constants_and_nothing_else():
    marked = ["decode", "clip", "compare", "select", "twice", "retype", "count"]
    model = make_model(GRAPH, make_info(precision="fp16", fp32_nodes=marked))
    logger = trt.Logger()
    builder = trt.Builder(logger)
    network = Recorder(builder.create_network(0))
    parser = trt.OnnxParser(network.layer, logger)
    assert parser.parse(model.SerializeToString())
    layers = [Recorder(network.layer.get_layer(index)) for index in range(network.num_layers)]
    network.get_layer = layers.__getitem__

    held = keep_fp32(trt, network, builder_settings(model, make_plan(model, resolve_target("10.3")))["keep_fp32"])

    named = {layer.name: layer for layer in layers}
    head = list(named).index("head")
    after_head = {layer.name for layer in layers[head + 1 :] if layer.get_output(0).dtype == trt.float32}
    assert set(held) == after_head | {"compare", "count"}
    assert {"anchors", "decode", "select"} < set(held)
    assert set(held) - {"anchors", *marked}, "the parser's helper layers"
    constraints = {name: (named[name].precision, named[name].typed) for name in marked[2:]}
    assert constraints == {
        "compare": (trt.float32, []),
        "select": (trt.float32, [trt.float32, named["select"].get_output(1).dtype]),
        "twice": (None, []),
        "retype": (None, [trt.float32]),
        "count": (trt.float32, [trt.int32]),
    }
