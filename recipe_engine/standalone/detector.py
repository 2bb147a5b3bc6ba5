"""What a bundle's scripts do with a detector's outputs. `model` is the bundle's model.json."""

from types import SimpleNamespace
from typing import Any

from .detections import (
    CANDIDATE_COUNT,
    extent,
    layout_faults,
    output_names,
    read_detections,
)
from .extras import CHAINED, have_one_crop
from .image_extras import in_image
from .matching import Candidates, DetectionMatcher
from .preprocessing import ImageTransform
from .tolerances import Tolerance

_KEYS = {"boxes": "box", "angles": "angle", "masks": "mask", "embeddings": "embedding"}


def describe(outputs: "dict[str, Any]", transform: ImageTransform, model: "dict[str, Any]", min_score: float) -> Any:
    rules = SimpleNamespace(**model["detection"])
    found = read_detections(outputs, rules)[0]
    found = found.only(found.scores >= min_score)
    columns, items = in_image(found, rules, transform), []
    for row, (score, number) in enumerate(zip(found.scores.tolist(), found.classes.astype(int).tolist())):
        item = {"score": score, "class_id": number, "label": model["labels"].get(str(number))}
        for name, values in columns.items():
            item[_KEYS.get(name, name)] = values[row].rle() if name == "masks" else values[row].tolist()
        items.append(item)
    return {"detections": items, "warnings": []}


def judge(
    sample: "dict[str, Any]", actual: "dict[str, Any]", model: "dict[str, Any]", tolerance: Tolerance
) -> "tuple[list[tuple[bool, str]], list[str]]":
    """The verdicts, and the outputs that they cover. `sample` has the expected outputs and the `evidence` arrays."""
    rules = SimpleNamespace(**model["detection"])
    if rules.nms == "none":  # the caller may apply any rules to these outputs, so they are compared as tensors
        return [], []
    matcher = DetectionMatcher(rules, extent(rules, *model["size"]), tolerance)
    among = None
    if "candidate_boxes" in sample:
        among = Candidates(sample["candidate_boxes"], sample["candidate_scores"], sample.get("candidate_angles"))
    verdicts = [(False, fault) for fault in layout_faults(actual, rules)]
    for expected, found in zip(read_detections(sample, rules), read_detections(actual, rules)):
        comparison = matcher.compare(expected, found, among)
        matched, total = comparison.tally(tolerance)
        if not len(expected) and not len(found):
            verdicts.append((True, "no detections, as expected; a sample with objects in it would check more"))
        else:
            is_vacuous = not len(comparison.matched) and not comparison.agrees
            verdicts.append((matched >= tolerance.share * total and not is_vacuous, str(comparison)))
        if any(name in found.extras for name in CHAINED):
            count = have_one_crop(comparison.matched, comparison.partners, rules).sum()
            verdicts.append((True, f"the second network is checked only on the {count} boxes with the expected crop"))
    # Scores at the threshold make the count of candidates differ, and it is no result.
    return verdicts, [*output_names(rules), CANDIDATE_COUNT]
