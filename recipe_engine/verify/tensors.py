"""Comparing the outputs that no task judges, and the inner tensors that a task names, with the source's."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from recipe_engine.errors import VerificationError
from recipe_engine.graph.ir import Array
from recipe_engine.notes import Detail
from recipe_engine.standalone.reordering import in_expected_order
from recipe_engine.standalone.tolerances import Measure, Tolerance, measure
from recipe_engine.tasks.judging import Arrays, Judge, Setting
from recipe_engine.verify.kinds import kinds_in
from recipe_engine.verify.ranking import rankings_behind


class TensorComparison:
    def __init__(
        self, outputs: Sequence[str], computed: Collection[str], renamed: dict[str, str], judge: Judge, setting: Setting
    ) -> None:
        """The result has these `outputs`, and shows the inner tensors `computed`.

        `renamed` gives the source's names of the outputs that a recipe chose.
        """
        self.report, self.outputs = setting.report, _output_pairs(outputs, renamed, judge, setting)
        self.kinds = kinds_in(setting.source, [*self.outputs.values(), *judge.inner_tensors.values()])
        # Probabilities near 0 show little of the network, and their logits show all of it.
        behind = [name for each in self.outputs.values() if each in self.kinds for name in self.kinds[each].logits]
        twins = {ours: theirs for theirs in behind for ours in (f"{theirs}/fp16", theirs) if ours in computed}
        self.logits = {ours: theirs for ours, theirs in twins.items() if ours not in self.outputs}
        self.inner = self.logits | judge.inner_tensors
        self.pairs = self.outputs | self.inner
        self.blank = set(self.outputs)  # the outputs that have been all zeros in the source so far
        self.rankings = rankings_behind(setting.source, set(self.pairs.values()))

    @property
    def watched_in_source(self) -> list[str]:
        return [*self.pairs.values(), *(name for ranking in self.rankings for name in ranking.tensors)]

    def compare(self, name: str, runs: Sequence[Arrays], outputs: Arrays, tolerance: Tolerance, batch: int) -> None:
        """`runs` are the source's: one for the whole batch, or one for each image."""
        expected = {ours: _joined([run[theirs] for run in runs]) for ours, theirs in self.pairs.items()}
        found = {ours: outputs[ours] for ours in self.pairs}
        for ours in self.logits:
            if tolerance.is_exact or expected[ours].size != found[ours].size:
                del found[ours], expected[ours]
        for ours in [ours for ours in found if not self._has_shape(expected[ours], found[ours], ours, len(runs))]:
            shapes = f"the shape {list(found.pop(ours).shape)}, and the source {list(expected.pop(ours).shape)}"
            self.report.fail(f'on {name}, "{ours}" has {shapes}')
        measures = self._measure(expected, found, tolerance, batch)
        for ranking in self.rankings:
            if not any(each.fault for each in measures.values()):
                break
            lists = [ranking.scores(run) for run in runs]
            scores = np.vstack([each for each in lists if each is not None] or [np.empty((0, 1))])
            names = [ours for ours in found if self.pairs[ours] in ranking.followers]
            if names := [ours for ours in names if ranking.fits(expected[ours], scores)]:
                wanted, got = ([side[ours] for ours in names] for side in (expected, found))
                reordered = dict(zip(names, in_expected_order(wanted, got, scores, tolerance), strict=True))
                again = self._measure(expected, reordered, tolerance, batch)
                if sum(each.rms_error for each in again.values()) < sum(measures[ours].rms_error for ours in again):
                    measures |= again
                    self.report.note(Detail("rows that a TopK gave tied scores were compared in any order"))
        for ours, each in measures.items():
            self._record(f'on {name}, "{ours}"', each, tolerance)
            self.blank -= {ours} if expected[ours].any() else set()
            self.report.tensors += bool(expected[ours].size) and ours not in self.blank and ours not in self.logits

    def close(self) -> None:
        for name in sorted(self.blank) if self.report.ok else ():
            self.report.not_compared.append(f'"{name}"')
            self.report.note(f'the output "{name}" was all zeros on every input, which shows nothing; give --images')

    def _has_shape(self, expected: Array, found: Array, name: str, runs: int) -> bool:
        """A batch may have been put in front, and an inner tensor may have been reshaped."""
        if name in self.inner:
            return expected.size == found.size
        if runs > 1:
            return (
                found.shape in (expected.shape, expected.shape[:1] + expected.shape[2:]) and found.size == expected.size
            )
        return found.shape in (expected.shape, (1, *expected.shape))

    def _measure(self, expected: Arrays, found: Arrays, tolerance: Tolerance, batch: int) -> dict[str, Measure]:
        kinds = {name: kind.name for name in found if (kind := self.kinds.get(self.pairs[name]))}
        return {
            name: measure(expected[name], found[name], tolerance, batch, name in self.inner, kinds.get(name, ""))
            for name in found
        }

    def _record(self, subject: str, found: Measure, tolerance: Tolerance) -> None:
        report = self.report
        if tolerance.is_exact:
            report.largest_error = max(found.largest_error, report.largest_error or 0.0)
        else:
            report.largest_rms_error = max(found.rms_error, report.largest_rms_error or 0.0)
        if not tolerance.is_exact and report.largest_error is None:
            report.record_cosine(found.cosine)
        if found.fault:
            report.fail(
                f"{subject} has {found.fault}" + f", in {tolerance.precision.upper()}" * (not tolerance.is_exact)
            )


def _joined(parts: Sequence[Array]) -> Array:
    if not all(isinstance(part, np.ndarray) and part.dtype.kind in "biuf" for part in parts):
        raise VerificationError("the model has an output that is no tensor of numbers", help="give --no-verify")
    return parts[0] if len(parts) == 1 else np.stack(parts)


def _output_pairs(outputs: Sequence[str], renamed: dict[str, str], judge: Judge, setting: Setting) -> dict[str, str]:
    """Each of the result's outputs that the source has too, with its name there. The report names the others."""
    theirs = [value.name for value in setting.source.graph.output]
    ours = [name for name in outputs if name not in judge.outputs]
    pairs = {}
    for name in ours:
        if counterpart := next((each for each in (renamed.get(name, name), name) if setting.source_has(each)), None):
            pairs[name] = counterpart
    keeps_every_output = not (judge.outputs or renamed)
    if not judge.outputs and len(pairs) < len(ours) == len(theirs):
        unclaimed = [name for name in theirs if name not in pairs.values()]
        pairs |= dict(zip([name for name in ours if name not in pairs], unclaimed, strict=False))
    if not (pairs or judge.outputs):
        raise VerificationError(
            f"the result's outputs ({', '.join(outputs)}) are not the source's ({', '.join(theirs)})",
            help="check that these two files belong together",
        )
    for name in [name for name in ours if name not in pairs]:
        setting.report.not_compared.append(f'"{name}"')
        setting.report.note(Detail(f'the output "{name}" was not compared, since the source has no such tensor'))
    for name in [name for name in theirs if keeps_every_output and name not in pairs.values()]:
        setting.report.fail(f'the result lacks the source\'s output "{name}"')
    return pairs
