"""Which TensorRT Python would import, found without importing it."""

from __future__ import annotations

import importlib.util
import re
from pathlib import Path

_VERSION_LINE = re.compile(r"""^__version__\s*=\s*["'](\d+\.\d+(?:\.\d+)?)""", re.MULTILINE)
_RECORD = re.compile(
    r"(?:nvidia_)?tensorrt(?:_cu\d+)?(?:_bindings)?-(\d+\.\d+(?:\.\d+)?).*\.(?:dist|egg)-info", re.IGNORECASE
)


def module_file(name: str) -> Path | None:
    """None also for a bare folder of that name, which Python would take for a namespace package."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin else None


def tensorrt_version() -> str | None:
    """From the module's source, as on a Jetson; else from the bindings that it wraps; else from pip's record."""
    module = module_file("tensorrt")
    if module is None:
        return None
    for source in (module, module_file("tensorrt_bindings")):
        if source and (found := _VERSION_LINE.search(_python_source(source))):
            return found[1]
    folder = module.parent.parent if module.stem == "__init__" else module.parent
    records = (_RECORD.fullmatch(path.name) for path in sorted(folder.glob("*-info")))
    return next((record[1] for record in records if record), None)


def _python_source(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace") if path.suffix == ".py" else ""
    except OSError:
        return ""
