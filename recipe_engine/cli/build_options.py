"""The builder's flags, shared by `apply`, `build` and `bundle`. Each feeds the BuildOptions field of its name."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

EngineOption = Annotated[
    Path | None, typer.Option("--engine", metavar="FILE", help="Where the engine goes. Default: MODEL_STEM.engine.")
]
PrecisionOption = Annotated[
    str | None,
    typer.Option("--precision", metavar="fp32|tf32|fp16", help="Default: what the model was converted for, else fp32."),
]
BatchOption = Annotated[
    str | None, typer.Option("--batch", metavar="N|MIN:OPT:MAX", help="The batch of inputs whose first axis is open.")
]
ShapesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--input-shape", metavar="[NAME:]SHAPE", help="Size an input's open axes: 1x3x640x640, or MIN:OPT:MAX of such."
    ),
]
WorkspaceOption = Annotated[
    str | None, typer.Option("--workspace", metavar="MIB", help="The most scratch memory for a layer: 512, or 2G.")
]
TimingCacheOption = Annotated[
    Path | None, typer.Option("--timing-cache", metavar="FILE", help="Read and extend these kernel timings (8.0+).")
]
OptimizationLevelOption = Annotated[
    int | None, typer.Option("--optimization-level", metavar="0..5", help="How hard the builder searches (8.6+).")
]
TacticSourcesOption = Annotated[
    str | None,
    typer.Option(
        "--tactic-sources",
        metavar="A,B",
        help="Use only these, or none: cublas, cublas_lt, cudnn, edge_mask_convolutions, jit_convolutions.",
    ),
]
DlaCoreOption = Annotated[
    int | None,
    typer.Option("--dla-core", metavar="N", help="Run on this DLA core, and the rest on the GPU. Needs fp16."),
]
VersionCompatibleOption = Annotated[
    bool | None, typer.Option("--version-compatible", help="Let later releases of this major version load it (8.6+).")
]
HardwareCompatibilityOption = Annotated[
    str | None,
    typer.Option(
        "--hardware-compatibility",
        metavar="LEVEL",
        help="Let other GPUs load it: ampere_plus (8.6+) or same_compute_capability (10.9+).",
    ),
]
PluginsOption = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="LIBRARY", help="Load this plugin library first. May repeat.")
]
RecordedTargetOption = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="T",
        help="A TensorRT or JetPack release. Default: what the model was converted for, else the installed TensorRT.",
    ),
]
