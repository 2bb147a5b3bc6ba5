"""A fix offers `recipe apply` only where that helps, and names no opset or release that fails too."""

import onnx
import pytest

import recipe_engine
from tests.graph.support import parse

BYTE_SUM = "g (uint8[1,4] x) => (float[1,4] y) { twice = Add(x, x) y = Cast<to = 1>(twice) }"
FLOAT_MOD = "g (float[1,4] x) => (float[1,4] y) { y = Mod<fmod = 1>(x, x) }"
BITS = "g (int32[1,4] x) => (int32[1,4] y) { y = BitwiseNot(x) }"


@pytest.fixture
def saved(tmp_path):
    def save(text, opset=13):
        onnx.save(parse(text, opset), tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return save


@pytest.mark.parametrize(("text", "target"), [(BYTE_SUM, "8.5"), (BYTE_SUM, "8.2"), (FLOAT_MOD, "8.4")])
def test_what_apply_cannot_remove_is_never_sent_to_apply(text, target, saved):
    path = saved(text)
    report = recipe_engine.check(path, target=target)
    assert report.blockers and "recipe apply" not in str(report)
    with pytest.raises(recipe_engine.ConversionError) as caught:
        recipe_engine.apply("generic", path, target=target)
    assert "recipe apply" not in str(caught.value)


def test_each_blocker_is_judged_on_its_own(saved):
    text = "g (float[1,4] x) => (float[1,4] y) { rest = Mod<fmod = 1>(x, x) y = Mish(rest) }"
    fixes = {each.op: each.fix for each in recipe_engine.check(saved(text, 18), target="8.4").blockers}
    assert fixes["Mish"].startswith("recipe apply")
    assert fixes["Mod"].endswith("or choose --target 8.5")


def test_no_opset_is_advised_that_lacks_the_operator(saved):
    with pytest.raises(recipe_engine.ConversionError) as caught:
        recipe_engine.apply("generic", saved(BITS, 18), target="8.5")
    assert "without BitwiseNot" in caught.value.help
    assert "opset 17" not in caught.value.help and "newer" not in caught.value.help
