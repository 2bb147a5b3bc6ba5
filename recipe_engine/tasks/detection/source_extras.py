"""A source that holds each box with all that belongs to it in one row of a table, before its selection and after."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from recipe_engine.errors import VerificationError
from recipe_engine.graph.ir import Array
from recipe_engine.metadata import Detection
from recipe_engine.standalone.detections import Detections
from recipe_engine.standalone.extras import COEFFICIENTS, PROTOTYPES, extra_names, gathered
from recipe_engine.tasks.detection.source_outputs import read_source

_PLAIN = 6  # columns for the box, the score and the class


def as_table(boxes: Array, scores: Array, extras: Mapping[str, Array]) -> Array:
    """One image's `raw_table`."""
    if "angles" in extras:
        boxes = np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
    rest = [values.reshape(len(boxes), -1) for name, values in extras.items() if name != PROTOTYPES]
    return np.hstack([boxes, scores, *rest])


def read_with_extras(outputs: Sequence[Array], rules: Detection, like: Detections, size: Array) -> Detections:
    """As `read_source`. Extras are the columns after the class, and prototypes an output of their own."""
    if not extra_names(rules):
        return read_source(outputs, rules, like, size)
    table, *others = sorted((values.astype(np.float32) for values in outputs), key=np.ndim)
    shapes: dict[str, Sequence[int]] = {"keypoints": rules.keypoints} if rules.keypoints else {}
    extras = {}
    if rules.angles:
        shapes["angles"] = ()
    if rules.masks and others and others[-1].ndim >= 3:
        extras[PROTOTYPES] = others[-1].reshape(others[-1].shape[-3:])
        shapes[COEFFICIENTS] = extras[PROTOTYPES].shape[:1]
    ends = np.cumsum([_PLAIN, *map(math.prod, shapes.values())])
    if table.shape[-1:] != (ends[-1],) or len(shapes) != len(extra_names(rules)):
        raise VerificationError(
            f"no output of the source holds boxes, scores, classes and then {' and '.join(extra_names(rules))}",
            help="check the recipe's arguments of `detect`, or give --no-verify",
        )
    plain, *columns, _ = np.split(table.reshape(-1, ends[-1]), ends, axis=1)
    extras |= {name: part.reshape(-1, *shape) for (name, shape), part in zip(shapes.items(), columns, strict=True)}
    if rules.angles:
        centres, halves = plain[:, :2], plain[:, 2:4] / 2
        plain = np.hstack([centres - halves, centres + halves, plain[:, 4:]])
    found = read_source([plain], rules, like, size)
    return found.with_extras(gathered(extras, np.arange(len(found)), found.boxes, rules))
