import os
from pathlib import Path

import pytest

from recipe_engine.runtime.machine import why_not_buildable
from recipe_engine.targets.releases import resolve_target

TARGET = resolve_target(None)
OBSTACLE = TARGET.is_rtx or why_not_buildable(TARGET)
NEEDS_A_GPU = [pytest.mark.gpu, pytest.mark.skipif(bool(OBSTACLE), reason="needs TensorRT and a GPU")]
OPTIONS = {"tactic_sources": "edge_mask_convolutions,jit_convolutions", "workspace": 4096}


def timing_cache(name, fallback):
    """RECIPE_TEST_CACHES may name a folder of timing caches, which grow."""
    return Path(os.environ.get("RECIPE_TEST_CACHES", fallback), f"{name}.cache")
