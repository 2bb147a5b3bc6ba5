"""Which packages give this machine a TensorRT release, going by its platform, its Python and its driver."""

from __future__ import annotations

import os
import platform
import sys
from dataclasses import dataclass
from typing import Any

from recipe_engine.runtime.builder import driver_cuda
from recipe_engine.runtime.device import bindings_requirement
from recipe_engine.targets.releases import Target, all_series
from recipe_engine.targets.specs import parse_version
from recipe_engine.targets.tables import table

_ON_A_JETSON = (
    "JetPack brings its own TensorRT: `sudo apt install python3-libnvinfer`, "
    "and make the virtual environment with `--system-site-packages`"
)
_USUAL_CUDA = 12  # where no driver is found: it suits the most drivers


@dataclass(frozen=True)
class Host:
    platform: str  # as in releases.yaml, or jetson
    python: tuple[int, ...]
    cuda: tuple[int, int] | None  # the newest that the driver supports


def this_host() -> Host:
    is_jetson = os.path.exists("/etc/nv_tegra_release")
    name = "jetson" if is_jetson else f"{sys.platform}-{platform.machine().lower()}"
    return Host(name, sys.version_info[:2], driver_cuda())


def install_advice(target: Target) -> str:
    """For a build that cannot be made here."""
    host = this_host()
    bundling = "`recipe bundle` packs all that the target machine needs"
    if host.platform == "jetson" and target.python:
        return f"{bundling}; if that is this board, {_ON_A_JETSON}"
    line = None if target.python else pip_advice(_series_of(target), host)
    if line is None:
        return bundling
    return line if target.is_rtx else f"{bundling}; or, with a GPU here, {line}"


def runtime_advice(target: Target | None) -> str:
    """For running an engine of this release, or of any."""
    host = this_host()
    if host.platform == "jetson":
        return _ON_A_JETSON
    line = pip_advice(_series_of(target) if target else list(all_series()), host)
    return line or "pip has no such TensorRT for this platform, Python and driver, so use NVIDIA's container for it"


def _series_of(target: Target) -> list[Target]:
    """A bare major version stands for any of its series."""
    return [each for each in all_series() if each.satisfies(target.name)] if target.name.isdigit() else [target]


def pip_advice(candidates: list[Target], host: Host) -> str | None:
    """The line for the last of `candidates` that has a wheel for the host. Double quotes suit every shell."""
    for target in reversed(candidates):
        wheels = [wheel for wheel in table("releases")["wheels"] if _fits(wheel, target, host)]
        if not wheels:
            continue
        wheel = max(wheels, key=lambda each: (host.cuda is None and each["cuda"] == _USUAL_CUDA, each["cuda"]))
        pin = "" if target.is_rtx else "=={}.{}.*".format(*target.version)
        packages = " ".join(f'"{name}"' for name in [wheel["package"] + pin, *wheel.get("with", ())])
        line = f"`pip install {packages} {bindings_requirement(host.cuda or (wheel['cuda'], 0))}`"
        oldest = table("releases")["cuda_builds"][wheel["cuda"]]["driver"]
        return line if host.cuda else f"{line}, whose engines run with driver {oldest} or later"
    return None


def _fits(wheel: dict[str, Any], target: Target, host: Host) -> bool:
    needed = parse_version(table("releases")["cuda_builds"][wheel["cuda"]]["driver_cuda"])
    return (
        host.platform in wheel["platforms"]
        and target.satisfies(wheel["platforms"][host.platform])
        and host.python <= parse_version(target.pick(table("releases")["newest_wheel_python"]))
        and (host.cuda is None or host.cuda >= needed)
    )
