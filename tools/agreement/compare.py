"""Compare `check` with a recording of TensorRT's verdicts. Needs no TensorRT."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import onnx

from recipe_engine.targets.check import check_model
from recipe_engine.targets.releases import resolve_target
from tools.agreement.cases import all_cases


@dataclass
class Agreement:
    accepted: int = 0
    refused: int = 0
    missed: dict[str, str] = field(default_factory=dict)
    false_alarms: dict[str, str] = field(default_factory=dict)
    set_aside: int = 0
    """Accepted cases with a blocker of a stage that the recording did not reach, which it cannot judge."""

    @property
    def miss_rate(self) -> float:
        return len(self.missed) / max(self.refused, 1)

    @property
    def false_alarm_rate(self) -> float:
        return len(self.false_alarms) / max(self.accepted, 1)

    def __str__(self) -> str:
        lines = [f"missed       {key}: {why}" for key, why in self.missed.items()]
        lines += [f"false alarm  {key}: {why}" for key, why in self.false_alarms.items()]
        lines.append(f"TensorRT refused {self.refused} cases; check missed {len(self.missed)} ({self.miss_rate:.1%})")
        rate = self.false_alarm_rate
        lines.append(f"TensorRT accepted {self.accepted}; {len(self.false_alarms)} false alarms ({rate:.1%})")
        return "\n".join([*lines, f"{self.set_aside} accepted cases have a blocker at a stage that was not recorded"])


def compare(recording: dict, cases: dict[str, onnx.ModelProto]) -> Agreement:
    target = resolve_target("rtx" if recording["module"] == "tensorrt_rtx" else recording["version"])
    reached = {"parse", "build"} if recording["built"] else {"parse"}
    agreement = Agreement()
    for key in sorted(recording["verdicts"].keys() & cases.keys()):
        verdict, message = recording["verdicts"][key]
        blockers = check_model(cases[key], target).blockers
        if verdict != "accepted":
            agreement.refused += 1
            if not blockers:
                agreement.missed[key] = f"{verdict}: {message}"
            continue
        agreement.accepted += 1
        if judged := [blocker for blocker in blockers if blocker.stage in reached]:
            agreement.false_alarms[key] = str(judged[0])
        elif blockers:
            agreement.set_aside += 1
    return agreement


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    agreement = compare(json.loads(parser.parse_args().recording.read_text()), all_cases())
    print(agreement)
    sys.exit(bool(agreement.missed) or len(agreement.false_alarms) > 0.02 * agreement.accepted)


if __name__ == "__main__":
    main()
