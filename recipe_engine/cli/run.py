from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recipe_engine.cli.build_options import PluginsOption
from recipe_engine.cli.console import JsonFlag, print_json, say

if TYPE_CHECKING:
    from recipe_engine.jobs.predictor import Prediction
    from recipe_engine.jobs.run import RunResult

LabelsOption = Annotated[
    Path | None, typer.Option("--labels", metavar="FILE", help="Class names: one a line, JSON, YAML or a label map.")
]
_WIDEST_MATRIX = 10


def command(
    model: Annotated[Path, typer.Argument(metavar="ENGINE_OR_MODEL", help="An engine, or an ONNX model for the CPU.")],
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Pictures, or folders of them.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Save drawings or embeddings here.")
    ] = None,
    labels: LabelsOption = None,
    min_score: Annotated[float, typer.Option(metavar="S", help="Leave out detections scored under this.")] = 0.3,
    plugins: PluginsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run inference on pictures, then print and draw the results."""
    from recipe_engine.jobs.run import run

    result = run(model, images, output=output, labels=labels, min_score=min_score, plugins=plugins or (), progress=say)
    if as_json:
        print_json(result.to_json())
    elif result.similarities is not None:
        _print_similarities(result)
    else:
        for prediction in result.predictions:
            _print_prediction(prediction)
    for note in result.notes:
        say(f"note: {note}")
    if result.files:
        say(f"wrote {result.files[0]}" if len(result.files) == 1 else f"wrote {len(result.files)} files to {output}")


def _print_prediction(prediction: Prediction) -> None:
    count = "" if prediction.detections is None else f": {len(prediction.detections)} detection(s)"
    print(f"{prediction.image} ({prediction.width}x{prediction.height}){count}")
    for item in prediction.detections or ():
        left, top, right, bottom = map(round, item.box)
        name = item.label or f"class {item.class_id}"
        print(f"  {item.score:.3f}  {name:<16} x {left} to {right}, y {top} to {bottom}")
    for output in prediction.to_json()["outputs"] or ():
        values = "" if None in (output["min"], output["max"]) else f"  from {output['min']:.4g} to {output['max']:.4g}"
        print(f"  {output['name']}  {output['dtype']} {output['shape']}{values}")


def _print_similarities(result: RunResult) -> None:
    assert result.similarities is not None
    images = [prediction.image for prediction in result.predictions]
    if len(images) <= _WIDEST_MATRIX:
        print("cosine similarity\n   " + "".join(f"{number + 1:>8}" for number in range(len(images))))
    for number, row in enumerate(result.similarities):
        if len(images) <= _WIDEST_MATRIX:
            print(f"{number + 1:>3}" + "".join(f"{value:8.4f}" for value in row) + f"  {images[number]}")
        else:
            nearest = next(other for other in (-row).argsort() if other != number)
            print(f"{images[number]}  is nearest to  {images[nearest]}  (cosine {row[nearest]:.4f})")
