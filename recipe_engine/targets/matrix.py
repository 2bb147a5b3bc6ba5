"""What `recipe targets` shows."""

from __future__ import annotations

from typing import Any

from recipe_engine.targets.releases import Target, known_jetpacks, known_targets, resolve_target
from recipe_engine.targets.tables import operator_releases, table

_NMS_PLUGINS = ("EfficientNMS_TRT", "BatchedNMS_TRT")


def matrix() -> dict[str, Any]:
    return {
        "default": resolve_target(None).to_json(),
        "targets": [_row(target) for target in known_targets()],
        "jetpacks": [{**target.to_json(), "python": target.python} for target in known_jetpacks()],
    }


def _row(target: Target) -> dict[str, Any]:
    return {
        **target.to_json(),
        **{key: getattr(target, key) for key in ["max_opset", *table("releases")["properties"]]},
        "nms_plugins": [name for name in _NMS_PLUGINS if target.has_plugin(name)],
        "operators": sorted(op for op in operator_releases() if target.has_op(op)),
    }
