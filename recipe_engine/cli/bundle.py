from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from recipe_engine.cli import build_options as flags
from recipe_engine.cli.console import JsonFlag, print_json, say
from recipe_engine.cli.run import LabelsOption


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model that `recipe apply` wrote.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A picture or a folder, for the self-check. Default: drawn scenes."),
    ] = None,
    labels: LabelsOption = None,
    target: flags.RecordedTargetOption = None,
    precision: flags.PrecisionOption = None,
    batch: flags.BatchOption = None,
    workspace: flags.WorkspaceOption = None,
    timing_cache: flags.TimingCacheOption = None,
    optimization_level: flags.OptimizationLevelOption = None,
    tactic_sources: flags.TacticSourcesOption = None,
    dla_core: flags.DlaCoreOption = None,
    version_compatible: flags.VersionCompatibleOption = None,
    hardware_compatibility: flags.HardwareCompatibilityOption = None,
    plugins: flags.PluginsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write everything that the target machine needs into one folder."""
    from recipe_engine.deploy.bundle import bundle

    result = bundle(
        model,
        output,
        images=images,
        labels=labels,
        target=target,
        progress=say,
        precision=precision,
        batch=batch,
        workspace=workspace,
        timing_cache=timing_cache,
        optimization_level=optimization_level,
        tactic_sources=tactic_sources,
        dla_core=dla_core,
        version_compatible=version_compatible,
        hardware_compatibility=hardware_compatibility,
        plugins=plugins or None,
    )
    for note in result.notes:
        say(f"note: {note}")
    if as_json:
        print_json(result.to_json())
    else:
        print(f"wrote {len(result.files)} files to {result.folder}, for the target {result.target}")
        print("copy the folder to that machine, and there run: sh build.sh && python3 infer.py --check")
