"""Record a real TensorRT's verdict on each case. Needs TensorRT and the standard library, nothing else."""

from __future__ import annotations

import argparse
import base64
import importlib
import json
import lzma
import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

START_SECONDS = 120
CASE_SECONDS = 300
RTX_CPU_SECONDS = 10  # it builds a case in a fraction of a second, or hangs; wall time would depend on the load
MESSAGE_LENGTH = 400


def judge(trt, builder, logger, case: str, build: bool) -> tuple[str, str]:
    """A case is a model in base64, then JSON: its small integer inputs' `values`, the `batch` range of its
    free axes or else its inputs' `shapes`, and the shapes of its `outputs`."""
    model, _, text = case.partition(" ")
    notes = json.loads(text or "{}")
    logger.errors.clear()
    explicit_batch = getattr(trt.NetworkDefinitionCreationFlag, "EXPLICIT_BATCH", None)
    network = builder.create_network(0 if explicit_batch is None else 1 << int(explicit_batch))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(base64.b64decode(model)):
        said = [parser.get_error(index).desc() for index in range(parser.num_errors)]
        return "parser refuses", " | ".join(said[:1] + logger.errors[:1])
    if build and builder.build_serialized_network(network, configure(builder, network, notes)) is None:
        return "builder refuses", " | ".join(logger.errors[:1])
    for tensor in map(network.get_output, range(network.num_outputs)):
        found, wanted = list(tensor.shape), notes.get("outputs", {}).get(tensor.name)
        if wanted is not None and (len(found) != len(wanted) or any(a not in (-1, b) for a, b in zip(found, wanted))):  # noqa: B905
            return "misreads", f"{tensor.name} is {found}, and {wanted} in onnxruntime"
    return "accepted", ""


def configure(builder, network, notes: dict):
    """A profile for the inputs that need one, so that only the graph can be at fault."""
    config, profile = builder.create_builder_config(), builder.create_optimization_profile()
    values, batches = notes.get("values", {}), notes.get("batch", [2, 2, 2])
    for tensor in map(network.get_input, range(network.num_inputs)):
        if tensor.is_shape_tensor and values.get(tensor.name):
            profile.set_shape_input(tensor.name, *[values[tensor.name]] * 3)
        elif -1 in tuple(tensor.shape) and "shapes" in notes:
            profile.set_shape(tensor.name, *[notes["shapes"][tensor.name]] * 3)
        elif -1 in tuple(tensor.shape):
            profile.set_shape(tensor.name, *[[n if size < 0 else size for size in tensor.shape] for n in batches])
    config.add_optimization_profile(profile)
    return config


def serve(module: str, build: bool) -> None:
    """Answer one JSON line for each model on standard input. TensorRT's own printing goes elsewhere."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    trt = importlib.import_module(module)

    class Logger(trt.ILogger):
        def __init__(self):
            trt.ILogger.__init__(self)
            self.errors = []

        def log(self, severity, message):
            if int(severity) <= int(trt.ILogger.Severity.ERROR) and "CUDA" not in message:
                self.errors.append(message)

    logger = Logger()
    builder = trt.Builder(logger)
    print(json.dumps(trt.__version__), file=answers)
    for line in sys.stdin:
        if module == "tensorrt_rtx":
            signal.setitimer(signal.ITIMER_PROF, RTX_CPU_SECONDS)
        try:
            verdict = judge(trt, builder, logger, line.strip(), build)
        except Exception as error:  # the bindings pass on some of the parser's C++ exceptions
            verdict = "parser refuses", repr(error)
        print(json.dumps(verdict), file=answers)


class Worker:
    """A child process that holds TensorRT, started again after each crash."""

    def __init__(self, module: str, build: bool):
        self.command = [sys.executable, __file__, "--serve", "--module", module, *(["--build"] if build else [])]
        self.process = None
        self.version = None

    def ask(self, model: str) -> list[str]:
        if self.process is None:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            self.version = self._answer(START_SECONDS)
            if self.version is None:
                raise RuntimeError(f"TensorRT did not start; run this to see why: {' '.join(self.command)}")
        print(model, file=self.process.stdin, flush=True)
        answer = self._answer(CASE_SECONDS)
        if answer is None:
            answer = ["crashes", f"exit status {self.close()}"]
        return answer

    def _answer(self, seconds: float):
        ready, _, _ = select.select([self.process.stdout], [], [], seconds)
        line = self.process.stdout.readline() if ready else ""
        return json.loads(line) if line else None

    def close(self):
        if self.process is None:
            return None
        process, self.process = self.process, None
        process.kill()
        process.communicate()
        return process.returncode


def record(cases: dict[str, str], *, module: str, build: bool, workers: int, seconds: float | None = None) -> dict:
    """`cases` is what cases.encoded gives. Cases not begun within `seconds` are left out."""
    waiting = queue.SimpleQueue()
    for key in [*cases, *[None] * workers]:
        waiting.put(key)
    verdicts, versions = {}, set()
    deadline = time.monotonic() + (seconds or float("inf"))

    def work():
        worker = Worker(module, build)
        try:
            while (key := waiting.get()) is not None and time.monotonic() < deadline:
                verdict, message = worker.ask(cases[key])
                verdicts[key] = [verdict, " ".join(message.split())[:MESSAGE_LENGTH]]
                versions.add(worker.version)
        finally:
            worker.close()

    threads = [threading.Thread(target=work) for _ in range(workers)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if not verdicts:
        raise RuntimeError("no case was judged")
    return {"module": module, "version": versions.pop(), "built": build, "verdicts": dict(sorted(verdicts.items()))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, help="the file that tools.agreement.cases wrote")
    parser.add_argument("output", nargs="?", type=Path)
    parser.add_argument("--module", default="tensorrt", choices=["tensorrt", "tensorrt_rtx"])
    parser.add_argument("--build", action="store_true", help="build what the parser accepts")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seconds", type=float, help="begin no case after this long")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.module, options.build)
    if options.output is None:
        parser.error("give the cases and the output")
    cases = json.loads(lzma.decompress(options.cases.read_bytes()))
    recording = record(
        cases, module=options.module, build=options.build, workers=options.workers, seconds=options.seconds
    )
    options.output.write_text(json.dumps(recording).replace('], "', '],\n"') + "\n")
    print(f"{options.module} {recording['version']}: {len(recording['verdicts'])} of {len(cases)} cases judged")


if __name__ == "__main__":
    main()
