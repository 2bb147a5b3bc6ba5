"""Graphs for what onnx's cases leave out: the types, constants, control flow and plugins of real detectors."""

from __future__ import annotations

from collections.abc import Iterator

import onnx
from onnx import TensorProto, helper, parser

F = "float[2,8] x"
IMAGE = "float[1,2,4,4] x"
K = "k = Constant<value = int64[1] {3}>()"
FROM_DATA = "r = ReduceMax<axes = [0]>(x) m = ArgMax<axis = 1, keepdims = 0>(r)"
TRIPS = "n = Constant<value = int64 {3}>() go = Constant<value = bool {1}>()"
BODY = "body = b (int64 i, bool c, float[2,8] s) => (bool d, float[2,8] t, float[2,8] u)"
STEP = f"<{BODY} {{ d = Identity(c) t = Relu(s) u = Neg(s) }}>"
SCAN_BODY = "body = b (int64 i, bool c) => (bool d, float[2,8] u) { d = Identity(c) u = Neg(x) }"
BY_TRIP = (
    "body = b (int64 i, bool c) => (bool d, float[1,8] u) { d = Identity(c) z = Constant<value = int64[1] {0}>()"
    " o = Constant<value = int64[1] {1}>() s = Unsqueeze(i, z) e = Add(s, o) %s }"
)
BRANCHES = "<then_branch = t () => (float[2,8] a) { a = Relu(x) }, else_branch = e () => (float[%s] b) { %s }>"
ONE_CHANNEL = "w = Constant<value = float[1,2,1,1] {1,2}>()"
PAIR = "s = Constant<value = float[2] {1,2}>()"
SCALES = "s = Constant<value = float[4] {1,1,2,2}>()"

# name: (inputs, nodes that end in y[, opset])
GRAPHS = {
    "uint8 cast": ("uint8[2,8] x", "y = Cast<to = 1>(x)"),
    "uint8 cast to int": ("uint8[2,8] x", "y = Cast<to = 6>(x)"),
    "uint8 transposed": ("uint8[2,8] x", "t = Transpose(x) y = Cast<to = 1>(t)"),
    "uint8 identity": ("uint8[2,8] x", "t = Identity(x) y = Cast<to = 1>(t)"),
    "uint8 output": (F, "y = Cast<to = 2>(x)"),
    "uint8 inside": (F, "t = Cast<to = 2>(x) y = Cast<to = 1>(t)"),
    "uint8 constant": (F, "c = Constant<value = uint8[1] {3}>() f = Cast<to = 1>(c) y = Add(x, f)"),
    "double inside": (F, "t = Cast<to = 11>(x) u = Relu(t) y = Cast<to = 1>(u)"),
    "k constant": (F, f"{K} y, i = TopK(x, k)"),
    "k behind identity": (F, f"{K} j = Identity(k) y, i = TopK(x, j)"),
    "k behind cast": (F, f"{K} j = Cast<to = 7>(k) y, i = TopK(x, j)"),
    "k from shape": ("float[8] x", f"{K} s = Shape(x) j = Min(s, k) y, i = TopK(x, j)"),
    "k 3840": ("float[1,5000] x", "k = Constant<value = int64[1] {3840}>() y, i = TopK(x, k)"),
    "k 3841": ("float[1,5000] x", "k = Constant<value = int64[1] {3841}>() y, i = TopK(x, k)"),
    "k above length": (F, "k = Constant<value = int64[1] {9}>() y, i = TopK(x, k)"),
    "conv weights behind identity": (IMAGE, f"{ONE_CHANNEL} v = Identity(w) y = Conv(x, v)"),
    "conv bias behind identity": (
        IMAGE,
        f"{ONE_CHANNEL} b = Constant<value = float[1] {{1}}>() c = Identity(b) y = Conv(x, w, c)",
    ),
    "instance norm behind identity": (IMAGE, f"{PAIR} t = Identity(s) y = InstanceNormalization(x, t, s)"),
    "batch norm behind identity": (IMAGE, f"{PAIR} t = Identity(s) y = BatchNormalization(x, t, s, s, s)"),
    "scales behind identity": (IMAGE, f"{SCALES} t = Identity(s) y = Resize(x, , t)"),
    "resize channels": (IMAGE, 's = Constant<value = float[4] {1,2,2,1}>() y = Resize<mode = "linear">(x, , s)'),
    "resize batch": (IMAGE, 's = Constant<value = float[4] {2,1,2,2}>() y = Resize<mode = "linear">(x, , s)'),
    "resize opset 10": (IMAGE, f'{SCALES} y = Resize<mode = "linear">(x, s)', 10),
    "axes behind identity": (F, "a = Constant<value = int64[1] {1}>() b = Identity(a) y = ReduceSum(x, b)"),
    "unsqueeze behind identity": (F, "a = Constant<value = int64[1] {1}>() b = Identity(a) y = Unsqueeze(x, b)"),
    "squeeze behind identity": (IMAGE, "a = Constant<value = int64[1] {0}>() b = Identity(a) y = Squeeze(x, b)"),
    "slice axes behind identity": (
        F,
        f"{K} a = Constant<value = int64[1] {{1}}>() b = Identity(a) y = Slice(x, a, k, b)",
    ),
    "slice with no axes": (F, f"{K} a = Constant<value = int64[1] {{1}}>() y = Slice(x, a, k)"),
    "shape from data": ("float[8] x", "m = ArgMax(x) a = Constant<value = int64[1] {0}>() y = Slice(x, a, m)"),
    "slice from data": (F, f"{FROM_DATA} a = Constant<value = int64[1] {{1}}>() y = Slice(x, a, m, a)"),
    "top k from data": (F, f"{FROM_DATA} y, i = TopK(x, m)"),
    "k from data": ("float[8] x", "m = ArgMax(x) y, i = TopK(x, m)"),
    "layer norm": ("float[4,2] x", f"{PAIR} y = LayerNormalization(x, s, s)", 17),
    "clip behind identity": (F, "a = Constant<value = float {1}>() b = Identity(a) y = Clip(x, b)"),
    "pads behind identity": (F, "a = Constant<value = int64[4] {0,1,0,1}>() b = Identity(a) y = Pad(x, b)"),
    "loop counted": (F, f"{TRIPS} z, y = Loop{STEP}(n, go, x)"),
    "loop with no count": (F, f"{TRIPS} z, y = Loop{STEP}(, go, x)"),
    "loop unbounded": (
        F,
        "n = Constant<value = int64 {9223372036854775807}>() go = Constant<value = bool {1}>()"
        f" y = Loop<{SCAN_BODY}>(n, go)",
    ),
    "loop that grows": (
        F,
        f"{TRIPS} y = Loop<body = b (int64 i, bool c, float[?,8] s) => (bool d, float[?,8] t)"
        " { d = Identity(c) t = Concat<axis = 0>(s, x) }>(n, go, x)",
    ),
    "loop that slices by trip": (F, f"{TRIPS} y = Loop<{BY_TRIP % 'u = Slice(x, s, e, z)'}>(n, go)"),
    "loop that gathers by trip": (F, f"{TRIPS} y = Loop<{BY_TRIP % 'u = Gather(x, s)'}>(n, go)"),
    "if same shapes": (f"{F}, bool c", f"y = If{BRANCHES % ('2,8', 'b = Neg(x)')}(c)"),
    "if other shapes": (f"{F}, bool c", f"y = If{BRANCHES % ('4,8', 'b = Concat<axis = 0>(x, x)')}(c)"),
    "if other ranks": (f"{F}, bool c", f"y = If{BRANCHES % ('8', 'b = ReduceMax<keepdims = 0, axes = [0]>(x)')}(c)"),
    "if constant": (F, f"c = Constant<value = bool {{1}}>() y = If{BRANCHES % ('2,8', 'b = Neg(x)')}(c)"),
    "if hides an unknown op": (
        F,
        f"c = Constant<value = bool {{1}}>() y = If{BRANCHES % ('2,8', 'b = Bernoulli(x)')}(c)",
        17,
    ),
    "huge volume": (
        "float[1,1] x",
        "s = Constant<value = int64[2] {65536,65536}>() e = Expand(x, s) y = ReduceMax<axes = [1]>(e)",
    ),
    "rank 9": ("float[1,1,1,1,1,1,1,1,2] x", "y = Relu(x)"),
    "cycle": (F, "a = Add(x, y) y = Relu(a)"),
    "dangling input": (F, "y = Add(x, nowhere)"),
    "out of order": (F, "y = Relu(a) a = Neg(x)"),
    "written twice": (F, "y = Relu(x) y = Neg(x)"),
    "unused unknown op": (F, "y = Relu(x) z = Bernoulli(x)", 17),
    "mixed types": (f"{F}, float16[2,8] h", "y = Add(x, h)"),
    "shapes that do not broadcast": (f"{F}, float[3,8] h", "y = Add(x, h)"),
    "same bytes, two types": (
        F,
        "s = Shape(x) a = ConstantOfShape<value = float[1] {0}>(s) b = ConstantOfShape<value = int64[1] {0}>(s)"
        " c = Cast<to = 1>(b) y = Sum(x, a, c)",
    ),
}  # fmt: skip

# Each of these runs on each type in TYPES.
TYPED = {
    **{op: f"y = {op}(x)" for op in ("Abs", "Neg", "Relu", "Sign", "Floor", "Sqrt", "Exp", "Sigmoid")},
    **{op: f"y = {op}(x)" for op in ("Transpose", "Identity", "Flatten")},
    **{op: f"y = {op}(x)" for op in ("ReduceMax", "ReduceSum", "ReduceMean", "ArgMax", "NonZero")},
    **{op: f"y = {op}(x, x)" for op in ("Add", "Mul", "Div", "Min", "Pow", "Equal", "Less", "GreaterOrEqual")},
    "Concat": "y = Concat<axis = 0>(x, x)",
    "MatMul": "y = MatMul(x, x)",
    "Clip": "y = Clip(x)",
    "Where": "c = Constant<value = bool[4] {1,0,1,0}>() y = Where(c, x, x)",
    "TopK": f"{K} y, i = TopK(x, k)",
    "CumSum": "a = Constant<value = int64 {1}>() y = CumSum(x, a)",
    "Gather": f"{K} y = Gather(x, k)",
    "Tile": "r = Constant<value = int64[2] {1,2}>() y = Tile(x, r)",
    "Pad": "p = Constant<value = int64[4] {0,1,0,1}>() y = Pad(x, p)",
    "Slice": f"{K} a = Constant<value = int64[1] {{1}}>() y = Slice(x, a, k, a)",
}
TYPES = ("float16", "int32", "int64", "bool", "int8")

EFFICIENT = {"score_threshold": 0.3, "iou_threshold": 0.5, "max_output_boxes": 10, "background_class": -1,
             "score_activation": 0, "box_coding": 0}  # fmt: skip
BATCHED = {"shareLocation": 1, "backgroundLabelId": -1, "numClasses": 3, "topK": 20, "keepTopK": 10,
           "scoreThreshold": 0.3, "iouThreshold": 0.5, "isNormalized": 1, "clipBoxes": 0}  # fmt: skip


def probes() -> Iterator[tuple[str, onnx.ModelProto]]:
    for name, arguments in GRAPHS.items():
        yield f"probe {name}", graph(*arguments)
    for op, nodes in TYPED.items():
        allowed = onnx.defs.get_schema(op, 17).type_constraints
        for kind in TYPES:
            if any(f"tensor({kind})" in each.allowed_type_strs for each in allowed[op == "Where" :][:1]):
                yield f"probe {op} {kind}", graph(f"{kind}[4,4] x", nodes, 17)
    for kind in ("float", "float16", "bfloat16"):
        for head in (8, 16, 24, 64):
            inputs = ", ".join(f"{kind}[1,2,32,{head}] {name}" for name in "qkv")
            yield f"probe Attention {kind} {head}", graph(inputs, "y = Attention(q, k, v)", 23)
    yield "probe local function", _local_function()
    for op, boxes, good, iou in [
        ("EfficientNMS_TRT", [1, 50, 4], EFFICIENT, "iou_threshold"),
        ("BatchedNMS_TRT", [1, 50, 1, 4], BATCHED, "iouThreshold"),
        ("BatchedNMSDynamic_TRT", [1, 50, 1, 4], BATCHED, "iouThreshold"),
    ]:
        right = [boxes, [1, 50, 3]]
        yield f"probe {op}", plugin(op, right, 4, good)
        yield f"probe {op} one input", plugin(op, [[1, 1, 50]], 4, good)
        yield f"probe {op} rank 2 scores", plugin(op, [boxes, [1, 50]], 4, good)
        yield f"probe {op} int threshold", plugin(op, right, 4, good | {iou: 1})
        yield f"probe {op} zero iou", plugin(op, right, 4, good | {iou: 0.0})
        yield f"probe {op} no iou", plugin(op, right, 4, {key: good[key] for key in good if key != iou})
        yield f"probe {op} extra attribute", plugin(op, right, 4, good | {"colour": 1})
        yield f"probe {op} version 9", plugin(op, right, 4, good | {"plugin_version": "9"})
    yield "probe topK 4097", plugin("BatchedNMS_TRT", [[1, 50, 1, 4], [1, 50, 3]], 4, BATCHED | {"topK": 4097})


def graph(inputs: str, nodes: str, opset: int = 13) -> onnx.ModelProto:
    """A model from ONNX's text syntax. Its output `y` gets the type and shape that inference finds."""
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> g ({inputs}) => (y) {{ {nodes} }}')
    for position, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{position}"
    model.graph.output[0].CopyFrom(onnx.shape_inference.infer_shapes(model).graph.output[0])
    if not model.graph.output[0].type.tensor_type.elem_type:
        model.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT
    return model


def plugin(op: str, shapes: list[list], outputs: int, attributes: dict) -> onnx.ModelProto:
    inputs = [helper.make_tensor_value_info(f"in{i}", TensorProto.FLOAT, shape) for i, shape in enumerate(shapes)]
    integers = {0, 3} if op == "EfficientNMS_TRT" else {0}
    results = [
        helper.make_tensor_value_info(f"out{i}", TensorProto.INT32 if i in integers else TensorProto.FLOAT, None)
        for i in range(outputs)
    ]
    names = [[value.name for value in values] for values in (inputs, results)]
    node = helper.make_node(op, *names, name="nms", domain="trt.plugins", **attributes)
    opsets = [helper.make_opsetid("", 11), helper.make_opsetid("trt.plugins", 1)]
    return helper.make_model(helper.make_graph([node], "g", inputs, results), opset_imports=opsets, ir_version=7)


def _local_function() -> onnx.ModelProto:
    return parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 15, "local" : 1]>
        g ({F}) => (float[2,8] y) {{ y = local.Twice(x) }}
        <domain: "local", opset_import: ["" : 15]>
        Twice (a) => (b) {{ b = Add(a, a) }}""")
