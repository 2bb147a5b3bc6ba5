"""Equal numbers or a refusal of our own, on onnx's operator cases: a seeded sample, and all of them when slow."""

from collections import Counter

import pytest

from .operator_cases import cases, check_batch, check_generic, check_opset, check_simplify, for_one_image


@pytest.fixture(scope="module", params=[120, pytest.param(None, marks=pytest.mark.slow)], ids=["sample", "all"])
def chosen(request):
    return list(cases(request.param))


def assert_mostly_equal(outcomes, share):
    """Refusing everything would pass each single case."""
    tally = Counter(outcomes)
    assert tally["equal"] >= max(30, share * tally.total()), tally


def test_fold_and_simplify(chosen):
    assert_mostly_equal(map(check_simplify, chosen), 0.95)


@pytest.mark.parametrize("opset", [9, 10, 11, 13, 17])
def test_to_an_opset_and_up_again(chosen, opset):
    assert_mostly_equal((check_opset(case, opset) for case in chosen), 0.45)


@pytest.mark.parametrize("target", ["7.1", "8.5", "rtx"])
def test_generic(chosen, target):
    assert_mostly_equal((check_generic(case, target)[0] for case in chosen if case.feeds), 0.4)


@pytest.mark.parametrize("batch", [3, "1:2:4"])
def test_each_image_gets_what_it_gets_alone(chosen, batch):
    assert_mostly_equal((check_batch(case, batch)[0] for case in filter(None, map(for_one_image, chosen))), 0.4)
