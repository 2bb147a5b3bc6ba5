"""What this machine can build and run."""

from __future__ import annotations

import functools
import importlib.util
import re
from dataclasses import dataclass

from recipe_engine.errors import BuildError
from recipe_engine.runtime.child import Child
from recipe_engine.targets.releases import Target

PRODUCTS = {"tensorrt": "TensorRT", "tensorrt_rtx": "TensorRT-RTX"}


@dataclass(frozen=True)
class Installation:
    module: str
    version: str = ""
    import_problem: str | None = None
    gpu_problem: str | None = None

    @property
    def label(self) -> str:
        return f"{PRODUCTS[self.module]} {self.version}".strip()

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(int(number) for number in re.findall(r"\d+", self.version)[:3])


def module_of(target: Target) -> str:
    return "tensorrt_rtx" if target.is_rtx else "tensorrt"


def installed(module: str) -> Installation | None:
    spec = importlib.util.find_spec(module)
    # A plain folder of that name has no origin, and is not TensorRT.
    return _probe(module, spec.origin) if spec and spec.origin else None


@functools.cache
def _probe(module: str, origin: str) -> Installation:
    try:
        with Child() as child:
            return Installation(module, **child.call("probe", module))
    except BuildError as error:
        return Installation(module, import_problem="; ".join([error.message, *error.details[-1:]]))


def why_not_buildable(target: Target) -> str | None:
    """None where `target`'s engine can be built here. Another patch of the same release will do."""
    here = installed(module_of(target))
    if here is None:
        return f"{PRODUCTS[module_of(target)]} is not installed"
    if here.import_problem:
        return f"{here.label} is installed but does not load: {here.import_problem}"
    if target.is_rtx:
        return None
    compared = 1 if target.name.isdigit() else 2
    if here.numbers[:compared] != target.version[:compared]:
        return f"the target is {target.label}, and this machine has {here.label}"
    return f"{here.label} needs a GPU to build, and {here.gpu_problem}" if here.gpu_problem else None


def patch_note(target: Target, here: Installation) -> str | None:
    """A warning where the engine will not load in the very release that was asked for."""
    named_patch = target.name.count(".") >= 2 or target.python is not None
    if target.is_rtx or not named_patch or here.numbers == target.version:
        return None
    return f"built with {here.label}, not {target.label}: an engine loads only in the release that built it"


def install_advice(target: Target) -> str:
    if target.is_rtx:
        return "`pip install 'recipe-engine[rtx]'`"
    bundling = "`recipe bundle` packs all that the target machine needs"
    if target.python or target.version < (8, 5):  # no wheel has these
        return bundling
    series = target.name if target.name.isdigit() else "{}.{}".format(*target.version)
    return f"{bundling}; or, with a GPU here, `pip install 'tensorrt=={series}.*' cuda-bindings`"
