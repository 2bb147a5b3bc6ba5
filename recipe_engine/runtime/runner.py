"""Run any engine, with TensorRT held in a child process."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from recipe_engine.errors import BuildError, InputError
from recipe_engine.files import PathLike, unreadable
from recipe_engine.graph.files.formats import looks_like_engine
from recipe_engine.metadata import ModelInfo
from recipe_engine.runtime.builder import TURING
from recipe_engine.runtime.child import Child
from recipe_engine.runtime.installing import runtime_advice
from recipe_engine.runtime.machine import PRODUCTS, Installation, driver_problem, installed
from recipe_engine.runtime.stamp import Origin, built_by, read_stamp
from recipe_engine.runtime.tensors import Array, Tensor, fit_feeds
from recipe_engine.targets.releases import Target, resolve_target

_ON_THE_CPU = "`recipe run` takes the ONNX model too, on the CPU"
_ON_TURING = "an engine runs on this Turing GPU only if it was built on one, or with `--compute-capability 7.5`"


class Engine:
    """A loaded engine, using its first optimisation profile. `plugins` are libraries to load before it."""

    def __init__(self, path: PathLike, *, plugins: Iterable[PathLike] = ()) -> None:
        self.path = Path(path)
        if not looks_like_engine(path):
            raise _no_engine(path)
        builder = built_by(self.path)
        here = _choose_tensorrt(builder)
        self.tensorrt = here.label
        self._child = Child()
        try:
            libraries = [str(library) for library in plugins]
            loaded = self._child.call("load", here.module, str(path), libraries, builder and builder.dla_core)
        except BuildError as error:
            if builder is None or builder[:2] in ((here.module, here.version), (here.module, "")):
                if here.module == "tensorrt_rtx" and here.gpu and here.gpu.capability == TURING:
                    error.help = _ON_TURING
                raise
            raise BuildError(
                f"{path} was built by {PRODUCTS.get(builder[0], builder[0])} {builder[1]}, and this is {here.label}",
                details=error.details,
                help="an engine loads only in the release that built it: run `recipe build` on its ONNX model here",
            ) from None
        self.inputs: list[Tensor] = loaded["inputs"]
        self.outputs: list[Tensor] = loaded["outputs"]
        self.info: ModelInfo | None = read_stamp(loaded["name"], self.path)

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._child.close()

    @property
    def gpu(self) -> str:
        return str(self._child.call("gpu"))

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Array]:
        outputs: dict[str, Array] = self._child.call("run", fit_feeds(feeds, self.inputs))
        return outputs

    def time(self, feeds: Mapping[str, Any], runs: int, *, cuda_graph: bool) -> tuple[list[float], float] | None:
        """Milliseconds of each lone run, and of all of them back to back. None where no graph can be captured."""
        times = self._child.call("measure", "time", fit_feeds(feeds, self.inputs), runs, cuda_graph)
        return None if times is None else (times[0], times[1])

    def time_layers(self, feeds: Mapping[str, Any], runs: int) -> dict[str, float]:
        return dict(self._child.call("measure", "time_layers", fit_feeds(feeds, self.inputs), runs))


def _no_engine(path: PathLike) -> InputError:
    try:
        if not Path(path).is_fifo():  # opening one would wait for its writer
            Path(path).open("rb").close()
    except (OSError, ValueError) as error:
        return unreadable(path, "file", error)
    advice = "give the .engine file that `recipe apply` or `recipe build` wrote"
    return InputError(f"{path} is not a TensorRT engine", help=advice)


def _choose_tensorrt(builder: Origin | None) -> Installation:
    modules = sorted(PRODUCTS, key=lambda module: module != (builder and builder.module))
    here = next(filter(None, map(installed, modules)), None)
    if here is None:
        raise BuildError(
            "running an engine needs TensorRT, which is not installed",
            help=f"{runtime_advice(_release_of(builder))}; {_ON_THE_CPU}",
        )
    if here.import_problem:
        raise BuildError(f"{here.label} is installed but does not load: {here.import_problem}", help="install it again")
    if here.gpu_problem:
        raise BuildError(f"running an engine needs a GPU, and {here.gpu_problem}", help=_ON_THE_CPU)
    if problem := driver_problem(here.module):
        release = _release_of(Origin(here.module, here.version, None))
        raise BuildError(problem, help=f"for this driver: {runtime_advice(release)}")
    return here


def _release_of(builder: Origin | None) -> Target | None:
    try:
        return builder and resolve_target("rtx" if builder.module == "tensorrt_rtx" else builder.version)
    except InputError:
        return None
