"""Run a source and its result on the same samples, and compare what comes out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx

from recipe_engine.errors import VerificationError
from recipe_engine.images.loading import load_picture
from recipe_engine.metadata import Feed, ModelInfo, read_info
from recipe_engine.runtime.cpu import CannotRun, CpuModel
from recipe_engine.runtime.runner import Engine
from recipe_engine.standalone.nms import Array
from recipe_engine.targets.releases import resolve_target
from recipe_engine.verify import twins
from recipe_engine.verify.departure import first_departure
from recipe_engine.verify.detections import read_detections
from recipe_engine.verify.judge import Judge
from recipe_engine.verify.report import Verification
from recipe_engine.verify.samples import Sample, built_in_picture, fill
from recipe_engine.verify.source_outputs import outputs_by_image
from recipe_engine.verify.tails import check_padding, drive_tails

_BUILT_IN_PICTURES = 2
_RANGED_BATCH = 3
_WAYS_OUT = "give pictures that it works on with --images, or skip the comparison with --no-verify"


@dataclass(frozen=True)
class Side:
    feeds: list[Feed]
    batched: list[bool]

    @property
    def batch(self) -> int | None:
        """None where any will do."""
        lead = next((feed.shape[0] for feed, has in zip(self.feeds, self.batched, strict=True) if has), 1)
        return None if lead < 0 else lead

    def fill(self, samples: Sequence[Sample]) -> dict[str, Array]:
        return fill(self.feeds, self.batched, samples)


def verify(
    source: onnx.ModelProto,
    result: onnx.ModelProto | Engine,
    info: ModelInfo,
    pictures: Sequence[Path] = (),
    progress: Callable[[str], None] = lambda message: None,
) -> Verification:
    """`source` is the model that `result` was converted from, or the converted model that it was built from."""
    comparison = Comparison(source, result, info, bool(pictures))
    comparison.run_samples(pictures)
    report, judge = comparison.report, comparison.judge
    if judge:
        judge.close()
        if isinstance(result, onnx.ModelProto) and not comparison.source_is_converted:
            progress("driving both tails with synthetic head outputs")
            drive_tails(source, result, judge, comparison.batch, comparison.theirs.batch or 1)
    if not (report.failures or report.detections or report.synthetic_detections or report.tensors):
        raise VerificationError("nothing could be compared: neither model gave a detection", help=_WAYS_OUT)
    if report.failures and isinstance(result, onnx.ModelProto) and comparison.first_failed:
        progress("looking for the first tensor that departs")
        report.first_departure = first_departure((source, result), comparison.first_failed, comparison.differs)
    return report


@contextmanager
def _running(what: str) -> Iterator[None]:
    try:
        yield
    except CannotRun as error:
        raise CannotRun(f"cannot verify {what}: {error.message}", help=error.help or _WAYS_OUT) from None


class Comparison:
    def __init__(
        self, source: onnx.ModelProto, result: onnx.ModelProto | Engine, info: ModelInfo, is_users: bool
    ) -> None:
        self.info, self.is_users = info, is_users
        self.report = Verification()
        self.is_engine = isinstance(result, Engine)
        self.source_is_converted = read_info(source) is not None
        self.judge = Judge(info, self.report) if info.detection else None
        self.is_fp16 = info.precision != "fp32" and (
            self.is_engine or (info.precision == "fp16" and resolve_target(info.target).strongly_typed)
        )
        own_feeds = [Feed(**feed) for feed in info.source["inputs"]]
        had_batch = [feed.name in info.source["batched_inputs"] for feed in own_feeds]
        gained = [len(new.shape) > len(old.shape) for new, old in zip(info.inputs, own_feeds, strict=True)]
        self.ours = Side(info.inputs, [had or new for had, new in zip(had_batch, gained, strict=True)])
        self.theirs = self.ours if self.source_is_converted else Side(own_feeds, had_batch)
        low, _, high = info.batch
        self.batch = self.ours.batch or min(max(low, _RANGED_BATCH), high)
        self.first_failed: tuple[dict[str, Array], dict[str, Array]] | None = None

        self.source_names = [output.name for output in source.graph.output]
        self.pairs = self._tensor_pairs(source, result)
        self._refuse_what_an_engine_hides()
        cut = self.judge.cut if self.judge else None
        heads = cut["source_heads"][1:] if cut and self.is_engine and not self.source_is_converted else []
        with _running("the source"):
            self.source = CpuModel(source, [*self.pairs.values(), *(name for name in heads if _has(source, name))])
        with _running("the result"):
            watch = [*self.pairs, *(cut["tensors"].values() if cut else ())]
            self.result = result if isinstance(result, Engine) else CpuModel(result, watch)

    def _tensor_pairs(self, source: onnx.ModelProto, result: onnx.ModelProto | Engine) -> dict[str, str]:
        """The result's tensors that the source has too, each with its name there."""
        if self.judge:
            shared = {} if self.is_engine or self.source_is_converted else self.judge.cut["shared"]
            return {ours: theirs for ours, theirs in shared.items() if _has(source, theirs)}
        names = [output.name for output in (result.outputs if isinstance(result, Engine) else result.graph.output)]
        renamed = {} if self.source_is_converted else self.info.source["outputs"]
        pairs = {name: renamed.get(name, name) for name in names}
        if all(_has(source, name) for name in pairs.values()):
            return pairs
        if len(names) != len(self.source_names):
            raise VerificationError(
                f"the result's outputs ({', '.join(names)}) are not the source's ({', '.join(self.source_names)})",
                help="check that these two files belong together",
            )
        return dict(zip(names, self.source_names, strict=True))

    def _refuse_what_an_engine_hides(self) -> None:
        judge = self.judge
        departs = judge and not (judge.has_own_rules and judge.cut["source_suppresses"])
        if departs and self.is_engine and not self.source_is_converted:
            raise VerificationError(
                "this engine suppresses by other rules than the source, so their detections differ on purpose",
                help="compare it with the converted model: `recipe verify MODEL.trt.onnx MODEL.engine`",
            )

    def run_samples(self, pictures: Sequence[Path]) -> None:
        if pictures and not any(feed.layout for feed in self.info.inputs):
            raise VerificationError("the model has no picture input for --images", help="leave out --images")
        samples = [Sample(path.name, seed, load_picture(path)) for seed, path in enumerate(pictures)]
        if not samples:
            samples = [Sample(f"built-in input {n + 1}", n, built_in_picture(n)) for n in range(_BUILT_IN_PICTURES)]
            alike = [replace(feed, shape=[]) for feed in self.ours.feeds] == [
                replace(f, shape=[]) for f in self.theirs.feeds
            ]
            if alike and self.info.task == "other" and not self.is_fp16:
                samples.append(Sample("noise", _BUILT_IN_PICTURES, None))
        for start in range(0, len(samples), self.batch):
            chunk = samples[start : start + self.batch]
            try:
                answers = self._ask_source(chunk)
            except CannotRun:
                chunk = [replace(sample, is_tame=True) for sample in chunk]
                with _running("the source"):
                    answers = self._ask_source(chunk)
            self._compare(chunk, answers)
            self.report.samples += len(chunk)

    def _padded(self, chunk: list[Sample], size: int) -> list[Sample]:
        return [chunk[index % len(chunk)] for index in range(size)]

    def _ask_source(self, chunk: list[Sample]) -> list[dict[str, Array]]:
        """One run for the whole chunk if the source takes that batch, else one for each sample."""
        if (self.theirs.batch or self.batch) == self.batch:
            return [self.source.run(self.theirs.fill(self._padded(chunk, self.batch)))]
        shared = self.theirs.fill(chunk[:1])
        own = {feed.name for feed, has in zip(self.ours.feeds, self.ours.batched, strict=True) if has}
        feeds = ({**shared, **{k: v for k, v in self.theirs.fill([sample]).items() if k in own}} for sample in chunk)
        return [self.source.run(inputs) for inputs in feeds]

    def _compare(self, chunk: list[Sample], answers: list[dict[str, Array]]) -> None:
        feeds = self.ours.fill(self._padded(chunk, self.batch))
        with _running("the result"):
            outputs = self.result.run(feeds)
        is_whole = (self.theirs.batch or self.batch) == self.batch
        failures = len(self.report.failures)
        for ours, theirs in self.pairs.items():
            runs = answers if is_whole else [answers[index % len(chunk)] for index in range(self.batch)]
            expected = runs[0][theirs] if is_whole else np.stack([run[theirs] for run in runs])
            if how := self._measure(expected, outputs[ours], is_whole):
                self.report.failures.append(f'on {chunk[0].name}, "{ours}" has {how}')
        if self.judge:
            self._compare_detections(self.judge, chunk, answers, outputs, is_whole)
        if len(self.report.failures) > failures and not self.first_failed:
            self.first_failed = self.theirs.fill(self._padded(chunk, self.theirs.batch or self.batch)), feeds

    def _measure(self, expected: Array, found: Array, is_whole: bool) -> str | None:
        if not isinstance(expected, np.ndarray) or expected.dtype.kind not in "biuf":
            raise VerificationError("the model has an output that is no tensor of numbers", help="give --no-verify")
        self.report.tensors += bool(expected.size)
        if is_whole and not self.judge and expected.shape != found.shape[len(found.shape) - len(expected.shape) :]:
            return f"the shape {list(found.shape)}, and the source {list(expected.shape)}"
        if self.is_fp16:
            self.report.lowest_cosine = min(twins.cosine(expected, found, self.batch), self.report.lowest_cosine or 1.0)
        else:
            self.report.largest_error = max(twins.relative_error(expected, found), self.report.largest_error or 0.0)
        return self.differs(expected, found)

    def differs(self, expected: Array, found: Array) -> str | None:
        if self.is_fp16:
            least = twins.FP16_COSINE_AT_A_CUT if self.judge else twins.FP16_COSINE
            cosine = twins.cosine(expected, found, self.batch)
            return f"a cosine of {cosine:.6f}, below {least}" if cosine < least else None
        error = twins.relative_error(expected, found)
        return (
            f"a relative error of {error:.2g}, above {twins.RELATIVE_ERROR:g}" if error > twins.RELATIVE_ERROR else None
        )

    def _compare_detections(
        self,
        judge: Judge,
        chunk: list[Sample],
        answers: list[dict[str, Array]],
        outputs: dict[str, Array],
        is_whole: bool,
    ) -> None:
        found = read_detections(outputs, judge.rules)
        check_padding(outputs, judge)
        flags = {"is_users": self.is_users, "is_fp16": self.is_fp16}
        for index, sample in enumerate(chunk):
            answer, image, images = (answers[0], index, self.batch) if is_whole else (answers[index], 0, 1)
            if self.source_is_converted:
                expected = read_detections(answer, judge.rules)[image]
                self.report.detections += judge.compare(sample.name, expected, found[index], **flags)  # type: ignore[arg-type]
                continue
            boxes, keys = (outputs.get(judge.cut["tensors"][role]) for role in ("boxes", "keys"))
            if self.is_engine:
                boxes, keys = None, _keys_from(answer.get(judge.cut["source_heads"][1]), judge, image)
            else:
                boxes, keys = boxes[index], keys[index]  # type: ignore[index]
            source = outputs_by_image([answer[name] for name in self.source_names], images)[image]
            self.report.detections += judge.against_source(sample.name, source, found[index], boxes, keys, **flags)


def _keys_from(head: Array | None, judge: Judge, image: int) -> Array | None:
    """An engine shows no inner tensor, but the source's head tells where a budget runs out."""
    if head is None or judge.cut["activation"] == "softmax" or not judge.cut["scores_are_raw"]:
        return None
    return head[image].reshape(judge.score_shape)[:, int(judge.cut["background"]) :]  # type: ignore[no-any-return]


def _has(model: onnx.ModelProto, name: str) -> bool:
    return any(name in node.output for node in model.graph.node) or any(out.name == name for out in model.graph.output)
