"""Verifying a chained model against its two parts, with the host's own crops between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnxruntime import __version__ as version

from recipe_engine.graph.element_types import makes_fp16
from recipe_engine.graph.ir import Array
from recipe_engine.graph.qdq import is_quantized
from recipe_engine.metadata import Feed, ModelInfo
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.standalone.classifier import probabilities
from recipe_engine.standalone.detections import extent, layout_faults, output_names
from recipe_engine.standalone.extras import crop_windows
from recipe_engine.standalone.preprocessing import image_size, to_input, transform_for
from recipe_engine.standalone.tolerances import FP16, FP32, INT8, measure
from recipe_engine.tasks.detection.chained import BOXES, COUNT, after_the_detector
from recipe_engine.tasks.judging import Arrays
from recipe_engine.verdict import Verification
from recipe_engine.verify.frame import as_rgb
from recipe_engine.verify.reference import running
from recipe_engine.verify.sides import input_batches

_GREY_LEVELS = 1.51  # the host rounds to 8 bits after NV12, after the resize, and again for a grey input
# As shares of the input: all of it, a sliver, an empty box, and boxes across its edges and wholly outside.
_HARD_BOXES = [[0, 0, 1, 1], [0.3, 0.2, 0.31, 0.9], [0.5, 0.5, 0.5, 0.5], [-0.2, 0.6, 0.3, 1.4], [1.1, -0.3, 1.2, -0.1]]


class ChainComparison:
    """`crops` is the chained model's tensor that the second network reads, and `read` that network's own output."""

    def __init__(
        self, model: onnx.ModelProto, info: ModelInfo, crops: str, second: onnx.ModelProto, theirs: ModelInfo, read: str
    ) -> None:
        assert info.detection
        self.model, self.info, self.rules, self.crops = model, info, info.detection, crops
        self.second, self.theirs, self.read = second, theirs, read
        self.output = output_names(self.rules)[-1]
        self.tolerance = INT8 if is_quantized(second) else FP16 if makes_fp16(second) else FP32
        self.report = Verification(f"onnxruntime {version} on the CPU", [self.tolerance.precision])

    def verify(self, detector: onnx.ModelProto, images: Sequence[Path]) -> Verification:
        report = self.report
        report.inputs = "images" if images else "built-in"
        with running("the chained model"):
            alone, whole, self.network = CpuModel(detector), CpuModel(self.model, [self.crops]), CpuModel(self.second)
            for feeds in input_batches(self.info, images):
                outputs = whole.run(feeds)
                for name, values in alone.run(feeds).items():
                    if fault := measure(values, outputs[name], FP16 if makes_fp16(detector) else FP32).fault:
                        report.fail(f"`{name}` differs from the detector's own, with {fault}")
                for fault in layout_faults(outputs, self.rules):
                    report.fail(fault)
                report.detections += self._compare({**feeds, **outputs})
                report.samples += len(outputs[self.output])
            self._compare_synthetic_boxes(feeds, outputs["detection_boxes"].shape)
        report.samples = min(report.samples, len(images) or report.samples)
        return report

    def _compare_synthetic_boxes(self, feeds: Arrays, shape: tuple[int, ...]) -> None:
        """The detector may find nothing in the images, and seldom finds the boxes that are hard to crop."""
        tail, rows = after_the_detector(self.model, [self.output, self.crops]), shape[0] * shape[1]
        total = -(-2 * len(_HARD_BOXES) // rows) * rows
        shares = np.sort(np.random.default_rng(0).random((total, 2, 2)), 1).reshape(-1, 4)
        shares[: len(_HARD_BOXES)] = np.array(_HARD_BOXES)
        for each in (shares * extent(self.rules, *image_size(self.info.inputs[0])[::-1])).reshape(-1, *shape):
            given = {**feeds, BOXES: each.astype(np.float32), COUNT: np.full((shape[0], 1), shape[1], np.int32)}
            self.report.synthetic_detections += self._compare({**given, **tail.run(given)})
            self.report.scenes += 1

    def _compare(self, run: Arrays) -> int:
        """Returns how many detections there were."""
        (given,), counts = self.info.inputs, run["num_detections"].ravel()
        wanted = replace(self.theirs.inputs[0], interpolation="opencv_linear")
        frames = run[given.name] if str(given.layout).startswith("n") else run[given.name][None]
        crops = run[self.crops].reshape(len(counts), -1, *wanted.shape[1:])
        for image, count in enumerate(counts):
            frame = as_rgb(frames[image], given)
            for row, window in enumerate(crop_windows(run["detection_boxes"][image, :count], self.rules).tolist()):
                self._compare_crop(frame, window, wanted, crops[image, row])
                self._compare_values(crops[image, row], run[self.output][image, row])
        return int(counts.sum())

    def _compare_crop(self, frame: Array, window: list[int], feed: Feed, found: Array) -> None:
        left, top, right, bottom = window
        crop, size = frame[top:bottom, left:right], (right - left, bottom - top)
        fit = transform_for(size, feed)
        if fit.resized_size != transform_for(tuple(map(Fraction, size)), feed).resized_size:  # type: ignore[arg-type]
            return  # the host's floats lose a pixel of this letterbox, as its framework's do
        if not fit.is_letterbox:  # the host's own centre crop only approximates OpenCV on a long strip
            (x, y), (width, height) = np.negative(fit.offset).astype(int), fit.input_size
            crop, feed = cv2.resize(crop, fit.resized_size)[y : y + height, x : x + width], replace(feed, fit="stretch")
        expected = to_input(crop, feed).astype(np.float32)
        deviations = np.reshape(feed.std, (-1, 1, 1) if "chw" in str(feed.layout) else -1)
        if not (levels := np.max(np.abs(found - expected) * deviations) / feed.scale) <= _GREY_LEVELS:
            self.report.fail(f"the crop of the box {window} differs from the host's by {levels:.3g} grey levels")

    def _compare_values(self, crop: Array, found: Array) -> None:
        classifier, batch = self.theirs.classification, self.theirs.batch[0]
        feeds = {self.theirs.inputs[0].name: np.repeat(crop[None], batch, 0)}
        expected = self.network.run(feeds)[self.read].reshape(batch, -1)[0].astype(np.float32)
        expected = probabilities(expected, classifier.activation) if classifier else expected
        result = measure(expected, found, self.tolerance, kind="probability" if classifier else "")
        self.report.record_cosine(result.cosine)
        if result.fault:
            self.report.fail(f"`{self.output}` differs from the second network's own result, with {result.fault}")
