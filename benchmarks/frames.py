"""A YOLO from a 1080p frame to boxes, against the usual way; and its NMS against EfficientNMS_TRT. Needs OpenCV."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

import recipe_engine
from benchmarks.engines import OPTIONS, RUNS
from benchmarks.sides import TARGET
from recipe_engine.graph.builder import Builder
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.files.models import load_model, save_model
from recipe_engine.graph.importing import import_model
from recipe_engine.images.loading import Picture, find_pictures, load_picture
from recipe_engine.runtime.runner import Engine
from recipe_engine.runtime.worker import Worker
from recipe_engine.standalone.detections import DETECTOR_OUTPUTS
from recipe_engine.standalone.preprocessing import to_input
from recipe_engine.steps.set_outputs import replace_outputs

FRAME = (1920, 1080)
SCORE, IOU, MOST = 0.25, 0.7, 300  # Ultralytics' defaults, and so the recipe's
SIDES = ("raw", "baseline", "ours", "efficient", "frame")


def build_all(export: Path, work: Path) -> None:
    """The raw export fills the timing cache, while the other models are written."""

    def write(side: str) -> None:
        path = work / f"{side}.onnx"
        if path.exists():
            return
        if side == "baseline":
            _add_plugin(export, path)
        else:
            settings = {"target": TARGET, "precision": "fp16", "frame": FRAME if side == "frame" else None}
            settings["parameters"] = {"nms": side} if side == "efficient" else {}
            recipe_engine.apply(None, export, output=path, verify=False, build=False, **settings)

    def build(side: str) -> None:
        engine, cache = work / f"{side}.engine", work / f"{side}.cache"
        if engine.exists():
            return
        if side != "raw":
            shutil.copy(work / "raw.cache", cache)
        model = export if side == "raw" else work / f"{side}.onnx"
        built = recipe_engine.build(
            model, engine=engine, target=TARGET, precision="fp16", timing_cache=cache, **OPTIONS
        )
        print(f"built {engine.name} in {built.seconds:.0f} s", flush=True)

    with ThreadPoolExecutor() as threads:
        first = threads.submit(build, "raw")
        for side in SIDES[1:]:
            write(side)
        first.result()
    for side in SIDES[1:]:  # builders side by side take turns on the GPU, and disturb one another
        build(side)


def _add_plugin(export: Path, path: Path) -> None:
    model = import_model(load_model(export))
    (output,), ops = model.graph.outputs, Builder(model, "baseline")
    rows = ops.Transpose(output, perm=[0, 2, 1])
    settings = {"score_threshold": SCORE, "iou_threshold": IOU, "max_output_boxes": MOST}
    settings |= {"background_class": -1, "score_activation": 0, "box_coding": 1}
    kinds = [(np.int32, (1, 1)), (np.float32, (1, MOST, 4)), (np.float32, (1, MOST)), (np.int32, (1, MOST))]
    parts = [ops.part(rows, 2, 0, 4), ops.part(rows, 2, 4, output.dims[1])]
    results = ops.plugin("EfficientNMS_TRT", parts, settings, kinds)
    replace_outputs(model, dict(zip(DETECTOR_OUTPUTS, results, strict=True)))
    save_model(export_model(model), path)


class UsualWay:
    """OpenCV around the raw engine, in one process and with pinned buffers, as in NVIDIA's samples."""

    def __init__(self, path: Path) -> None:
        worker = Worker(print)
        loaded = worker.load("tensorrt", str(path), [])
        self.worker, self.device, self.session = worker, worker._gpu(), worker._new_session()
        self.input, self.output = (np.empty(loaded[kind][0].shape, np.float32) for kind in ("inputs", "outputs"))
        self.output_name = loaded["outputs"][0].name
        (self.address,) = self.session.bind({loaded["inputs"][0].name: self.input}).values()
        self.device.pin(self.input)
        self.device.pin(self.output)

    def __call__(self, frame: Picture) -> np.ndarray:
        height, width = self.input.shape[2:]
        ratio = min(width / frame.shape[1], height / frame.shape[0])
        small = cv2.resize(frame, (round(frame.shape[1] * ratio), round(frame.shape[0] * ratio)))
        spare_x, spare_y = width - small.shape[1], height - small.shape[0]
        left, top = spare_x // 2, spare_y // 2
        boxed = cv2.copyMakeBorder(
            small, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT, value=[114] * 3
        )
        np.multiply(boxed.transpose(2, 0, 1), np.float32(1 / 255), out=self.input[0])

        self.device.copy_in(self.address, self.input)
        self.session.launch()
        self.session.copy_out({self.output_name: self.output})
        self.device.wait()

        scores = self.output[0, 4:].max(0)
        rows = self.output[0][:, scores > SCORE].T
        boxes = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]])
        classes = rows[:, 4:].argmax(1).astype(np.int32)
        kept = boxes[list(cv2.dnn.NMSBoxesBatched(boxes, scores[scores > SCORE], classes, SCORE, IOU))[:MOST]]
        return (np.hstack([kept[:, :2], kept[:, :2] + kept[:, 2:]]) - [left, top] * 2) / ratio


def _median_ms(results: Callable[[list[Picture]], Iterable[object]], frames: list[Picture]) -> float:
    """The median time from one result to the next."""
    stamps = [time.perf_counter() for _ in results(frames * (2 * RUNS // len(frames)))]
    return float(1000 * np.median(np.diff(stamps[RUNS // 2 :])))


def time_all(work: Path, photos: Path) -> None:
    frames = [cv2.resize(load_picture(path), FRAME) for path in find_pictures([photos])[:8]]
    with ThreadPoolExecutor() as threads:
        loading = threads.submit(recipe_engine.load, work / "frame.engine")
        engines = dict(zip(SIDES, threads.map(Engine, [work / f"{side}.engine" for side in SIDES]), strict=True))
    usual, ours = UsualWay(work / "raw.engine"), loading.result()
    print("boxes in each frame:", [(len(usual(frame)), len(ours(frame).detections)) for frame in frames])
    ways = {
        "The usual way": lambda frames: map(usual, frames),
        "`--frame`, one frame at a time": ours.predict,
        "`--frame`, with `overlap=True`": lambda frames: ours.predict(frames, overlap=True),
    }
    print("| Frame to boxes | ms | Frames a second |\n|---|---|---|")
    for name, way in ways.items():
        median = _median_ms(way, frames)
        print(f"| {name} | {median:.3f} | {1000 / median:.0f} |", flush=True)

    print("| Engine | ms |\n|---|---|")
    for side, engine in engines.items():
        (feed,) = engines["frame" if side == "frame" else "ours"].info.inputs
        times = engine.time({feed.name: to_input(frames[0], feed)[None]}, RUNS, cuda_graph=True)
        print(f"| {side} | {np.median(times[0]):.3f} |", flush=True)
    cv2.imwrite(str(work / "frame.png"), frames[0][..., ::-1])
    profile = recipe_engine.bench(work / "frame.engine", images=work / "frame.png", layers=True)
    print(profile.frame_to_results)
    for layer in sorted(profile.layers, key=lambda layer: -layer.mean_ms)[:12]:
        print(f"{layer.mean_ms:.4f} ms  {layer.name[:150]}", flush=True)


def verify_all(export: Path, work: Path, photos: Path) -> None:
    for side, source in (("ours", export), ("frame", work / "frame.onnx")):
        report = recipe_engine.compare(source, work / f"{side}.engine", images=photos)
        print(f"{side}: {report if report.ok else 'FAILED: ' + '; '.join(report.failures)}", flush=True)
