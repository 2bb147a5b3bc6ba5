import pytest

from recipe_engine.runtime.machine import why_not_buildable
from recipe_engine.targets.releases import resolve_target

TARGET = resolve_target(None)
OBSTACLE = TARGET.is_rtx or why_not_buildable(TARGET)
NEEDS_A_GPU = [pytest.mark.gpu, pytest.mark.skipif(bool(OBSTACLE), reason="needs TensorRT and a GPU")]
OPTIONS = {"tactic_sources": "edge_mask_convolutions,jit_convolutions", "workspace": 4096}
