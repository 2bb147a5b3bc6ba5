"""Extras are what belongs to a detection beside its box, score and class: keypoints, an angle, a mask, an embedding.

They are held by name, with one row for each detection. Before NMS they have one row for each box, and a mask is still
its coefficients. `rules` has the attributes of `metadata.Detection`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .geometry import input_extent, x_first
from .nms import sigmoid
from .tolerances import CORNER_ERROR, Tolerance, measure

OUTPUT_PREFIX = "detection_"
COEFFICIENTS, PROTOTYPES = "mask_coefficients", "mask_prototypes"
CHAINED = ("embeddings", "attributes")  # what `recipe chain` computes from the crop of each box
_EDGE = 0.01  # of a mask's cell: this near a box's edge, rounding decides whether the cell is inside


def extra_names(rules: Any) -> "list[str]":
    return [name for name in ("keypoints", "angles", "masks", *CHAINED) if getattr(rules, name)]


def names_before_nms(rules: Any) -> "list[str]":
    """Also the further outputs of a model with nms=none."""
    names = [name for name in extra_names(rules) if name not in ("masks", *CHAINED)]
    return [*names, COEFFICIENTS, PROTOTYPES] if rules.masks == "input" else names


def gathered(before_nms: "Mapping[str, Any]", rows: Any, boxes: Any, rules: Any) -> "dict[str, Any]":
    """One image's extras for these rows, whose final boxes are `boxes`."""
    extras = {name: values[rows] for name, values in before_nms.items() if name != PROTOTYPES}
    if COEFFICIENTS in extras:
        prototypes = before_nms[PROTOTYPES]
        logits = np.tensordot(extras.pop(COEFFICIENTS), prototypes, 1)
        extras["masks"] = sigmoid(logits) * _inside(in_cells(boxes, prototypes.shape[1:], rules), prototypes.shape[1:])
    return extras


def in_units(extras: "Mapping[str, Any]", given: Any, wanted: Any) -> "dict[str, Any]":
    """Extras that follow the rules `given`, as they are under the rules `wanted`."""
    result = dict(extras)
    if "keypoints" in extras:
        result["keypoints"] = extras["keypoints"] * keypoint_factors(given, wanted)
    return result


def keypoint_factors(given: Any, wanted: Any) -> Any:
    return np.append(input_extent(wanted) / input_extent(given), 1)[: given.keypoints[1]].astype(np.float32)


def cells_per_unit(shape: Any, rules: Any) -> Any:
    """Along x and y, for masks of this height and width over the whole input."""
    return (np.array(shape[::-1]) / input_extent(rules)).astype(np.float32)


def in_cells(boxes: Any, shape: Any, rules: Any) -> Any:
    return x_first(boxes, rules).astype(np.float32) * np.tile(cells_per_unit(shape, rules), 2)


def _inside(cell_boxes: Any, shape: Any) -> Any:
    """[K, h, w]: a cell is inside a box if its top left corner is."""
    left, top, right, bottom = cell_boxes.T[:, :, None, None]
    y, x = np.arange(shape[0])[:, None], np.arange(shape[1])
    with np.errstate(invalid="ignore"):
        return ((x >= left) & (x < right)) & ((y >= top) & (y < bottom))


def differences(expected: Any, found: Any, rules: Any, tolerance: Tolerance) -> "dict[str, Any]":
    """For each extra that is expected, which of these matched `Detections` have it outside the tolerance."""
    checks = {"keypoints": _keypoints_agree, "angles": _angles_agree, "masks": _masks_agree}
    checks.update(dict.fromkeys(CHAINED, _chained_agree))
    with np.errstate(invalid="ignore"):
        return {
            name: ~checks[name](expected, found, rules, tolerance)
            if name in found.extras and found.extras[name].shape == values.shape
            else np.ones(len(expected), bool)
            for name, values in expected.extras.items()
        }


def _keypoints_agree(expected: Any, found: Any, rules: Any, tolerance: Tolerance) -> Any:
    wanted, boxes = expected.extras["keypoints"], x_first(expected.boxes, rules)
    gap = np.abs(found.extras["keypoints"] - wanted)
    allowed = np.maximum(CORNER_ERROR * input_extent(rules), 1e-5 * np.abs(wanted[..., :2]))
    if tolerance.box_iou:  # as far as a corner of a matched box may move
        allowed = np.maximum(allowed, (1 - tolerance.box_iou) / 2 * np.abs(boxes[:, None, 2:] - boxes[:, None, :2]))
    scores_agree = gap[..., 2:] <= tolerance.score * np.maximum(np.abs(wanted[..., 2:]), 1)
    return (gap[..., :2] <= allowed).all((1, 2)) & scores_agree.all((1, 2))


def _angles_agree(expected: Any, found: Any, rules: Any, tolerance: Tolerance) -> Any:
    return np.abs(found.extras["angles"] - expected.extras["angles"]) <= tolerance.score


def _masks_agree(expected: Any, found: Any, rules: Any, tolerance: Tolerance) -> Any:
    wanted = expected.extras["masks"]
    gap, shape = np.abs(found.extras["masks"] - wanted), wanted.shape[1:]
    area = np.full(len(wanted), np.prod(shape), float)
    if rules.masks == "input":  # cells that lie between the two boxes' edges may be in either mask alone
        margin = np.array([-_EDGE, -_EDGE, _EDGE, _EDGE])
        first, second = (in_cells(side.boxes, shape, rules) for side in (expected, found))
        in_both = _inside(first - margin, shape) & _inside(second - margin, shape)
        in_either = _inside(first + margin, shape) | _inside(second + margin, shape)
        gap, area = gap * (in_both | ~in_either), np.maximum(in_both.sum((1, 2)), 1)
    return (gap.max((1, 2)) if tolerance.is_exact else gap.sum((1, 2)) / area) <= tolerance.score


def crop_windows(boxes: Any, rules: Any) -> Any:
    """Left, top, right and bottom of each box's crop: the nearest whole pixels of the input, and at least one."""
    size = np.array(rules.input_size)
    corners = np.floor(in_cells(boxes, size[::-1], rules) + np.float32(0.5))
    starts = np.clip(corners[:, :2], 0, size - 1)
    return np.hstack([starts, np.clip(corners[:, 2:], starts + 1, size)]).astype(int)


def have_one_crop(first: Any, second: Any, rules: Any) -> Any:
    return (crop_windows(first.boxes, rules) == crop_windows(second.boxes, rules)).all(1)


def _chained_agree(expected: Any, found: Any, rules: Any, tolerance: Tolerance) -> Any:
    """A box that rounds to other pixels has another crop, so its values are not compared."""
    name, kind = ("embeddings", "") if rules.embeddings else ("attributes", "probability")
    rows = zip(expected.extras[name], found.extras[name])
    agree = np.array([not measure(wanted, got, tolerance, kind=kind).fault for wanted, got in rows], bool)
    return agree | ~have_one_crop(expected, found, rules)
