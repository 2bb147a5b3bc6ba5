#!/usr/bin/env python3
"""Export SSD detectors through the TensorFlow Object Detection API and tf2onnx.

The graphs are what the API's own exporters write. Only the checkpoint is made
up: seeded kernels (see packing.py), batch-norm statistics measured on sample
photos, and heads scaled until the scores are as sparse as a trained model's.

    python export_tf.py ssd_mobilenet_v2_tf2 OUT_DIR
    python packing.py pack OUT_DIR/ssd_mobilenet_v2_tf2.onnx .

OUT_DIR/NAME/ keeps the SavedModel and its pipeline.config. The two Python
environments are described in export_tf.requirements.txt.
"""

from __future__ import annotations

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import object_detection
import skimage.data
import tensorflow as tf
from google.protobuf import json_format, text_format
from object_detection.protos import pipeline_pb2
from packing import seeded_weight

PHOTOS = ("astronaut", "chelsea", "coffee", "rocket")
RESIDUAL_END = re.compile(r"project_BN/|project_bn/|/project/|_3_bn/")
CLASS_HEAD = ("ClassPredictor",)
BOX_HEAD = ("BoxEncodingPredictor", "BoxPredictor")
CONFIDENT_PER_PHOTO = 100
CONFIDENT_LOGIT = -0.85  # a score of 0.3
BEST_LOGIT = 3.9  # a score of 0.98
FREQUENT_CLASSES = 4
COARSE_LIFT = 0.55
BOX_DELTA_SPREAD = 0.5

LAYERS = {
    "activation": "RELU_6",
    "regularizer": {"l2_regularizer": {"weight": 4e-5}},
    "initializer": {"truncated_normal_initializer": {"stddev": 0.03}},
    "batch_norm": {"scale": True, "center": True, "epsilon": 1e-3},
}


@dataclass(frozen=True)
class Preset:
    ssd: dict[str, Any]
    opset: int


def detector(extractor: dict[str, Any], size: int, classes: int, **nms: float) -> dict[str, Any]:
    """The settings that every preset has; the losses only satisfy the model builder."""
    return {
        "num_classes": classes,
        "image_resizer": {"fixed_shape_resizer": {"height": size, "width": size}},
        "feature_extractor": {"conv_hyperparams": LAYERS, **extractor},
        "box_coder": {"faster_rcnn_box_coder": {"y_scale": 10, "x_scale": 10, "height_scale": 5, "width_scale": 5}},
        "post_processing": {
            "score_converter": "SIGMOID",
            "batch_non_max_suppression": {
                "score_threshold": 1e-8,
                "iou_threshold": 0.6,
                "max_detections_per_class": 100,
                "max_total_detections": 100,
                **nms,
            },
        },
        "matcher": {"argmax_matcher": {}},
        "similarity_calculator": {"iou_similarity": {}},
        "loss": {
            "classification_loss": {"weighted_sigmoid": {}},
            "localization_loss": {"weighted_smooth_l1": {}},
        },
    }


def keras_extractor(kind: str, **settings: Any) -> dict[str, Any]:
    return {"type": kind, "override_base_feature_extractor_hyperparams": True, **settings}


def separate_heads(**settings: Any) -> dict[str, Any]:
    """Classic SSD: six feature maps, each with predictors of its own."""
    anchors = {"num_layers": 6, "min_scale": 0.2, "max_scale": 0.95, "aspect_ratios": [1, 2, 0.5, 3, 0.3333]}
    predictor = {"conv_hyperparams": LAYERS, "use_dropout": False, **settings}
    return {
        "anchor_generator": {"ssd_anchor_generator": anchors},
        "box_predictor": {"convolutional_box_predictor": predictor},
    }


def shared_heads(**settings: Any) -> dict[str, Any]:
    """RetinaNet style: five pyramid levels that share their predictors."""
    anchors = {"min_level": 3, "max_level": 7, "anchor_scale": 4, "aspect_ratios": [1, 2, 0.5], "scales_per_octave": 2}
    predictor = {"conv_hyperparams": LAYERS, "num_layers_before_predictor": 4, "kernel_size": 3, **settings}
    return {
        "anchor_generator": {"multiscale_anchor_generator": anchors},
        "box_predictor": {"weight_shared_convolutional_box_predictor": predictor},
    }


PYRAMID = {"min_level": 3, "max_level": 7}
PRESETS = {
    # The zoo calls this model 320x320, but its configuration resizes to 300x300.
    "ssd_mobilenet_v2_tf2": Preset(
        {
            **detector(keras_extractor("ssd_mobilenet_v2_keras"), size=300, classes=90),
            **separate_heads(kernel_size=1),
        },
        opset=16,
    ),
    "ssd_resnet50_fpn_tf2": Preset(
        {
            **detector(keras_extractor("ssd_resnet50_v1_fpn_keras", fpn=PYRAMID), size=640, classes=90),
            **shared_heads(depth=256),
        },
        opset=12,
    ),
    "ssd_mobilenet_v2_fpnlite_tf2": Preset(
        {
            **detector(
                keras_extractor(
                    "ssd_mobilenet_v2_fpn_keras", use_depthwise=True, fpn={**PYRAMID, "additional_layer_depth": 128}
                ),
                size=320,
                classes=3,
                score_threshold=0.25,
                iou_threshold=0.45,
                max_detections_per_class=20,
                max_total_detections=50,
            ),
            **shared_heads(depth=128, use_depthwise=True, share_prediction_tower=True),
        },
        opset=13,
    ),
    "ssdlite_mobilenet_v2_tf1": Preset(
        {
            **detector({"type": "ssd_mobilenet_v2", "use_depthwise": True}, size=300, classes=90),
            **separate_heads(kernel_size=3, use_depthwise=True),
        },
        opset=13,
    ),
}


def pipeline(preset: Preset, override: str) -> Any:
    config = json_format.ParseDict({"model": {"ssd": preset.ssd}}, pipeline_pb2.TrainEvalPipelineConfig())
    config.eval_config.use_moving_averages = False
    config.model.ssd.MergeFrom(text_format.Parse(override, type(config.model.ssd)()))
    return config


def sample_photos() -> list[np.ndarray]:
    """Each photo whole, then mirrored, as batches of one."""
    photos = [getattr(skimage.data, name)()[None].astype(np.float32) for name in PHOTOS]
    return photos + [photo[:, :, ::-1] for photo in photos]


def preprocess(model: Any) -> tuple[Any, Any]:
    images, shapes = zip(*(model.preprocess(tf.constant(photo)) for photo in sample_photos()))
    return tf.concat(images, 0), tf.concat(shapes, 0)


def initial_value(seed: int, name: str, shape: list[int]) -> np.ndarray:
    """He-scaled kernels; batch norms that keep rounding errors from growing with depth."""
    scope, role = ["", *name.split(":")[0].split("/")][-2:]
    if len(shape) == 4:
        height, width, inputs, outputs = shape
        if "depthwise" in role:
            kernel = seeded_weight(seed, [inputs * outputs, 1, height, width])
        else:
            kernel = seeded_weight(seed, [outputs, inputs, height, width])
        return (kernel * (2 / kernel[0].size) ** 0.5).transpose(2, 3, 1, 0).reshape(shape)
    if role == "gamma":
        return np.full(shape, 0.4 if RESIDUAL_END.search(name) else 1.0, np.float32)
    if role == "beta":
        return np.full(shape, 0.0 if RESIDUAL_END.search(name) else 1.4, np.float32)
    if role in ("bias", "biases") and scope not in CLASS_HEAD + BOX_HEAD:
        return 0.1 * seeded_weight(seed, shape)  # the converter would drop a zero bias
    return np.full(shape, 0.0 if role in ("bias", "biases", "moving_mean") else 1.0, np.float32)


def channel_statistics(activations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance per channel; variances lean on the layer's, as small maps give few samples."""
    rows = activations.reshape(-1, activations.shape[-1])
    variance = rows.var(0)
    return rows.mean(0), (variance + variance.mean()) / 2


def standardise_heads(
    variables: list[Any], scopes: tuple[str, ...], outputs: np.ndarray, cells: list[int]
) -> tuple[list[tuple[Any, Any, np.ndarray, np.ndarray]], np.ndarray]:
    """Each head's (kernel, bias, mean, spread), and the outputs once these are taken out."""
    own = [v for v in variables if v.name.split("/")[-2:][0] in scopes and "depthwise_" not in v.name]
    kernels = [v for v in own if len(v.shape) == 4]
    biases = [v for v in own if len(v.shape) == 1]
    if len(kernels) == 1:
        cells = [sum(cells)]
    heads, parts, start = [], [], 0
    flat = outputs.reshape(len(outputs), -1)
    for kernel, bias, count in zip(kernels, biases, cells):
        channels = int(bias.shape[0])
        part = flat[:, start : start + count * channels].reshape(len(flat), count, channels)
        start += count * channels
        mean, variance = channel_statistics(part)
        heads.append((kernel, bias, mean, np.sqrt(variance)))
        parts.append(((part - mean) / np.sqrt(variance)).reshape(len(flat), -1))
    return heads, np.concatenate(parts, 1).reshape(outputs.shape)


def head_updates(
    variables: list[Any], predictions: dict[str, Any], softmax: bool
) -> list[tuple[Any, np.ndarray, Any, np.ndarray]]:
    """(kernel, factor per output channel, bias, new bias) for every final convolution."""
    cells = [int(level.shape[1]) * int(level.shape[2]) for level in predictions["feature_maps"]]
    updates = []

    heads, _ = standardise_heads(variables, BOX_HEAD, np.asarray(predictions["box_encodings"]), cells)
    for kernel, bias, mean, spread in heads:
        updates.append((kernel, BOX_DELTA_SPREAD / spread, bias, -mean * BOX_DELTA_SPREAD / spread))

    logits = np.asarray(predictions["class_predictions_with_background"])
    heads, logits = standardise_heads(variables, CLASS_HEAD, logits, cells)
    columns = logits.shape[-1]
    # A few classes, and the coarser feature maps, fire most often, so that boxes overlap.
    prior = np.full(columns, -2.0)
    prior[1 + np.random.RandomState(0).permutation(columns - 1)[:FREQUENT_CLASSES]] = 0.0
    lifts = COARSE_LIFT * np.minimum(np.arange(len(heads)), 3)
    if len(heads) > 1:
        anchors = [count * len(mean) // columns for count, (_, _, mean, _) in zip(cells, heads)]
        logits = logits + np.repeat(lifts, anchors)[:, None]
    ranked = np.sort((logits + prior)[..., 1:].reshape(len(logits), -1), axis=1)
    confident = np.median(ranked[:, -CONFIDENT_PER_PHOTO])
    gain = np.full(columns, (BEST_LOGIT - CONFIDENT_LOGIT) / (ranked.max() - confident))
    offset = CONFIDENT_LOGIT + gain * (prior - confident)
    gain[0], offset[0] = 0.1, 0.0 if softmax else -6.0  # the background column
    for lift, (kernel, bias, mean, spread) in zip(lifts, heads):
        factor = np.resize(gain, len(mean)) / spread
        updates.append((kernel, factor, bias, np.resize(offset + gain * lift, len(mean)) - mean * factor))
    return updates


def uses_softmax(config: Any) -> bool:
    post_processing = config.model.ssd.post_processing
    return bool(post_processing.score_converter == post_processing.SOFTMAX)


def export_tf2(config: Any, input_type: str, checkpoints: Path, target: Path) -> None:
    from object_detection import exporter_lib_v2
    from object_detection.builders import model_builder

    model = model_builder.build(config.model, is_training=False)
    images, shapes = preprocess(model)
    model.predict(images[:1], shapes[:1])
    variables = list(model.variables)
    for seed, variable in enumerate(variables):
        variable.assign(initial_value(seed, variable.name, variable.shape.as_list()))

    batch_norm = tf.keras.layers.BatchNormalization.__base__  # the API mixes its v1 and v2 subclasses
    normalise = batch_norm.call

    def measure_then_normalise(layer: Any, inputs: Any, training: Any = None) -> Any:
        mean, variance = channel_statistics(inputs.numpy())
        layer.moving_mean.assign(mean)
        layer.moving_variance.assign(variance)
        return normalise(layer, inputs, training=False)

    with mock.patch.object(batch_norm, "call", measure_then_normalise):
        predictions = model.predict(images, shapes)
    for kernel, factor, bias, value in head_updates(variables, predictions, uses_softmax(config)):
        kernel.assign(kernel.numpy() * factor.astype(np.float32))
        bias.assign(value.astype(np.float32))
    tf.train.Checkpoint(model=model).save(str(checkpoints / "ckpt"))

    # Layer names end up in the graph: restart their counters, as in a fresh process.
    tf.keras.backend.clear_session()
    exporter_lib_v2.export_inference_graph(input_type, config, str(checkpoints), str(target))


def export_tf1(
    config: Any, input_type: str, checkpoints: Path, target: Path, input_shape: tuple[int, ...] | None = None
) -> None:
    sys.path.append(object_detection.__path__[0])  # the wheel keeps slim's `nets` in here
    from object_detection import exporter
    from object_detection.builders import model_builder

    options = tf.ConfigProto()  # many short runs: optimising each would take longer than running it
    options.graph_options.rewrite_options.disable_meta_optimizer = True
    options.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    with tf.Graph().as_default() as graph, tf.Session(config=options) as session:
        model = model_builder.build(config.model, is_training=False)
        images, shapes = (tf.constant(value) for value in session.run(preprocess(model)))
        outputs = model.predict(images, shapes)
        variables = tf.global_variables()

        def load(values: dict[Any, np.ndarray]) -> None:
            feeds = {variable.initializer.inputs[1]: value for variable, value in values.items()}
            session.run([variable.initializer for variable in values], feeds)

        load({v: initial_value(seed, v.name, v.shape.as_list()) for seed, v in enumerate(variables)})
        by_name = {variable.op.name: variable for variable in variables}
        known: dict[Any, np.ndarray] = {}  # fed back in, so that each layer is computed once
        for op in graph.get_operations():
            if op.type.startswith("FusedBatchNorm"):
                source, _, _, *reads = op.inputs
                known[source] = session.run(source, known)
                statistics = [by_name[read.op.inputs[0].op.name] for read in reads]
                load(dict(zip(statistics, channel_statistics(known[source]))))
        for kernel, factor, bias, value in head_updates(variables, session.run(outputs), uses_softmax(config)):
            load({kernel: session.run(kernel) * factor, bias: value})
        session.run(tf.train.get_or_create_global_step().initializer)
        prefix = tf.train.Saver().save(session, str(checkpoints / "model.ckpt"))

    exporter.export_inference_graph(input_type, config, prefix, str(target), input_shape and list(input_shape))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("preset", choices=sorted(PRESETS))
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--name", help="name of the result (default: the preset's)")
    parser.add_argument("--opset", type=int, help="ONNX opset (default: the preset's)")
    parser.add_argument("--override", default="", help="text protobuf merged into model.ssd")
    parser.add_argument("--input-type", default="image_tensor", help="passed to the exporter")
    parser.add_argument("--tf2onnx-python", default=sys.executable, help="interpreter that runs tf2onnx")
    parser.add_argument("--tf2onnx-args", default="", help="further tf2onnx arguments, as one string")
    args = parser.parse_args()

    preset = PRESETS[args.preset]
    name = args.name or args.preset
    out_dir = args.out_dir.resolve()
    export = export_tf1 if tf.__version__.startswith("1.") else export_tf2
    with tempfile.TemporaryDirectory() as checkpoints:
        export(pipeline(preset, args.override), args.input_type, Path(checkpoints), out_dir / name)

    # tf2onnx writes the SavedModel's path into the file, so give it a relative one.
    convert = [args.tf2onnx_python, "-m", "tf2onnx.convert", "--saved-model", f"{name}/saved_model"]
    convert += ["--output", f"{name}.onnx", "--opset", str(args.opset or preset.opset)]
    subprocess.run(convert + shlex.split(args.tf2onnx_args), cwd=out_dir, check=True)


if __name__ == "__main__":
    main()
