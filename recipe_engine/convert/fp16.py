"""The choice of FP32 nodes for a converted model: measured on verification's inputs, and judged by its measures.

The reference here is the converted model in FP32, so `apply` and a later `build` come to the same choice.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import onnx

from recipe_engine.errors import VerificationError
from recipe_engine.graph.importing import import_model
from recipe_engine.metadata import ModelInfo, write_info
from recipe_engine.precision.choice import Choice
from recipe_engine.precision.ranges import Inputs
from recipe_engine.precision.simulation import with_fp16_flag
from recipe_engine.runtime.cpu import CannotRun
from recipe_engine.standalone.tolerances import FP16, Tolerance
from recipe_engine.verify.comparison import Comparison, Run
from recipe_engine.verify.reference import Answer
from recipe_engine.verify.sides import batch_sizes, padded, sample_batches, sides_of

# The smallest set that passes lies at the edge of the tolerance, where another picture or a GPU's kernels would fail.
WITH_MARGIN = FP16._replace(
    largest_error=FP16.largest_error / 4,
    rms_error=(FP16.rms_error or 0) / 2,
    score=FP16.score / 2,
    share=(1 + FP16.share) / 2,
)
_GROUP, _GROUPS_SEARCHED = 4, 2  # of batches; the search runs on those groups that fail first


def measure(choice: Choice, info: ModelInfo, pictures: Sequence[Path]) -> list[str]:
    """Returns a note if the model cannot be run."""
    side = sides_of(info)[1]
    size = batch_sizes(info, side)[0]

    def inputs(is_tame: bool) -> Iterator[Inputs]:
        choice.measured_inputs = 0
        for samples, _ in sample_batches(pictures, [size], with_noise=False):
            choice.measured_inputs += len(samples)
            yield side.fill(padded([replace(sample, is_tame=is_tame) for sample in samples], size))

    try:
        try:
            choice.measure(inputs(is_tame=False))
        except CannotRun:
            choice.measure(inputs(is_tame=True))
    except VerificationError as error:
        choice.measured_inputs = 0
        return [f"the tensors' ranges were not measured, so FP16 may overflow: {error.message}"]
    return []


def mend(
    choice: Choice,
    model: onnx.ModelProto,
    info: ModelInfo,
    pictures: Sequence[Path],
    progress: Callable[[str], None],
    tolerance: Tolerance = WITH_MARGIN,
) -> bool:
    """If FP16 is outside `tolerance`, search for nodes to hold. `model` is the FP32 one. Returns whether any were."""
    comparison = Comparison(model, model, info, pictures)

    def passes(fp32_nodes: set[str], answers: list[Answer], limits: Tolerance) -> bool:
        return comparison.judge([Run(with_fp16_flag(model, fp32_nodes), limits)], answers).ok

    answers = comparison.answers()
    groups = iter(lambda: list(islice(answers, _GROUP)), [])
    failing = (group for group in groups if not passes(choice.fp32_names(), group, tolerance))
    kept = [answer for group in islice(failing, _GROUPS_SEARCHED) for answer in group]
    if not kept:
        return False
    progress("FP16 is outside the tolerance; searching for the nodes to keep in FP32")
    return choice.search(lambda held: passes(held, kept, WITH_MARGIN), sum(answer.batch for answer in kept))


def complete_choice(
    model: onnx.ModelProto, info: ModelInfo, strongly_typed: bool, progress: Callable[[str], None]
) -> list[str]:
    """For a model that was not converted for FP16: do what `apply` would have, in its metadata. Returns notes."""
    editable, held = import_model(model), set(info.fp32_nodes)
    for node in editable.graph.all_nodes():
        node.keeps_fp32 = node.name in held
    choice = Choice(editable, strongly_typed)
    choice.measured_inputs = info.measured_inputs
    progress("choosing the nodes that stay FP32")
    notes = [] if info.measured_inputs else measure(choice, info, ())
    try:
        mend(choice, model, info, (), progress, FP16)
    except VerificationError as error:
        notes = notes or [f"FP16 was not tried on the CPU: {error.message}"]
    added = [item.node for item in choice.report().held if item.node not in held]
    write_info(model, replace(info, fp32_nodes=[*info.fp32_nodes, *added], measured_inputs=choice.measured_inputs))
    return [*notes, f"FP16: {choice.report().lines()[0]}"]
