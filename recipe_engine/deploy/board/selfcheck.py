"""Compare an engine's outputs on the sample with those that the model gave on a CPU. Run by `infer.py --check`."""

import os
from typing import Any

import numpy as np


def check(run: Any, detections: Any, model: "dict[str, Any]", folder: str) -> bool:
    def sample(kind: str, names: "list[str]") -> "dict[str, Any]":
        return {name: np.load(os.path.join(folder, "sample", f"{kind}_{i}.npy")) for i, name in enumerate(names)}

    expected, actual = sample("expected", model["outputs"]), run(sample("input", model["inputs"]))
    exact = model["precision"] == "fp32"
    shapes = [{name: array.shape for name, array in outputs.items()} for outputs in (expected, actual)]
    if shapes[0] != shapes[1]:
        verdicts = [(False, f"expected the outputs {shapes[0]}, got {shapes[1]}")]
    elif model["detection"] and model["detection"]["nms"] != "none":
        verdicts = [
            compare_detections(detections(expected, model), detections(actual, model), model["detection"], exact)
        ]
    else:
        verdicts = [compare_tensors(name, expected[name], actual[name], exact) for name in model["outputs"]]
    for good, text in verdicts:
        print(("ok    " if good else "WRONG ") + text.encode("ascii", "backslashreplace").decode())
    passed = all(good for good, _ in verdicts)
    print(f"self-check {'passed' if passed else 'FAILED'} ({model['precision']})")
    return passed


def compare_tensors(name: str, expected: Any, actual: Any, exact: bool) -> "tuple[bool, str]":
    if expected.dtype.kind != "f":
        different = int((expected != actual).sum())
        return different == 0, f"{name}: {different} of {expected.size} values differ"
    if np.array_equal(expected, actual):
        return True, f"{name}: equal"
    wanted, got = expected.astype(float).ravel(), actual.astype(float).ravel()
    error = np.abs(wanted - got).max() / max(np.abs(wanted).max(), 1e-30)
    if exact:
        return bool(error <= 1e-4), f"{name}: relative error {error:.1e}, at most 1e-4"
    cosine = wanted.dot(got) / max(float(np.linalg.norm(wanted) * np.linalg.norm(got)), 1e-30)
    # The cosine alone would pass a result of the wrong scale.
    good = cosine >= 0.9999 and error <= 0.05
    return bool(good), f"{name}: cosine {cosine:.6f}, at least 0.9999; relative error {error:.1e}, at most 0.05"


def compare_detections(expected: Any, actual: Any, rules: "dict[str, Any]", exact: bool) -> "tuple[bool, str]":
    """As sets, both ways. A detection that ties with the threshold or the cap may lack a twin."""
    if not len(expected[1]) and not len(actual[1]):
        return True, "no detections, as expected; a sample with objects in it would check more"
    margin, share, least_score = (1e-3, 0.99, 0.0) if exact else (0.03, 0.97, 0.3)
    twins = _twins(expected, actual, margin, exact)
    full = [scores.min() for _, scores, _ in (expected, actual) if len(scores) >= rules["max_detections"]]
    floor = max(max([rules["score_threshold"], *full]) + margin, least_score)
    good, parts = bool(twins.any()), []
    for side, scores, paired in (("expected", expected[1], twins.any(1)), ("found", actual[1], twins.any(0))):
        judged = ~(scores <= floor)  # so that NaN is judged too
        good = good and paired[judged].sum() >= share * judged.sum()
        parts.append(
            f"{paired.sum()} of {len(scores)} {side} ({paired[judged].sum()} of {judged.sum()} over {floor:.3f})"
        )
    return bool(good), "detections with a twin: " + ", ".join(parts)


def _twins(expected: Any, actual: Any, margin: float, exact: bool) -> Any:
    a, b = expected[0][:, None], actual[0][None]
    close = np.abs(a - b).max(-1) <= 1e-3
    if not exact:
        overlap = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
        union = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - overlap
        close |= (overlap > 0) & (overlap >= 0.9 * union)
    return close & (np.abs(expected[1][:, None] - actual[1]) <= margin) & (expected[2][:, None] == actual[2])
