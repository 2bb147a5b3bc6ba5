"""A converted detector, as running, verifying and bundling see it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from PIL.Image import Image

from recipe_engine.errors import InputError
from recipe_engine.graph.builder import Builder
from recipe_engine.images.datasets.base import DataSet
from recipe_engine.images.loading import RgbImage
from recipe_engine.metadata import ModelInfo
from recipe_engine.standalone.detections import (
    Detections,
    extent,
    output_names,
    read_detections,
)
from recipe_engine.standalone.finishing import UNFINISHED, TooCrowded, finish
from recipe_engine.standalone.image_extras import in_image
from recipe_engine.standalone.matching import DetectionMatcher
from recipe_engine.standalone.preprocessing import ImageTransform, image_size
from recipe_engine.standalone.tolerances import FP16, Tolerance
from recipe_engine.tasks.agreement import Agreement
from recipe_engine.tasks.base import Inference, Route, Task
from recipe_engine.tasks.detected import DetectedObjects
from recipe_engine.tasks.detection.agreement import DetectionAgreement
from recipe_engine.tasks.detection.budgets import candidate_limit
from recipe_engine.tasks.detection.chained import ChainedJudge
from recipe_engine.tasks.detection.class_scores import boxes_per_class, top_k_per_class
from recipe_engine.tasks.detection.cut import cut_of
from recipe_engine.tasks.detection.description import detect
from recipe_engine.tasks.detection.drawing import draw_detections
from recipe_engine.tasks.detection.finishing import with_finishing
from recipe_engine.tasks.detection.frame import FrameMap, frame_faults
from recipe_engine.tasks.detection.judge import DetectionJudge
from recipe_engine.tasks.detection.levels import join_levels
from recipe_engine.tasks.detection.regions.heads import pool_regions, region_keypoints, region_masks
from recipe_engine.tasks.detection.regions.judge import TwoStageJudge
from recipe_engine.tasks.detection.regions.proposals import propose
from recipe_engine.tasks.judging import Arrays, Judge, Setting
from recipe_engine.tasks.metrics import FAIR_THRESHOLD, PUBLISHED_THRESHOLD, Metric
from recipe_engine.tasks.prediction import Prediction

_SAMPLE_CANDIDATES = 2000  # boxes that a bundle keeps, to tell a tie from a fault


class DetectionTask(Task):
    name = "detection"
    verbs = (
        detect,
        join_levels,
        top_k_per_class,
        boxes_per_class,
        propose,
        pool_regions,
        region_masks,
        region_keypoints,
    )
    reader = "detector"
    splits_by_image = draws = maps_to_frame = True
    file_for_each = "detections.png"
    takes_noise = False
    noise_warning = "the input is noise, and the time of NMS depends on the image: give --images"
    weak_sample_note = (
        f"the sample has no detection scored {FP16.confident} or more, so the self-check shows little: give --images"
    )

    def __init__(self, info: ModelInfo) -> None:
        assert info.detection
        self.info, self.rules, self.cut = info, info.detection, cut_of(info)
        nms = "no NMS" if self.rules.nms == "top_k" else f"nms={self.rules.nms}"
        self.summary = f"a detector of {self.rules.num_classes} class{'es' * (self.rules.num_classes > 1)} ({nms})"
        self.class_numbers = range(self.rules.first_class, self.rules.first_class + self.rules.num_classes)
        if self.cut:
            traced = (name for trace in self.cut.traces or () for name in trace.tensors)
            self.pinned = (*self.cut.tensors.values(), *self.cut.shared, *traced)
            is_one_stage = not self.cut.source_stages
            self.post_processing_starts = (self.cut.tensors["raw_boxes"], self.cut.tensors["raw_scores"]) * is_one_stage
        if self.cut and self.rules.nms != "none":
            roles = ("boxes", "keys", "decoded_angles")
            self.watched = tuple(self.cut.tensors[role] for role in roles if role in self.cut.tensors)

    def _read(self, outputs: Arrays, image: int) -> Detections:
        for name in output_names(self.rules):
            if name not in outputs:
                raise InputError(
                    f"the model's metadata says that it is a detector, but it has no output `{name}`",
                    help="it was edited after `recipe apply`: convert the source again",
                )
        return read_detections({name: values[image : image + 1] for name, values in outputs.items()}, self.rules)[0]

    def decode(self, inference: Inference, image: int, transform: ImageTransform, blank: Prediction) -> Prediction:
        found = self._read(inference.outputs, image)
        is_finite = np.isfinite(found.boxes.sum(1, float) + found.scores + found.extras.get("angles", 0))
        if not is_finite.all():
            found = found.only(is_finite)
            inference.note("detections that are not finite are left out; in FP16, a layer may have overflowed")
        columns = in_image(found, self.rules, transform)
        names = {"_labels": inference.labels, "_attribute_labels": self.info.attribute_labels}
        columns |= {"scores": found.scores, "class_ids": found.classes, "_masks": columns.pop("masks", None), **names}
        return replace(blank, detections=DetectedObjects(**columns))

    def as_run(self, model: onnx.ModelProto, info: ModelInfo, route: Route) -> onnx.ModelProto:
        if route != "cpu" and info.parameters.get("count_candidates") is False:
            return model
        return with_finishing(model, info, route)

    def complete(self, outputs: Arrays, image: int, name: str) -> None:
        try:
            finish(outputs, image, self.info.finishing)
        except TooCrowded as error:
            raise InputError(f"NMS cannot be exact on {name}: {error.args[0]}", help=error.args[1]) from None

    def engine_note(self) -> str | None:
        is_limited = self.cut and (self.cut.traces or candidate_limit(self.rules, self.cut.budgets))
        if self.info.finishing or not is_limited:
            return None
        return (
            "this engine cannot tell when a crowded frame reaches a limit of its NMS; "
            "convert its source again, without --set count_candidates=false"
        )

    def draw(self, image: RgbImage, prediction: Prediction) -> Image:
        return draw_detections(image, prediction.detections or ())

    def map_to_frame(self, ops: Builder, transform: ImageTransform) -> tuple[ModelInfo | None, dict[str, str]]:
        assert self.cut
        return FrameMap(self.info, transform).add_nodes(ops, self.cut)

    def frame_faults(self, inner: Task, before: Arrays, outputs: Arrays, transform: ImageTransform) -> list[str]:
        assert isinstance(inner, DetectionTask)
        return list(frame_faults(before, inner.rules, outputs, self.rules, transform))

    def metric(self, data: DataSet, labels: Mapping[int, str]) -> Metric:
        from recipe_engine.tasks.detection.metric import DetectionMetric  # only this needs pycocotools

        assert self.class_numbers
        return DetectionMetric(data, self.rules, self.class_numbers, labels)

    def as_published(self) -> Task | None:
        plan = self.info.finishing
        if self.rules.score_threshold <= FAIR_THRESHOLD or not (plan and plan["rules"]):
            return None
        plan = plan | {"rules": plan["rules"] | {"score_threshold": PUBLISHED_THRESHOLD}, "most_pairs": None}
        return _OnTheHost(replace(self.info, finishing=plan))

    def agreement(self) -> Agreement:
        return DetectionAgreement(self.cut) if self.cut else Agreement()

    def judge(self, setting: Setting) -> Judge:
        if self.cut is None:
            advice = "put the engine's .json file beside it, or convert the source again with `recipe apply`"
            raise InputError("the metadata does not say how this detector was cut from its source", help=advice)
        if self.rules.is_chained:
            alone = DetectionTask(replace(self.info, detection=replace(self.rules, embeddings=None, attributes=None)))
            return ChainedJudge(alone.judge(setting), self.rules, self.info.inputs[0].name, setting)
        return (TwoStageJudge if self.cut.source_stages else DetectionJudge)(self.info, self.cut, setting)

    def departures_from(self, pinned: Sequence[Mapping[str, Any]], outputs: Arrays, tolerance: Tolerance) -> list[str]:
        boxes, scores, classes = (np.array([item[key] for item in pinned], float) for key in ("box", "score", "class"))
        found = self._read(outputs, 0).with_extras({})
        size = next((image_size(feed) for feed in self.info.inputs if feed.layout), (1, 1))
        matcher = DetectionMatcher(self.rules, extent(self.rules, *size[::-1]), tolerance)
        if len(matcher.pairs(Detections(boxes.reshape(-1, 4), scores, classes), found)[0]) == len(found) == len(pinned):
            return []
        rows = zip(found.boxes.astype(float).round(4).tolist(), found.scores, found.classes, strict=True)
        lines = [f"- {{box: {box}, score: {score:.4f}, class: {number}}}" for box, score, number in rows]
        return [f"{len(pinned)} detection(s) are pinned, and the result gives these {len(found)}:", *lines]

    def sample_strength(self, outputs: Arrays) -> float:
        """The confident detections, since those are what every precision is held to."""
        return int((self._read(outputs, 0).scores >= FP16.confident).sum())

    def evidence(self, watched: Arrays) -> Arrays:
        if not (self.cut and watched):
            return {}
        boxes, keys, *angles = (watched[name][0] for name in self.watched)
        best = np.argsort(-keys.max(1))[:_SAMPLE_CANDIDATES]
        return {
            "candidate_boxes": self.cut.corners.on_host(boxes[best]),  # unclipped, as NMS compared them
            "candidate_scores": self.cut.activated(keys[best]),
            **({"candidate_angles": angles[0][best]} if angles else {}),
        }


class _OnTheHost(DetectionTask):
    """Every image's NMS is done on the host, under the rules of the plan for finishing it."""

    def complete(self, outputs: Arrays, image: int, name: str) -> None:
        outputs[UNFINISHED][image, 0] = 1
        super().complete(outputs, image, name)
