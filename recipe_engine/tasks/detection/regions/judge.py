"""Judging a two-stage detector: its detections as any detector's, then its proposals and what its last heads give."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import onnx

from recipe_engine.graph.ir import Array
from recipe_engine.metadata import ModelInfo
from recipe_engine.runtime.cpu import CpuModel
from recipe_engine.standalone.detections import Detections, layout_faults, output_names, read_detections
from recipe_engine.standalone.extras import differences, extra_names, in_units
from recipe_engine.standalone.geometry import input_extent
from recipe_engine.standalone.matching import DetectionMatcher
from recipe_engine.standalone.tolerances import CORNER_ERROR, Tolerance, measure
from recipe_engine.tasks.detection.cut import Cut
from recipe_engine.tasks.detection.judge import DetectionJudge
from recipe_engine.tasks.detection.regions.heatmaps import values_at
from recipe_engine.tasks.detection.source_outputs import read_source
from recipe_engine.tasks.judging import Arrays, Setting, Trial

_SAME_PROPOSAL = 0.01  # pixels
_TIED_PROPOSALS = 0.02  # the share that may differ, where rounding decides a rank or an overlap


class TwoStageJudge(DetectionJudge):
    def __init__(self, info: ModelInfo, cut: Cut, setting: Setting) -> None:
        assert info.detection
        plain = replace(info.detection, keypoints=None, masks=None)
        plain.input_size = cut.source_rules.input_size
        super().__init__(replace(info, detection=plain), cut, setting)
        self.whole_rules = info.detection
        self.outputs = (*self.outputs, *output_names(self.whole_rules))
        self.with_given_regions: CpuModel | None = None
        names = cut.tensors if setting.source_is_converted else cut.source_stages
        self.theirs = {role: names[role] for role in cut.source_stages if setting.source_has(names.get(role, "?"))}
        self.watched_in_source += self.theirs.values()
        self.compared = dict.fromkeys(extra_names(self.whole_rules), 0)

    def compare(self, trial: Trial) -> None:
        for fault in layout_faults(trial.outputs, self.whole_rules):
            self.report.fail(fault)
        has_original = not self.setting.source_is_converted
        for index, name in enumerate(trial.names):
            if has_original and trial.tolerance.is_exact and not self.setting.result_is_engine:
                self._compare_regions(name, trial, index)
            if self.compared:
                self._compare_extras(name, trial, index)
        super().compare(trial)

    def close(self) -> None:
        for name in (name for name, count in self.compared.items() if not count):
            self.report.not_compared.append(f"detection_{name}")
            self.report.note(f"no {name} were compared; give images with objects in them as --images")
        super().close()

    def _compare_regions(self, name: str, trial: Trial, index: int) -> None:
        """The second stage is held to the source's on every proposal, also where it detects nothing."""
        run, _ = trial.source_run(index)
        if trial.images_per_run > 1 or not len(expected := run.get(self.theirs.get("proposals", ""), np.empty(0))):
            return
        found = trial.outputs[self.cut.tensors["proposals"]][index]
        distance = np.abs(expected[:, None] - found).max(2)
        is_found = distance.min(1) <= _SAME_PROPOSAL
        made_up = int(((distance.min(0) > _SAME_PROPOSAL) & found.any(1)).sum())
        if odd := max(int((~is_found).sum()), made_up):
            text = f"on {name}, {odd} of the source's {len(expected)} proposals differ"
            advice = "if NMS ran out of rounds on them, --set proposal_rounds=N raises that limit"
            is_tie = odd <= max(1, _TIED_PROPOSALS * len(expected))
            (self.report.note if is_tie else self.report.fail)(f"{text}; {advice}")
        loosened = trial.tolerance._replace(largest_error=trial.tolerance.score)  # a detection's tolerance
        for role in (role for role in self.theirs if role.startswith("region_output")):
            ours = trial.outputs[self.cut.tensors[role]][index][distance.argmin(1)[is_found]]
            if fault := measure(run[self.theirs[role]][is_found], ours, loosened).fault:
                self.report.fail(f'on {name}, the second stage\'s "{self.theirs[role]}" has {fault}')

    def _compare_extras(self, name: str, trial: Trial, index: int) -> None:
        tolerance, (run, place) = trial.tolerance, trial.source_run(index)
        if trial.images_per_run > 1 and not self.setting.source_is_converted:
            return
        found = read_detections(trial.outputs, self.whole_rules)[index]
        expected = self._expected(run, place, found)
        rows, columns = DetectionMatcher(self.whole_rules, self._extent(self.whole_rules), tolerance).pairs(
            expected, found
        )
        if not len(rows):
            return
        partners = found.only(columns)
        altered = self._altered(run, place, expected, rows, partners, tolerance)
        if tolerance.is_exact and "final_regions" in self.theirs and any(each.any() for each in altered.values()):
            run = self._run_on_regions(run, rows, partners)
            altered = self._altered(run, place, self._expected(run, place, found), rows, partners, tolerance)
        for extra, differs in altered.items():
            self.compared[extra] += len(differs)
            if not tolerance.is_exact:
                self.matched -= 2 * int((differs & (expected.scores[rows] >= tolerance.confident)).sum())
            elif differs.any():
                self.report.fail(f"{name}: the {extra} of {differs.sum()} of {len(differs)} matched detections differ")

    def _expected(self, run: Arrays, place: int, like: Detections) -> Detections:
        if self.setting.source_is_converted:
            return read_detections(run, self.whole_rules)[place]
        return self._source_detections(run, like)

    def _altered(
        self, run: Arrays, place: int, expected: Detections, rows: Array, partners: Detections, tolerance: Tolerance
    ) -> Arrays:
        matched = expected.only(rows)
        if "heatmaps" in self.theirs and "keypoints" in matched.extras:
            heatmaps = run[self.theirs["heatmaps"]]
            heatmaps = heatmaps[place] if self.setting.source_is_converted else heatmaps
            partners = self._without_ties(matched, partners, heatmaps[rows], tolerance)
        return differences(matched, partners, self.whole_rules, tolerance)

    def _run_on_regions(self, run: Arrays, rows: Array, partners: Detections) -> Arrays:
        """The source again, with its matched boxes replaced by the result's.

        A head can magnify the rounding by which two matched boxes differ, so it is asked about the very same box.
        """
        source, name = self.setting.source, self.theirs["final_regions"]
        if self.with_given_regions is None:
            model = onnx.ModelProto()
            model.CopyFrom(source)
            for node in model.graph.node:
                node.output[:] = [f"{name}/unread" if each == name else each for each in node.output]
            model.graph.input.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, 4]))
            self.with_given_regions = CpuModel(model, [each for each in self.theirs.values() if each != name])
        regions = run[name].copy()
        regions[rows] = self.cut.corners.undone(partners.boxes)
        feeds = {value.name: run[value.name] for value in source.graph.input if value.name in run} | {name: regions}
        return {**feeds, **self.with_given_regions.run(feeds)}

    def _source_detections(self, run: Arrays, like: Detections) -> Detections:
        """With their extras, in the result's order and units."""
        cut, own, rules = self.cut, self.cut.source_rules, self.whole_rules
        outputs = [run[name] for name in self.source_outputs]
        as_source = like.with_boxes(cut.source_corners.on_host(cut.corners.undone(like.boxes)))
        expected = read_source(outputs, own, as_source, self._extent(own))
        count = len(expected)
        tensors = {role: run[name][:count] for role, name in self.theirs.items() if name in run}
        extras = {}
        if "masks" in tensors:
            extras["masks"] = tensors["masks"].reshape(count, *like.extras["masks"].shape[1:])
        if "keypoints" in tensors:
            places = tensors["keypoints"][..., :2]
            scores = tensors.get("keypoint_scores", np.full(places.shape[:2], np.nan))
            extras["keypoints"] = np.concatenate([places, scores[..., None]], 2)
        extras = in_units(extras, replace(rules, box_units=own.box_units), rules)
        return expected.with_boxes(cut.corners.on_host(cut.source_corners.undone(expected.boxes))).with_extras(extras)

    def _without_ties(
        self, expected: Detections, found: Detections, heatmaps: Array, tolerance: Tolerance
    ) -> Detections:
        """A keypoint may lie elsewhere if the source's heatmap is as high there, so that rounding chose."""
        wanted, points = expected.extras["keypoints"], found.extras["keypoints"].copy()
        boxes, scale = self.cut.corners.undone(expected.boxes), np.array(self.cut.corners.scale[:2])
        theirs, ours = (values_at(heatmaps, boxes, side[..., :2] / scale) for side in (wanted, points))
        wanted[..., 2] = np.where(np.isnan(wanted[..., 2]), theirs, wanted[..., 2])  # the source left its scores out
        margin = tolerance.largest_error * np.abs(heatmaps).max((2, 3))
        is_elsewhere = (np.abs(points - wanted)[..., :2] > CORNER_ERROR * input_extent(self.whole_rules)).any(2)
        is_tied = is_elsewhere & (ours >= theirs - margin)
        points[is_tied, :2] = wanted[is_tied, :2]
        return found.with_extras({**found.extras, "keypoints": points})
