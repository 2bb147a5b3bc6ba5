"""Which release has which part of the builder, and how its trtexec spells it.

Read from NVIDIA's `samples/common/sampleOptions.cpp` and `python/src/infer/pyCore.cpp` at each release's tag.
"""

from __future__ import annotations

from dataclasses import dataclass

from recipe_engine.targets.releases import Target


@dataclass(frozen=True)
class Span:
    """The releases from `first` up to, but without, `removed`. TensorRT-RTX is a line of its own."""

    first: tuple[int, ...] = (0,)
    removed: tuple[int, ...] = (999,)
    rtx: bool = True
    gap: tuple[tuple[int, ...], tuple[int, ...]] | None = None

    def covers(self, target: Target) -> bool:
        if target.is_rtx:
            return self.rtx
        version = (*target.version, 0, 0)
        in_gap = self.gap is not None and self.gap[0] <= version < self.gap[1]
        return self.first <= version < self.removed and not in_gap

    def __str__(self) -> str:
        text = f"TensorRT {_dotted(self.first)} or later"
        if self.removed != (999,):
            text += f", before {_dotted(self.removed)}"
        return text + (
            f" (it went in {_dotted(self.gap[0])} and came back in {_dotted(self.gap[1])})" if self.gap else ""
        )


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


FEATURES = {
    "explicit_batch": Span(removed=(10,), rtx=False),
    "parse_with_path": Span((8, 0)),
    "tf32": Span((7, 1)),
    "serialized_build": Span((8, 0)),
    "timing_cache": Span((8, 0), rtx=False),
    "obey_precision": Span((8, 2), (11,), rtx=False),
    "layer_precisions": Span((8, 4), (11,), rtx=False),
    "memory_pools": Span((8, 4)),
    "named_tensors": Span((8, 5)),
    "optimization_level": Span((8, 6)),
    "version_compatible": Span((8, 6), rtx=False),
    "instance_norm_flag": Span((8, 6), (10,), rtx=False),
    "dla_core": Span((6, 0), rtx=False, gap=((10, 8), (11, 4))),
}

# Option value -> where it exists. The Python API's name is the value in capitals.
TACTIC_SOURCES = {
    "cublas": Span((7, 2), (11,), rtx=False),
    "cublas_lt": Span((7, 2), (11,), rtx=False),
    "cudnn": Span((8, 0), (11,), rtx=False),
    "edge_mask_convolutions": Span((8, 4)),
    "jit_convolutions": Span((8, 5)),
}
HARDWARE_LEVELS = {
    "ampere_plus": Span((8, 6), rtx=False),
    "same_compute_capability": Span((10, 9), rtx=False),
}

# Meaning -> its spellings; the first whose span covers the release is used.
TRTEXEC = {
    "program": [(Span(rtx=False), "trtexec"), (Span(), "tensorrt_rtx")],
    "explicit_batch": [(Span(removed=(8,), rtx=False), "--explicitBatch")],
    "build_only": [(Span((8, 6)), "--skipInference"), (Span(), "--buildOnly")],
    "fp16": [(Span(removed=(11,), rtx=False), "--fp16")],
    "no_tf32": [(FEATURES["tf32"], "--noTF32")],
    "workspace": [(FEATURES["memory_pools"], "--memPoolSize=workspace:{}"), (Span(), "--workspace={}")],
    "timing_cache": [(Span(), "--timingCacheFile={}")],
    "optimization_level": [(Span(), "--builderOptimizationLevel={}")],
    "tactic_sources": [(Span(), "--tacticSources={}")],
    "dla_core": [(Span(), "--useDLACore={}")],
    "gpu_fallback": [(Span(), "--allowGPUFallback")],
    "version_compatible": [(Span(), "--versionCompatible")],
    "hardware_compatibility": [(Span(), "--hardwareCompatibilityLevel={}")],
    "plugin": [(Span((8, 6)), "--staticPlugins={}"), (Span(), "--plugins={}")],
    "cublas": [(Span((8, 0)), "CUBLAS"), (Span(), "cublas")],
    "cublas_lt": [(Span((8, 0)), "CUBLAS_LT"), (Span(), "cublasLt")],
    "cudnn": [(Span(), "CUDNN")],
    "edge_mask_convolutions": [(Span(), "EDGE_MASK_CONVOLUTIONS")],
    "jit_convolutions": [(Span(), "JIT_CONVOLUTIONS")],
    "ampere_plus": [(Span(), "ampere+")],
    "same_compute_capability": [(Span(), "sameComputeCapability")],
}


def has(target: Target, feature: str) -> bool:
    return FEATURES[feature].covers(target)


def spell(target: Target, meaning: str, value: object = "") -> list[str]:
    """The trtexec word for `meaning`, or no word where the release needs none."""
    return [text.format(value) for span, text in TRTEXEC[meaning] if span.covers(target)][:1]
