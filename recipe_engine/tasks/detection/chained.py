"""Judging a chained model: its detections as any detector's, and its second network on the result's own boxes.

In FP16 a box is often a pixel away from the source's. It then has another crop, and another embedding.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import onnx

from recipe_engine.graph.edit import all_tensors
from recipe_engine.graph.exporting import export_region, reopen
from recipe_engine.metadata import Detection
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.standalone.detections import DETECTOR_OUTPUTS, layout_faults, output_names
from recipe_engine.standalone.tolerances import Tolerance, measure
from recipe_engine.tasks.judging import Judge, Setting, Trial

COUNT, BOXES = DETECTOR_OUTPUTS[:2]


def after_the_detector(chained: onnx.ModelProto, outputs: Sequence[str]) -> CpuModel:
    """The part that computes `outputs` from the model's input, a count and boxes."""
    model = reopen(chained, pinned=outputs)
    tensors = {tensor.name: tensor for tensor in all_tensors(model)}
    starts = [*model.graph.inputs, tensors[COUNT], tensors[BOXES]]
    return CpuModel(export_region(model, starts, [tensors[name] for name in outputs]))


class ChainedJudge(Judge):
    def __init__(self, detector: Judge, rules: Detection, input_name: str, setting: Setting) -> None:
        self.detector, self.rules, self.input, self.report = detector, rules, input_name, setting.report
        self.output = output_names(rules)[-1]
        self.outputs, self.inner_tensors = (*detector.outputs, self.output), detector.inner_tensors
        self.watched_in_source, self.watched_in_result = detector.watched_in_source, detector.watched_in_result
        self.run_synthetic_cases = detector.run_synthetic_cases  # type: ignore[method-assign]
        self.reference = after_the_detector(setting.source, [self.output])
        self.faults: dict[Tolerance, list[str | None]] = defaultdict(list)  # an entry for each detection

    def compare(self, trial: Trial) -> None:
        self.detector.compare(trial)
        for fault in layout_faults(trial.outputs, self.rules):
            self.report.fail(fault)
        counts, boxes, found = trial.outputs[COUNT], np.nan_to_num(trial.outputs[BOXES]), trial.outputs[self.output]
        feeds = {self.input: trial.source_runs[0][self.input], COUNT: counts, BOXES: boxes}
        expected, kind = self.reference.run(feeds)[self.output], "probability" if self.rules.attributes else ""
        for image, name in enumerate(trial.names):
            for wanted, got in zip(expected[image], found[image, : counts.ravel()[image]], strict=False):
                result = measure(wanted, got, trial.tolerance, kind=kind)
                self.report.record_cosine(result.cosine)
                self.faults[trial.tolerance].append(result.fault and f"on {name}, one has {result.fault}")

    def close(self) -> None:
        for tolerance, rows in self.faults.items():
            if rows.count(None) < tolerance.share * len(rows):
                faults = list(filter(None, rows))
                self.report.fail(f"`{self.output}` differs for {len(faults)} of {len(rows)} detections; {faults[0]}")
        if not self.faults:
            self.report.not_compared.append(self.output)
        self.detector.close()
