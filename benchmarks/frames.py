"""A YOLO from a 1080p frame to boxes, against the usual way; and its NMS against EfficientNMS_TRT."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import recipe_engine
from benchmarks.engines import OPTIONS, RUNS
from benchmarks.kernels import print_kernels
from benchmarks.sides import TARGET
from benchmarks.usual_way import IOU, MOST, SCORE, Detector, Embedder, in_threads
from recipe_engine.graph.builder import Builder
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.files.models import load_model, save_model
from recipe_engine.graph.importing import import_model
from recipe_engine.images.loading import RgbImage, find_images, load_image
from recipe_engine.images.video import decoded_frames, write_video
from recipe_engine.metadata import inner_info, read_info
from recipe_engine.runtime.engine import Engine
from recipe_engine.runtime.session import WARM_UP_RUNS
from recipe_engine.standalone.detections import DETECTOR_OUTPUTS
from recipe_engine.standalone.preprocessing import to_input
from recipe_engine.standalone.tolerances import FP16, measure
from recipe_engine.verbs.graph_passes import replace_outputs

FRAME = (1920, 1080)
_ROUNDS = 3  # in which the ways take turns
_PARAMETERS = {"nv12": {"frame_colours": "nv12_709"}, "portable": {"nms": "portable"}}
SIDES = ("raw", "baseline", "ours", "frame", *_PARAMETERS)
PEOPLE, _VIDEO_FRAMES = 16, 600


def build_all(export: Path, work: Path, sides: Sequence[str], jobs: int) -> None:
    """The raw export fills the timing cache, unless the work folder has that already."""

    def write(side: str) -> None:
        path = work / f"{side}.onnx"
        if path.exists():
            return
        if side == "baseline":
            _add_plugin(export, path)
        else:
            settings = {"target": TARGET, "precision": "fp16", "frame": FRAME if side in ("frame", "nv12") else None}
            settings["parameters"] = _PARAMETERS.get(side, {})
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

    for side in set(sides) - {"raw"}:
        write(side)
    if not (work / "raw.cache").exists():
        build("raw")
    with ThreadPoolExecutor(jobs) as threads:
        list(threads.map(build, sides))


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


def _stamps(results: Callable[..., Iterable[object]], *arguments: object) -> list[float]:
    return [time.perf_counter() for _ in results(*arguments)]


def time_all(work: Path, photos: Path, with_kernels: bool) -> None:
    frames = _frames(photos)
    built = {side: path for side in SIDES if (path := work / f"{side}.engine").exists()}
    _time_ways(built, frames)
    _time_video(built, frames, work / "frames.mp4")
    if (work / "chained.engine").exists():
        _time_chain(work, frames)
    engines = {side: Engine(path) for side, path in built.items()}
    info = engines["frame"].info
    assert info

    print("| Engine | Mean ms | Least | Most |\n|---|---|---|---|")
    (fitted,), feeds = inner_info(info).inputs, {}
    for side, engine in engines.items():
        feed = engine.info.inputs[0] if side in ("frame", "nv12") else replace(fitted, scale=1 / 255)
        feeds[side] = [{feed.name: to_input(frame, feed)[None]} for frame in frames]
        times = [np.median(engine.time(each, RUNS, cuda_graph=True)[0]) for each in feeds[side]]
        print(f"| {side} | {np.mean(times):.3f} | {min(times):.3f} | {max(times):.3f} |", flush=True)
    cv2.imwrite(str(work / "frame.png"), frames[0][..., ::-1])
    print(recipe_engine.bench(built["frame"], images=work / "frame.png").frame_to_results, flush=True)
    for side in ("baseline", "ours") if with_kernels else ():
        print_kernels(built[side], feeds[side][0])


def _time_ways(built: dict[str, Path], frames: list[RgbImage]) -> None:
    usual, ours, plain = Detector(built["raw"]), recipe_engine.load(built["frame"]), recipe_engine.load(built["ours"])
    buffers = [ours.buffer() for _ in frames]
    for buffer, frame in zip(buffers, frames, strict=True):
        buffer[...] = frame
    found = [ours(frame).detections for frame in frames]
    print("boxes in each frame:", [(len(usual(frame)), len(each)) for frame, each in zip(frames, found, strict=True)])
    overlapped = [each.detections for each in ours.predict(frames * 8, overlap=True)]
    # Not the boxes: among equal scores, EfficientNMS chooses anew on each run.
    first, second = ([[item.score for item in each] for each in results] for results in (found * 8, overlapped))
    print("overlap gives the same scores:", first == second)
    ways = {
        "The usual way": lambda frames: map(usual, frames),
        "The usual way, in three threads": in_threads(built["raw"]),
        "`load`, without `--frame`": plain.predict,
        "`--frame`, one frame at a time": ours.predict,
        "`--frame`, decoded into `buffer()`": lambda frames: ours.predict(buffers * (len(frames) // len(buffers))),
        "`--frame`, with `overlap=True`": lambda frames: ours.predict(frames, overlap=True),
    }
    _time_on_frames("Frame to boxes", ways, frames)


def _time_on_frames(title: str, ways: Mapping[str, Callable[..., Iterable[object]]], frames: list[RgbImage]) -> None:
    many = frames * (2 * RUNS // len(frames))
    _print_rounds(title, {name: partial(_stamps, way, many) for name, way in ways.items()})


def _print_rounds(title: str, ways: Mapping[str, Callable[[], list[float]]]) -> None:
    """Each way gives the times of its results. A median of their gaps would hide the stalls of a pipeline."""
    print(f"| {title} | ms | Frames a second | Each round |\n|---|---|---|---|")
    rounds = 1000 * np.array([[np.diff(way()[WARM_UP_RUNS:]).mean() for way in ways.values()] for _ in range(_ROUNDS)])
    for name, times in zip(ways, rounds.T, strict=True):
        print(f"| {name} | {np.median(times):.3f} | {1000 / np.median(times):.0f} | {times.round(2)} |", flush=True)


def _time_video(built: dict[str, Path], frames: list[RgbImage], video: Path) -> None:
    """A slow pan over a photo, which costs the decoder about what a camera's H.264 does."""
    if not video.exists():
        write_video(
            video, ((n, Image.fromarray(np.roll(frames[0], 3 * n, 1))) for n in range(_VIDEO_FRAMES)), Fraction(30)
        )

    def run(engine: Path) -> list[float]:
        stamps: list[float] = []
        recipe_engine.run(engine, video, on_prediction=lambda _: stamps.append(time.perf_counter()))
        return stamps

    ways = {"The decoder alone": partial(_stamps, decoded_frames, video)}
    ways |= {f"`recipe run`, {side}": partial(run, built[side]) for side in ("frame", "nv12") if side in built}
    _print_rounds("Video", ways)


def build_chain(export: Path, reid: Path, work: Path) -> None:
    settings = {"target": TARGET, "precision": "fp16", "verify": False, "build": False}
    first, second, chained = (work / f"{name}.onnx" for name in ("few", "reid", "chained"))
    if not chained.exists():
        crop = {"pixels": "imagenet", "task": "embedding", "fit": "stretch"}
        recipe_engine.apply(None, reid, output=second, batch=PEOPLE, parameters=crop, **settings)
        recipe_engine.apply(None, export, output=first, frame=FRAME, parameters={"max_detections": PEOPLE}, **settings)
        recipe_engine.chain(first, second, chained)
    for model in (second, chained):
        if not model.with_suffix(".engine").exists():
            built = recipe_engine.build(model, timing_cache=work / "raw.cache", **OPTIONS)
            print(f"built {built.engine.name} in {built.seconds:.0f} s", flush=True)


def _time_chain(work: Path, frames: list[RgbImage]) -> None:
    """Both sides embed 16 boxes in every frame: the usual way repeats those that it found."""
    detect, embed = Detector(work / "raw.engine"), Embedder(work / "reid.engine")
    (feed,) = read_info(load_model(work / "reid.onnx")).inputs

    def usual(frame: RgbImage) -> np.ndarray:
        boxes = np.resize(np.vstack([detect(frame).clip(0, np.tile(FRAME, 2) - 1), [0, 0, 150, 400]]), (PEOPLE, 4))
        return embed(frame, boxes, feed)

    with recipe_engine.load(work / "chained.engine") as ours:
        ways = {"Two engines, with OpenCV's crops": lambda frames: map(usual, frames), "`recipe chain`": ours.predict}
        _time_on_frames("Frame to embeddings", ways, frames)


def _frames(photos: Path) -> list[RgbImage]:
    return [cv2.resize(load_image(path), FRAME) for path in find_images([photos])[:8]]


def verify_all(export: Path, work: Path, photos: Path) -> None:
    for side in (each for each in ("ours", "frame", "nv12", "chained") if (work / f"{each}.engine").exists()):
        _print_verdict(side, export if side == "ours" else work / f"{side}.onnx", work / f"{side}.engine", photos)
    if (work / "chained.engine").exists():
        _verify_against_two_engines(work, _frames(photos))


def _verify_against_two_engines(work: Path, frames: list[RgbImage]) -> None:
    """The error against another box's embedding shows that the comparison can tell crops apart."""
    embed, (feed,) = Embedder(work / "reid.engine"), read_info(load_model(work / "reid.onnx")).inputs
    with recipe_engine.load(work / "chained.engine") as ours:
        found = [ours(frame).detections for frame in frames]
    boxes = (np.floor(each.boxes + 0.5) for each in found)
    expected = np.vstack([embed(*given, feed).copy() for given in zip(frames, boxes, strict=True)])
    embeddings = np.vstack([each.embeddings for each in found])
    result = measure(expected, embeddings, FP16, len(expected))
    others = [measure(*pair, FP16).rms_error for pair in zip(expected[1:], embeddings, strict=False)]
    print(
        f"chained, against OpenCV's crops and the ReID engine: {'FAILED: ' + result.fault if result.fault else 'ok'}; "
        f"{len(expected)} embeddings, with an RMS error of up to {result.rms_error:.2g}, "
        f"and of {min(others):.2g} or more against the next box's",
        flush=True,
    )


def _print_verdict(side: str, source: Path, engine: Path, photos: Path) -> None:
    report = recipe_engine.compare(source, engine, images=photos)
    print(f"{side}: {report if report.ok else 'FAILED: ' + '; '.join(report.failures)}", flush=True)
