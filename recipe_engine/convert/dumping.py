"""`--dump-steps`: the model as each step leaves it."""

from __future__ import annotations

import re
from pathlib import Path

from recipe_engine.convert.interpreter import Observer, StepReport
from recipe_engine.graph.exporting import export_model
from recipe_engine.graph.files.models import save_model
from recipe_engine.steps.state import Conversion


def step_dumper(folder: Path) -> Observer:
    """Saves the model after each step that changed it."""
    saved: list[Path] = []

    def dump(report: StepReport, conversion: Conversion) -> None:
        if report.changed:
            title = re.sub(r"\W+", "_", report.step.title)
            saved.append(folder / f"{len(saved) + 1:02}_{title}.onnx")
            save_model(export_model(conversion.model), saved[-1])

    return dump
