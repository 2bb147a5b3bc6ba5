"""A converted model's metadata, so that later commands need nothing retyped."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar

from recipe_engine.errors import InputError

if TYPE_CHECKING:
    import onnx
    from _typeshed import DataclassInstance

KEY = "recipe_engine"
FORMAT = 1
_Part = TypeVar("_Part", bound="DataclassInstance")


@dataclass
class Feed:
    """How to fill one input. For a picture, value = (pixel * scale - mean) / std, with pixels from 0 to 255."""

    name: str
    dtype: str
    shape: list[int]  # -1 for a ranged batch
    layout: str | None = None  # nchw, nhwc, chw or hwc; None where the input is no picture
    colours: str = "rgb"  # rgb, bgr or grey
    scale: float = 1.0
    mean: list[float] = field(default_factory=lambda: [0.0])
    std: list[float] = field(default_factory=lambda: [1.0])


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


@dataclass
class ModelInfo:
    recipe: str
    recipe_version: str
    recipe_sha256: str
    engine_version: str
    target: str
    precision: str  # fp32, tf32 or fp16
    parameters: dict[str, Any]
    inputs: list[Feed]
    batch: list[int]  # smallest, usual and largest
    task: str = "other"  # detection, embedding or other
    detection: Detection | None = None
    fp32_nodes: list[str] = field(default_factory=list)  # what an FP16 build must leave in FP32
    measured_inputs: int = 0  # on how many the tensors' ranges were measured, to choose those nodes
    build: dict[str, Any] = field(default_factory=dict)  # the recipe's defaults for the build options
    source: dict[str, Any] = field(default_factory=dict)  # how verification maps the source onto this model
    format: int = FORMAT

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_text(cls, text: str) -> ModelInfo:
        try:
            document = json.loads(text)
            if document["format"] > FORMAT:
                raise InputError(
                    f"this model's metadata has format {document['format']}, and this release reads {FORMAT}",
                    help="upgrade recipe-engine",
                )
            document["inputs"] = [from_json(Feed, feed) for feed in document["inputs"]]
            if document.get("detection"):
                document["detection"] = from_json(Detection, document["detection"])
            return from_json(cls, document)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(
                f"the model's {KEY} metadata is damaged ({error})", help="convert the source again with `recipe apply`"
            ) from None


def from_json(kind: type[_Part], document: dict[str, Any]) -> _Part:
    """Unknown keys are ignored, since later releases may add some within a format."""
    names = {item.name for item in fields(kind)}
    return kind(**{key: value for key, value in document.items() if key in names})


def read_info(model: onnx.ModelProto) -> ModelInfo | None:
    """The model's metadata, or None where `recipe apply` did not write the model."""
    return next((ModelInfo.from_text(entry.value) for entry in model.metadata_props if entry.key == KEY), None)


def write_info(model: onnx.ModelProto, info: ModelInfo) -> None:
    entry = next((entry for entry in model.metadata_props if entry.key == KEY), None) or model.metadata_props.add()
    entry.key, entry.value = KEY, json.dumps(info.to_json(), sort_keys=True)
