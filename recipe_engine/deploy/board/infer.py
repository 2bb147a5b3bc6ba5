"""Run this folder's engine. Needs TensorRT and NumPy, and Pillow to read pictures.

python3 infer.py PICTURE...    one line of JSON for each picture
python3 infer.py --check       compare the engine with the outputs in sample/
"""

import argparse
import ctypes
import importlib
import json
import os
import sys
from typing import Any

import numpy as np

HERE = os.path.dirname(os.path.abspath(__file__))
DTYPES = {"FLOAT": "f4", "HALF": "f2", "INT8": "i1", "UINT8": "u1", "INT32": "i4", "INT64": "i8", "BOOL": "?"}


class Gpu:
    """Device memory, straight from the driver."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        device, context = ctypes.c_int(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.pointer(device), 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.pointer(context), device)
        self.call("cuCtxSetCurrent", context)
        self.buffers: dict[str, tuple[int, int]] = {}

    def call(self, function: str, *arguments: Any) -> None:
        status = getattr(self.driver, function)(*arguments)
        if status:
            raise RuntimeError(f"{function} failed with CUDA error {status}")

    def reserve(self, name: str, size: int) -> int:
        address, held = self.buffers.get(name, (0, -1))
        if size > held:
            if address:
                self.call("cuMemFree_v2", ctypes.c_uint64(address))
            new = ctypes.c_uint64()
            self.call("cuMemAlloc_v2", ctypes.pointer(new), ctypes.c_size_t(max(size, 1)))
            self.buffers[name] = new.value, size
        return self.buffers[name][0]

    def copy(self, name: str, array: Any, to_device: bool) -> None:
        device, host = ctypes.c_uint64(self.buffers[name][0]), ctypes.c_void_p(array.ctypes.data)
        if to_device:
            self.call("cuMemcpyHtoD_v2", device, host, ctypes.c_size_t(array.nbytes))
            self.call("cuCtxSynchronize")
        else:
            self.call("cuMemcpyDtoH_v2", host, device, ctypes.c_size_t(array.nbytes))


class Engine:
    def __init__(self, path: str, model: "dict[str, Any]") -> None:
        self.gpu = Gpu()
        trt: Any = importlib.import_module(model["module"])
        self.logger = trt.Logger(trt.Logger.WARNING)
        # Plugins must be registered before the engine is read.
        trt.init_libnvinfer_plugins(self.logger, "")
        for library in model["plugins"]:
            inside = os.path.join(HERE, library)
            ctypes.CDLL(inside if os.path.exists(inside) else library, ctypes.RTLD_GLOBAL)
        self.runtime = trt.Runtime(self.logger)
        if model["version_compatible"]:
            self.runtime.engine_host_code_allowed = True
        with open(path, "rb") as stream:
            self.engine = self.runtime.deserialize_cuda_engine(stream.read())
        if self.engine is None:
            raise RuntimeError(f"TensorRT {trt.__version__} cannot load {path}; run build.sh on this machine")
        self.context = self.engine.create_execution_context()

    def run(self, feeds: "dict[str, Any]") -> "dict[str, Any]":
        """Every input and output gets a buffer, sized once the inputs' shapes are set."""
        arrays, addresses = {}, []
        # <by index>
        for name, array in feeds.items():
            index = self.engine.get_binding_index(name)
            if -1 in tuple(self.engine.get_binding_shape(index)):
                self.context.set_binding_shape(index, array.shape)
        tensors = [
            (self.engine.get_binding_name(i), self.engine.get_binding_dtype(i), self.context.get_binding_shape(i))
            for i in range(self.engine.num_bindings)
        ]
        # </by index>
        # <by name>
        for name, array in feeds.items():
            if -1 in tuple(self.engine.get_tensor_shape(name)):
                self.context.set_input_shape(name, array.shape)
        tensors = [
            (name, self.engine.get_tensor_dtype(name), self.context.get_tensor_shape(name))
            for name in map(self.engine.get_tensor_name, range(self.engine.num_io_tensors))
        ]
        # </by name>
        for name, dtype, shape in tensors:
            if -1 in tuple(shape) or (name in feeds and feeds[name].shape != tuple(shape)):
                raise RuntimeError(f"the inputs do not fit the engine, whose {name} is {tuple(shape)}")
            arrays[name] = np.empty(tuple(shape), DTYPES[str(dtype).split(".")[-1]])
            addresses.append(self.gpu.reserve(name, arrays[name].nbytes))
            if name in feeds:
                arrays[name][...] = feeds[name]
                self.gpu.copy(name, arrays[name], to_device=True)
        if not self.context.execute_v2(addresses):
            raise RuntimeError("TensorRT could not run the engine")
        outputs = {name: array for name, array in arrays.items() if name not in feeds}
        for name, array in outputs.items():
            self.gpu.copy(name, array, to_device=False)
        return outputs


def read_picture(path: str, model: "dict[str, Any]") -> "tuple[Any, tuple[int, int]]":
    """The input, filled with the picture, and the picture's own width and height."""
    from PIL import Image, ImageOps

    feed = model["picture"]
    image: Any = Image.open(path)
    image = (ImageOps.exif_transpose(image) if hasattr(ImageOps, "exif_transpose") else image).convert("RGB")
    small = image.resize(tuple(model["size"]), getattr(Image, "Resampling", Image).BILINEAR)
    pixels = np.asarray(small.convert("L"))[..., None] if feed["colours"] == "grey" else np.asarray(small)
    values = (pixels[..., :: -1 if feed["colours"] == "bgr" else 1] * feed["scale"] - feed["mean"]) / feed["std"]
    values = values.transpose(2, 0, 1) if feed["layout"].endswith("chw") else values
    return np.broadcast_to(values, feed["shape"]), image.size


def detections(outputs: "dict[str, Any]", model: "dict[str, Any]") -> "tuple[Any, Any, Any]":
    """The first image's boxes, as left, top, right and bottom from 0 to 1, with their scores and classes."""
    rules = model["detection"]
    # <suppress on the device>
    count = int(outputs["num_detections"].flat[0])
    boxes, scores, classes = (outputs["detection_" + name][0, :count] for name in ("boxes", "scores", "classes"))
    # </suppress on the device>
    # <suppress on the host>
    boxes, scores, classes = importlib.import_module("suppress").suppress(
        outputs["boxes"][0], outputs["scores"][0], rules
    )
    # </suppress on the host>
    boxes = boxes[:, [1, 0, 3, 2]] if rules["box_order"] == "yxyx" else boxes
    return (boxes if rules["box_units"] == "normalized" else boxes / (model["size"] * 2)), scores, classes


def describe(outputs: "dict[str, Any]", size: "tuple[int, int]", model: "dict[str, Any]", min_score: float) -> Any:
    if not model["detection"]:
        return {"outputs": {name: array.tolist() for name, array in outputs.items()}}
    boxes, scores, classes = detections(outputs, model)
    found = [
        {"box": (boxes[i] * (size * 2)).tolist(), "score": float(scores[i]), "class_id": int(classes[i])}
        for i in np.flatnonzero(scores >= min_score)
    ]
    return {"detections": [dict(item, label=model["labels"].get(str(item["class_id"]))) for item in found]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pictures", nargs="*")
    parser.add_argument("--check", action="store_true", help="the default when no picture is given")
    parser.add_argument("--engine", default=os.path.join(HERE, "model.engine"))
    parser.add_argument("--min-score", type=float, default=0.3)
    arguments = parser.parse_args()
    with open(os.path.join(HERE, "model.json")) as stream:
        model = json.load(stream)
    if not os.path.exists(arguments.engine):
        raise RuntimeError(f"there is no {arguments.engine}; run build.sh first")
    if arguments.pictures and not model["picture"]:
        raise RuntimeError("this model does not take one picture; import Engine from this file, and feed it arrays")
    engine = Engine(arguments.engine, model)
    for path in arguments.pictures:
        array, size = read_picture(path, model)
        outputs = engine.run({model["picture"]["name"]: array})
        print(json.dumps(dict(image=path, **describe(outputs, size, model, arguments.min_score))))
    if arguments.check or not arguments.pictures:
        return 0 if importlib.import_module("selfcheck").check(engine.run, detections, model, HERE) else 1
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RuntimeError, ImportError, OSError) as error:
        sys.exit(f"error: {error}")
