"""Rank-1 and mAP of embeddings, by Market-1501's protocol."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from recipe_engine.errors import InputError
from recipe_engine.graph.ir import Array
from recipe_engine.images.datasets.base import DataSet, Example, tally
from recipe_engine.tasks.metrics import Accuracy, Metric
from recipe_engine.tasks.prediction import Prediction

_QUERIES_AT_ONCE = 256


class RetrievalMetric(Metric):
    """Each query ranks the gallery by the cosine, without the pictures of its own identity from its own camera."""

    def __init__(self, data: DataSet) -> None:
        if data.labelling == "objects":
            advice = "give a folder with `query` and `bounding_box_test`, or with a folder for each identity"
            raise InputError(f"embeddings are scored on identities, and {data.path} has boxes", help=advice)
        self.examples = data.examples
        # With a folder for each identity, every picture is a query against all the others.
        self.queries_are_gallery = data.labelling == "classes"
        if self.queries_are_gallery:
            self.examples = [replace(each, camera=index, is_query=True) for index, each in enumerate(data.examples)]
        self.seen: list[tuple[Example, Array]] = []
        self.not_finite: list[object] = []

    def add(self, example: Example, prediction: Prediction) -> None:
        vector = np.asarray(prediction.embedding, np.float64)
        if not np.isfinite(vector).all():
            self.not_finite.append(example.path)
            vector = np.full_like(vector, np.nan)
        self.seen.append((example, (vector / np.maximum(np.linalg.norm(vector), 1e-30)).astype(np.float32)))

    def result(self) -> Accuracy:
        queries = [pair for pair in self.seen if pair[0].is_query]
        gallery = [pair for pair in self.seen if self.queries_are_gallery or not pair[0].is_query]
        identities, cameras = np.array([(each.class_id, each.camera) for each, _ in gallery]).reshape(-1, 2).T
        vectors = np.array([vector for _, vector in gallery])
        first_ranks, precisions, unmatched = [], [], []
        for start in range(0, len(queries) if gallery else 0, _QUERIES_AT_ONCE):
            chunk = queries[start : start + _QUERIES_AT_ONCE]
            for (query, _), cosines in zip(chunk, np.array([vector for _, vector in chunk]) @ vectors.T, strict=True):
                same = identities == query.class_id
                counted = ~(same & (cameras == query.camera))
                if not (same & counted).any():
                    unmatched.append(query.path)
                    continue
                ranks = _ranks(cosines[counted], same[counted])
                first_ranks.append(ranks[0])
                precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
        if not precisions:
            advice = "each identity needs pictures from two cameras, or two pictures in its folder"
            raise InputError("no query has a match in the gallery", help=advice)
        metrics = {f"rank{rank}": float(np.mean(np.array(first_ranks) <= rank)) for rank in (1, 5)}
        notes = [
            *tally("query picture(s) have no match to find, and are left out", unmatched),
            *tally("embedding(s) are not finite and match nothing; a layer may overflow in FP16", self.not_finite),
        ]
        return Accuracy({"map": float(np.mean(precisions)), **metrics}, notes=notes)


def _ranks(cosines: Array, is_match: Array) -> Array:
    """Where the matches stand, from 1. A tie goes against them, so that equal embeddings do not score by file order."""
    order = np.lexsort((is_match, -np.nan_to_num(cosines, nan=-2)))
    return np.asarray(np.flatnonzero(is_match[order]) + 1)
