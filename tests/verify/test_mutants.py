"""A seeded share of `python -m benchmarks.mutants`."""

import numpy as np
import onnx
import pytest

from benchmarks.mutants import IMAGES, TARGETS, Subject, Tally, cases


def assert_none_passes(case, target, count):
    tally = Tally()
    tally.add(Subject(case, target, IMAGES), count, np.random.default_rng(0))
    assert tally.wrong.total() == count
    assert (tally.passed_wrongly, tally.failed_wrongly) == ([], [])


@pytest.mark.parametrize(("recipe", "target"), [("yolo_nms", "rtx"), ("reid_ibn", "7.1")])
def test_no_wrong_mutant_passes(recipe, target):
    assert_none_passes(next(cases([recipe])), target, 12)


@pytest.mark.slow
def test_no_wrong_mutant_of_any_recipe_passes():
    for index, case in enumerate(cases()):
        assert_none_passes(case, TARGETS[1 + index % 2], 4)


@pytest.mark.parametrize(
    ("recipe", "name", "op"),
    [("centerface", "detect/Ceil_1", "Sigmoid"), ("centernet_heads", "detect/ReduceMax", "ReduceMean")],
    ids=["a box that stands alone", "a box whose other classes score low"],
)
def test_damage_that_only_a_synthetic_case_shows_fails(recipe, name, op):
    subject = Subject(next(cases([recipe])), "7.1", IMAGES)
    mutant = onnx.ModelProto.FromString(subject.model.SerializeToString())
    next(node for node in mutant.graph.node if node.name == name).op_type = op
    assert subject.is_wrong(mutant) and not subject.passes(mutant)
