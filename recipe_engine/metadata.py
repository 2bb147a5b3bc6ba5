"""A converted model's metadata, so that later commands need nothing retyped."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import msgspec

from recipe_engine.errors import InputError

if TYPE_CHECKING:
    import onnx

KEY = "recipe_engine"
FORMAT = 2  # format 1 is the same with fewer keys, so a field's default is what a model without that key means
_Part = TypeVar("_Part")


@dataclass
class Feed:
    """How to fill one input. For an image, value = (pixel * scale - mean) / std, with pixels from 0 to 255."""

    name: str
    dtype: str
    shape: list[int]  # -1 for a ranged batch
    layout: str | None = None  # nchw, nhwc, chw, hwc, or nhw for NV12; None where the input is no image
    colours: str = "rgb"  # rgb, bgr or grey; for a frame also nv12_601 or nv12_709
    scale: float = 1.0
    mean: list[float] = field(default_factory=lambda: [0.0])
    std: list[float] = field(default_factory=lambda: [1.0])
    fit: str = "stretch"  # stretch, letterbox, crop, squash for a crop of the stretched image, line, or tile
    interpolation: str = "bilinear"  # bilinear, bicubic, opencv_linear or opencv_cubic
    pad: int = 0  # a letterbox's grey level
    align: str = "centre"  # or top_left, for a letterbox; or centre_floor, for a crop that rounds down
    crop_ratio: float = 1.0  # the share of the short side that a crop keeps
    guessed: list[str] = field(default_factory=list)  # the parameters that would settle what is only a guess
    needs_pixels: bool = False  # no image is fed until the user gives the range; earlier models get the guess
    sizes: list[list[int]] | None = None  # of a ranged input: the least and the most height and width; `shape` has OPT
    multiple: int = 1  # of which a ranged height and width must be

    @property
    def values(self) -> str:
        """What the input takes, in words."""
        words = f"{self.colours.upper()} pixels from 0 to {255 * self.scale:.4g}"
        if any(self.mean) or set(self.std) != {1}:
            mean, std = (",".join(f"{number:g}" for number in each) for each in (self.mean, self.std))
            words += f" with mean {mean} and std {std}"
        return words

    def mark(self, parameter: str, *, is_guess: bool) -> None:
        self.guessed = [name for name in self.guessed if name != parameter] + [parameter] * is_guess
        self.needs_pixels = is_guess if parameter == "pixels" else self.needs_pixels

    @property
    def guess_note(self) -> str | None:
        guesses = []
        if "pixels" in self.guessed and not self.needs_pixels:
            what = (
                "the normalisation that was put into the graph" if self.dtype == "uint8" else f"feeding {self.values}"
            )
            guesses.append((what, "--set pixels=raw|unit|signed|imagenet (or mean=... and std=...)"))
        if "fit" in self.guessed:
            what = f"a centre crop of {self.crop_ratio:g}" if self.fit == "crop" else f"fit={self.fit}"
            guesses.append((what, "--set fit=stretch|letterbox|crop (or crop_ratio=...)"))
        if not guesses:
            return None
        whats, ways = zip(*guesses, strict=True)
        return (
            f'for the input "{self.name}", {" after ".join(whats)} is a guess, since the source does not show how it '
            f"was trained; settle it with {' and '.join(ways)}"
        )


@dataclass
class Classification:
    """How to read a classifier's output."""

    output: str
    num_classes: int
    activation: str  # softmax or sigmoid for logits, none for probabilities
    top_k: int
    is_assumed: bool = False  # only the graph's shape suggests that these are classes


@dataclass
class Detection:
    """How to read a detector's outputs, and the rules that made them."""

    nms: str  # efficient, batched, portable or none; top_k where the best candidates are kept with no NMS
    box_order: str  # xyxy or yxyx
    box_units: str  # normalized, or pixels of the model's input
    num_classes: int
    first_class: int
    score_threshold: float
    iou_threshold: float
    max_detections: int
    max_per_class: int | None = None
    class_agnostic: bool = False
    level_sizes: list[int] | None = None
    level_top_k: int | None = None
    clip_after: list[float] | None = None  # a window, in the outputs' order and units
    drop_empty: bool = False
    keypoints: list[int] | None = None  # points of a detection, and values of a point
    angles: bool = False  # whether the boxes are rotated
    masks: str | None = None  # what a mask lies over: the whole `input`, or its `box`
    class_offset: float | None = None  # in pixels, where NMS keeps classes apart by shifting their boxes
    probiou_scale: float | None = None  # set where NMS is Fast NMS on the probabilistic IoU
    clips_outward_only: bool = False  # `clip_after` moves a side only where it reaches out of the window
    input_size: list[int] | None = None  # width and height, where a field above needs them
    ranks_best_class: bool = False  # the budget of candidates counts boxes, and not box and class pairs
    classes: list[int] | None = None  # the only ones that are detected
    embeddings: int | None = None  # the length of each detection's embedding, from a chained network
    attributes: int | None = None  # the classes of a chained classifier

    @property
    def is_chained(self) -> bool:
        return bool(self.embeddings or self.attributes)


@dataclass
class Dense:
    """How to read the output of a model that segments, estimates depth, gives an image or reads text."""

    output: str
    layout: str  # of that output: nhw, nchw or nhwc; for text, ntc or tnc
    num_classes: int = 0  # for text, with the blank
    resize: str = "bilinear"  # how the framework brings the map to the image's size; see standalone/maps.py
    scores: str | None = None  # a segmenter's inner tensor [B, C, H, W] that the class map is the ArgMax of
    source_scores: str | None = None  # the source's tensor that those are made from
    source_layout: str = "nchw"
    threshold: float | None = None  # where that has one channel
    first_label: int = 0  # the value of class 0 in the label maps that the model was trained on
    scale: int = 1  # of an image: how many times larger the output is
    margin: int = 0  # the input's pixels that a tile needs on each side of those that it gives


class SourceMap(TypedDict, total=False):
    """How verification maps the source onto the converted model."""

    inputs: list[Feed]
    batched_inputs: list[str]
    fixed_inputs: dict[str, Any]  # the values of the inputs that became constants
    outputs: dict[str, str]  # the source's names of the outputs that a recipe chose
    cut: dict[str, Any] | None  # a detector's; see tasks/detection/cut.py


class Quantization(TypedDict, total=False):
    quantization: str  # explicit for Q/DQ nodes, or implicit for a calibration cache, which the rest describes
    scales: dict[str, float]
    fused: list[str]  # the tensors that never leave a kernel
    layers: dict[str, int]  # each INT8 node, and the axis of its weights' scales


class Frame(TypedDict, total=False):
    """The model between the nodes of `--frame`."""

    tensors: dict[str, str]  # the inner name of its input, and of each output that is mapped
    input: Feed
    detection: Detection | None
    corners: dict[str, Any] | None
    rows: list[int] | None  # see runtime/rows.py


class Origin(TypedDict, total=False):
    """What repeats a conversion. A file is its size and hash; up to 0.2.0, it was a path from the model's folder."""

    source: dict[str, Any] | str
    source_sha256: str
    recipe_file: dict[str, Any] | str | None
    options: dict[str, Any]


@dataclass
class ModelInfo:
    recipe: str
    recipe_version: str
    recipe_sha256: str
    engine_version: str
    target: str
    precision: str  # fp32, tf32, fp16 or int8
    parameters: dict[str, Any]
    inputs: list[Feed]
    batch: list[int]  # smallest, usual and largest
    task: str = "other"  # a name in tasks/registry.py
    detection: Detection | None = None
    classification: Classification | None = None
    dense: Dense | None = None
    labels: dict[str, str] = field(default_factory=dict)  # class names, by class number
    attribute_labels: dict[str, str] = field(default_factory=dict)  # those of a chained classifier
    fp32_nodes: list[str] = field(default_factory=list)  # what an FP16 build must leave in FP32
    measured_inputs: int = 0  # on how many the tensors' ranges were measured, to choose those nodes
    fp16_needs: list[str] = field(default_factory=list)  # those of them that FP16 would spoil, and not only round
    fp16_routes: dict[str, bool] = field(default_factory=dict)  # whether each is right; see precision/fp16/routes.py
    int8: Quantization = field(default_factory=lambda: Quantization())
    build: dict[str, Any] = field(default_factory=dict)  # defaults for the fields of BuildOptions
    source: SourceMap = field(default_factory=lambda: SourceMap())
    frame: Frame | None = None
    origin: Origin = field(default_factory=lambda: Origin())
    finishing: dict[str, Any] | None = None  # only as built: how the host finishes NMS; see standalone/finishing.py
    format: int = FORMAT

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "format": FORMAT}

    @classmethod
    def from_text(cls, text: str) -> ModelInfo:
        try:
            document = json.loads(text)
            if (found := document["format"]) > FORMAT:
                message = f"this model's metadata has format {found}, and this release reads {FORMAT}"
                raise InputError(message, help="upgrade recipe-engine")
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise _damaged(error) from None
        return from_json(cls, document)


def from_json(kind: type[_Part], document: Any) -> _Part:
    """Unknown keys are ignored, since later releases may add some within a format."""
    try:
        return msgspec.convert(document, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _damaged(error) from None


def _damaged(error: Exception) -> InputError:
    advice = "convert the source again with `recipe apply`"
    return InputError(f"the model's {KEY} metadata is damaged ({error})", help=advice)


def inner_info(info: ModelInfo) -> ModelInfo:
    """The metadata of the model between the nodes of `--frame`."""
    if not info.frame:
        return info
    feed, cut = info.frame["input"], info.source.get("cut")
    return replace(
        info,
        inputs=[feed],
        detection=info.frame["detection"],
        source={**info.source, "cut": cut and {**cut, "corners": info.frame["corners"]}},
        int8=with_scale_renamed(info.int8, info.frame["tensors"][feed.name], feed.name),
        frame=None,
    )


def with_scale_renamed(int8: Quantization, old: str, new: str) -> Quantization:
    if old not in int8.get("scales", ()):
        return int8
    return {**int8, "scales": {new if name == old else name: scale for name, scale in int8["scales"].items()}}


def read_info(model: onnx.ModelProto) -> ModelInfo | None:
    """The model's metadata, or None where `recipe apply` did not write the model."""
    return next((ModelInfo.from_text(entry.value) for entry in model.metadata_props if entry.key == KEY), None)


def write_info(model: onnx.ModelProto, info: ModelInfo) -> None:
    entry = next((entry for entry in model.metadata_props if entry.key == KEY), None) or model.metadata_props.add()
    entry.key, entry.value = KEY, json.dumps(info.to_json(), sort_keys=True)
