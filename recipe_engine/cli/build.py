from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from recipe_engine.cli import build_options as flags
from recipe_engine.cli.console import JsonFlag, print_json, say


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An ONNX model.")],
    engine: flags.EngineOption = None,
    target: flags.RecordedTargetOption = None,
    precision: flags.PrecisionOption = None,
    batch: flags.BatchOption = None,
    shapes: flags.ShapesOption = None,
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
    """Build an engine from any ONNX model."""
    from recipe_engine.jobs.build import build

    result = build(
        model,
        engine=engine,
        target=target,
        progress=say,
        precision=precision,
        batch=batch,
        shapes=shapes or None,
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
        facts = f"{result.options.precision}, {result.size / 2**20:.1f} MiB, {result.seconds:.0f} s"
        print(f"built {result.engine} with {result.tensorrt} ({facts})")
