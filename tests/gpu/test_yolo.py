"""Each task's post-processing as a real engine, behind a few convolutions, against the framework's own results."""

import pytest

import recipe_engine
from recipe_engine.runtime.runner import Engine

from ..support.yolos import assert_equals_framework, run_on, source_of, stored
from .support import NEEDS_A_GPU, OPTIONS, TARGET, timing_cache

pytestmark = NEEDS_A_GPU


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("v8", "jetpack-4.6.1"),
        ("v11_seg_one_class", TARGET.name),
        ("v11_pose", TARGET.name),
        ("v11_obb", TARGET.name),
        ("v26_free_seg", "jetpack-4.6.1"),
        ("v11_nms_obb", "jetpack-4.6.1"),
    ],
)
def test_an_engine_detects_what_the_framework_does(name, target, convert, tmp_path):
    pictures, expected = stored(name)
    result = convert(source_of(name, tmp_path), target=target)
    cache = timing_cache("yolo", tmp_path.parent)
    with Engine(recipe_engine.build(result.model, target=TARGET.name, timing_cache=cache, **OPTIONS).engine) as engine:
        for outputs, wanted in zip(run_on(engine, result.info, pictures), expected, strict=True):
            assert_equals_framework(outputs, wanted)
