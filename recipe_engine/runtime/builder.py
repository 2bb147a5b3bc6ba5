"""Build a TensorRT engine from an ONNX model, as a table of settings says.

Bundles carry this file as their build.py, so it needs nothing but TensorRT and stays valid Python 3.6.
In a bundle: python3 build.py MODEL ENGINE SETTINGS.json
"""

import ctypes
import importlib
import json
import os
import sys
from typing import Any

# These only pass values between the parts of a loop or a branch, and take no precision.
_BOUNDARIES = {
    "TRIP_LIMIT",
    "RECURRENCE",
    "ITERATOR",
    "LOOP_OUTPUT",
    "CONDITION",
    "CONDITIONAL_INPUT",
    "CONDITIONAL_OUTPUT",
}
MISREAD = "TensorRT reads the model differently from onnxruntime, so its engine would be wrong"
NO_INT8 = "this GPU has no INT8 arithmetic, as on a Jetson Nano, TX1 or TX2; convert the source with --precision fp16"
NOT_BUILT = "TensorRT could not build the engine"
TURING = 75
TURING_ADVICE = "for Turing (sm75) TensorRT-RTX cannot build an FP32 MatMul or Gemm; use --precision fp16"
_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR


class TensorRTFailure(Exception):
    pass


def driver_library() -> Any:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def driver_cuda() -> "tuple[int, int] | None":
    """The newest CUDA that the driver supports. Asking starts nothing on the GPU."""
    number = ctypes.c_int()
    try:
        driver_library().cuDriverGetVersion(ctypes.pointer(number))
    except OSError:
        return None
    return (number.value // 1000, number.value % 1000 // 10) if number.value else None


def local_gpu() -> "tuple[str, int] | None":
    """The first visible GPU's name and compute capability, such as 75."""
    try:
        driver = driver_library()
    except OSError:
        return None
    device, name, digits = ctypes.c_int(), ctypes.create_string_buffer(256), (ctypes.c_int(), ctypes.c_int())
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.pointer(device), 0):
        return None
    driver.cuDeviceGetName(name, len(name), device)
    for index, attribute in enumerate(_CAPABILITY_ATTRIBUTES):
        driver.cuDeviceGetAttribute(ctypes.pointer(digits[index]), attribute, device)
    return name.value.decode(errors="replace"), digits[0].value * 10 + digits[1].value


def start_tensorrt(module: str, plugins: "list[str]") -> "tuple[Any, Any]":
    """The module and a logger, with NVIDIA's plugins and the given libraries registered."""
    trt: Any = importlib.import_module(module)
    logger = trt.Logger(trt.Logger.WARNING)
    trt.init_libnvinfer_plugins(logger, "")
    for library in plugins:
        try:
            ctypes.CDLL(os.path.abspath(library) if os.path.exists(library) else library, ctypes.RTLD_GLOBAL)
        except OSError as error:
            raise TensorRTFailure(f"cannot load the plugin library: {error}") from None
    return trt, logger


def build_engine(
    model: bytes, path: str, settings: "dict[str, Any]", cache: bytes, report: Any, kept: "list[bytes] | None" = None
) -> "dict[str, Any]":
    """The engine, the grown timing cache, and the names of the layers held in FP32. `path` locates external weights.

    `cache` is the user's timing cache. `kept` are ours, to start from where the user names none.
    """
    api = settings["api"]
    trt, logger = start_tensorrt(settings["module"], settings["plugins"])
    builder = trt.Builder(logger)
    if "INT8" in settings["set_flags"] and not getattr(builder, "platform_has_fast_int8", True):
        raise TensorRTFailure(NO_INT8)
    network, _parser, errors = parse_network(trt, builder, logger, model, path, settings)  # it owns the weights
    if errors:
        raise TensorRTFailure("\n".join(["TensorRT could not parse the model", *map(str, errors)]))
    differences = shape_differences(network, settings["output_shapes"])
    if differences:
        raise TensorRTFailure("\n".join([MISREAD, *differences]))
    if settings["name"]:
        network.name = settings["name"]
    held = keep_fp32(trt, network, settings["keep_fp32"]) if settings["keep_fp32"] else []

    config = _configure(trt, builder, settings)
    capabilities = _set_capabilities(trt, config, settings, report)
    # A network with a data-dependent shape needs a profile, even an empty one.
    if settings["shapes"] or api["named_tensors"]:
        profile = builder.create_optimization_profile()
        for name, (low, usual, high) in settings["shapes"].items():
            profile.set_shape(name, tuple(low), tuple(usual), tuple(high))
        config.add_optimization_profile(profile)
        if settings["calibration"] and settings["shapes"] and hasattr(config, "set_calibration_profile"):
            config.set_calibration_profile(profile)
    if settings["calibration"]:
        config.int8_calibrator = calibrator = _calibrator(trt, settings["calibration"])  # noqa: F841 - as the monitor
    timings = _attach_cache(config, cache, report) if settings["timing_cache"] else None
    if kept is not None:
        timings = _attach_combined(config, kept)
    if hasattr(trt, "IProgressMonitor"):
        config.progress_monitor = monitor = _monitor(trt, report)  # noqa: F841 - must outlive the build

    report(f"choosing kernels for {network.num_layers} layers")
    if api["serialized_build"]:
        plan = builder.build_serialized_network(network, config)
    else:
        engine = builder.build_engine(network, config)
        plan = None if engine is None else engine.serialize()
    if plan is None:
        raise TensorRTFailure("\n".join([NOT_BUILT] + [TURING_ADVICE] * (TURING in capabilities)))
    grown = None if timings is None else _saved(timings)
    return {"engine": bytes(memoryview(plan)), "cache": grown, "fp32_layers": held, "capabilities": capabilities}


def parse_network(
    trt: Any, builder: Any, logger: Any, model: bytes, path: str, settings: "dict[str, Any]"
) -> "tuple[Any, Any, list[Any]]":
    """The network, the parser, and the parser's errors."""
    api = settings["api"]
    explicit_batch = 1 << int(trt.NetworkDefinitionCreationFlag.EXPLICIT_BATCH) if api["explicit_batch"] else 0
    network = builder.create_network(explicit_batch)
    parser = trt.OnnxParser(network, logger)
    for flag in settings["parser_flags"]:
        parser.set_flag(getattr(trt.OnnxParserFlag, flag))
    if parser.parse(model, path) if api["parse_with_path"] else parser.parse(model):
        return network, parser, []
    return network, parser, [parser.get_error(index) for index in range(parser.num_errors)] or ["it gives no reason"]


def shape_differences(network: Any, expected: "dict[str, list[int]]") -> "list[str]":
    """One line for each output whose parsed shape contradicts the model's. -1 is a length that is not fixed."""
    lines = []
    for tensor in _outputs(network):
        if tensor.name not in expected or tensor.shape.__len__() < 0:  # `len` raises on an unknown rank
            continue
        wanted, found = expected[tensor.name], list(tensor.shape)
        if len(wanted) == len(found):
            differs = any(a != b and min(a, b) >= 0 for a, b in zip(wanted, found))  # noqa: B905 - Python 3.6
        else:  # old parsers and plugins add or drop axes of length 1, which leaves the data as it is
            differs = -1 not in wanted + found and [n for n in wanted if n != 1] != [n for n in found if n != 1]
        if differs:
            lines.append(f'the output "{tensor.name}" is {wanted} in onnxruntime, but {found} in TensorRT')
    return lines


def _configure(trt: Any, builder: Any, settings: "dict[str, Any]") -> Any:
    config = builder.create_builder_config()
    for flag in settings["set_flags"]:
        config.set_flag(getattr(trt.BuilderFlag, flag))
    for flag in settings["clear_flags"]:
        config.clear_flag(getattr(trt.BuilderFlag, flag))
    if settings["workspace"] and settings["api"]["memory_pools"]:
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, settings["workspace"] << 20)
    elif settings["workspace"]:
        config.max_workspace_size = settings["workspace"] << 20
    for name, attribute in settings["config_attributes"].items():
        if settings[name] is not None:
            setattr(config, attribute, settings[name])
    if settings["tactic_sources"] is not None:
        config.set_tactic_sources(sum(1 << int(getattr(trt.TacticSource, name)) for name in settings["tactic_sources"]))
    if settings["hardware_compatibility"]:
        config.hardware_compatibility_level = getattr(
            trt.HardwareCompatibilityLevel, settings["hardware_compatibility"]
        )
    if settings["dla_core"] is not None:
        if settings["dla_core"] >= builder.num_DLA_cores:
            raise TensorRTFailure(
                f"there is no DLA core {settings['dla_core']}: this machine has {builder.num_DLA_cores}"
            )
        config.default_device_type = trt.DeviceType.DLA
        config.DLA_core = settings["dla_core"]
    return config


def _set_capabilities(trt: Any, config: Any, settings: "dict[str, Any]", report: Any) -> "list[int]":
    """TensorRT-RTX leaves Turing out unless asked, so an engine built on such a GPU would not load on it."""
    capabilities: list[int] = settings["compute_capabilities"] or []
    gpu = local_gpu() if settings["module"] == "tensorrt_rtx" and not capabilities else None
    if gpu and gpu[1] == TURING:
        report(f"building for sm75 only, because this machine's {gpu[0]} is a Turing GPU")
        capabilities = [TURING]
    if capabilities:
        config.num_compute_capabilities = len(capabilities)
    for index, number in enumerate(capabilities):
        member = getattr(trt.ComputeCapability, f"SM{number}", None)
        if member is None or not config.set_compute_capability(member, index):
            raise TensorRTFailure(f"TensorRT-RTX {trt.__version__} cannot build for sm{number}")
    return capabilities


def calibration_cache(version: "tuple[int, ...]", entries: "list[str]") -> bytes:
    """TensorRT ignores a cache that names another release. DLA takes only this algorithm's."""
    major, minor, patch = version[:3]
    number = major * (10000 if major >= 10 else 1000) + minor * 100 + patch
    return "".join(line + "\n" for line in [f"TRT-{number}-EntropyCalibration2", *entries]).encode("utf-8")


def _calibrator(trt: Any, entries: "list[str]") -> Any:
    """It has no images to give, only the cache."""
    cache = calibration_cache(tuple(int(part) for part in trt.__version__.split(".")[:3]), entries)

    class Calibrator(trt.IInt8EntropyCalibrator2):  # type: ignore[misc]
        def get_batch_size(self) -> int:
            return 1

        def get_batch(self, *names: Any) -> None:
            return None

        def read_calibration_cache(self) -> bytes:
            return cache

        def write_calibration_cache(self, data: Any) -> None:
            pass

    return Calibrator()


def _attach_cache(config: Any, cache: bytes, report: Any) -> Any:
    """The cache to save after the build. One that TensorRT refuses may serve another machine, so it is not replaced."""
    timings = config.create_timing_cache(cache)
    # Some releases answer a file that they cannot read with an empty cache.
    emptied = timings is None or _saved(timings) == _saved(config.create_timing_cache(b"")) != cache
    if not (cache and emptied) and config.set_timing_cache(timings, False):
        return timings
    report("the timing cache is from another GPU or release; building without it")
    return None


def _attach_combined(config: Any, caches: "list[bytes]") -> Any:
    """One cache with the timings of all those that TensorRT accepts."""
    timings = config.create_timing_cache(b"")
    for other in map(config.create_timing_cache, caches):
        if other is not None:
            timings.combine(other, False)  # 8.5.3 may report a Myelin error, and takes the timings all the same
    return timings if config.set_timing_cache(timings, False) else None


def _saved(timings: Any) -> bytes:
    return bytes(memoryview(timings.serialize()))


def _monitor(trt: Any, report: Any) -> Any:
    class Monitor(trt.IProgressMonitor):  # type: ignore[misc]
        def phase_start(self, name: str, parent: Any, steps: int) -> None:
            if not parent:
                report(name)

        def step_complete(self, name: str, step: int) -> bool:
            return True

        def phase_finish(self, name: str) -> None:
            pass

    return Monitor()


def keep_fp32(trt: Any, network: Any, marks: "dict[str, list[str]]") -> "list[str]":
    """Constrain every float layer that came from a marked node.

    The parser names one layer after each node and leaves its constants, broadcasts and other helpers unnamed.
    It does name every node's outputs, so a node's layers are those between its outputs and the other nodes' outputs.
    """
    layers = [network.get_layer(index) for index in range(network.num_layers)]
    producers = {tensor.name: index for index, layer in enumerate(layers) for tensor in _outputs(layer)}
    names, borders = set(marks["layers"]), set(marks["borders"])
    pending = [index for index, layer in enumerate(layers) if layer.name in names]
    pending += [producers[name] for name in marks["tensors"] if name in producers]
    found = set()
    while pending:
        index = pending.pop()
        if index not in found:
            found.add(index)
            feeding = [tensor.name for tensor in _inputs(layers[index])]
            pending += [producers[name] for name in feeding if name in producers and name not in borders]
    # All types are read before any is set, because each change makes TensorRT infer them again.
    changes = [(layers[index], *_float_parts(trt, layers[index])) for index in sorted(found)]
    for layer, computes, types in changes:
        if computes:
            layer.precision = trt.float32
        for index, dtype in enumerate(types):
            layer.set_output_type(index, dtype)
    return [layer.name for layer, computes, types in changes if computes or types]


def _float_parts(trt: Any, layer: Any) -> "tuple[bool, list[Any]]":
    """Whether the layer computes in floats, and the types to give its outputs.

    Integer outputs are named too: left open, they take the layer's precision, and a plugin then has no format.
    """
    kind = str(layer.type).split(".")[-1]
    outputs = _outputs(layer)
    if kind in _BOUNDARIES or any(tensor.is_shape_tensor for tensor in outputs):
        return False, []
    gives_float = any(tensor.dtype == trt.float32 for tensor in outputs)
    takes_float = any(tensor.dtype == trt.float32 for tensor in _inputs(layer))
    types = [tensor.dtype for tensor in outputs]
    if kind in ("IDENTITY", "CAST"):  # left open, a Cast to integers may round its input to FP16 first
        return takes_float, types if takes_float or gives_float else []
    return gives_float or (takes_float and kind == "ELEMENTWISE"), types if gives_float else []


def _inputs(layer: Any) -> "list[Any]":
    return [tensor for tensor in map(layer.get_input, range(layer.num_inputs)) if tensor is not None]


def _outputs(layer: Any) -> "list[Any]":
    return [layer.get_output(index) for index in range(layer.num_outputs)]


def _read(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read()


def _replace(path: str, data: bytes) -> None:
    scratch = path + ".part"
    try:
        with open(scratch, "wb") as stream:
            stream.write(data)
        os.replace(scratch, path)
    finally:
        if os.path.exists(scratch):
            os.remove(scratch)


def main(model: str, engine: str, settings_path: str) -> None:
    settings = json.loads(_read(settings_path).decode("utf-8"))
    cache_path = settings["timing_cache"]
    cache = _read(cache_path) if cache_path and os.path.exists(cache_path) else b""
    built = build_engine(_read(model), model, settings, cache, print)
    _replace(engine, built["engine"])
    if built["cache"]:
        _replace(cache_path, built["cache"])
    print(f"wrote {engine}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit("usage: python3 build.py MODEL ENGINE SETTINGS.json")
    try:
        main(*sys.argv[1:])
    except (TensorRTFailure, ImportError, OSError) as failure:
        sys.exit(f"error: {failure}")
