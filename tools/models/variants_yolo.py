#!/usr/bin/env python3
"""Export YOLOs, and store each framework's own detections on seeded pictures beside them.

    python variants_yolo.py OUT_DIR [NAME...]

Without names it makes the small exports that the tests use. `whole` makes full networks and further options, which
are too large to store. It needs torch, ultralytics and onnxslim; yolo_networks.py names two checkouts too.
"""

from __future__ import annotations

import lzma
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from yolo_networks import from_ultralytics, from_yolov5, from_yolox, pictures

SQUARE, WIDE, TALL = (64, 64), (64, 96), (96, 64)
PICTURES = 2


def variant(make, config, size, **options):
    return partial(make, config=config, size=size, **options)


current, classic, yolox = (partial(variant, make) for make in (from_ultralytics, from_yolov5, from_yolox))

# In this release of Ultralytics, nms=False asks for the NMS-free head and nms=True for NMS in the graph.
STORED = {
    "v8": current("yolov8n", WIDE, opset=11, simplify=False),
    "v8_seg": current("yolov8n-seg", WIDE, dynamic=True),
    "v11_seg_one_class": current("yolo11n-seg", TALL, classes=1, batch=2, opset=12),
    "v11_pose": current("yolo11n-pose", WIDE, classes=1, opset=17),
    "v8_pose_half": current("yolov8n-pose", SQUARE, points=(4, 2), half=True),
    "v11_obb": current("yolo11n-obb", WIDE, opset=13),
    "v26": current("yolo26n", SQUARE, classes=2, batch=2),
    "v10_free": current("yolov10n", WIDE, nms=False, opset=13, max_det=40),
    "v26_free_one_class": current("yolo26n", TALL, nms=False, classes=1, opset=11, simplify=False),
    "v26_free_agnostic": current("yolo26n", SQUARE, nms=False, agnostic_nms=True, max_det=50),
    "v26_free_seg": current("yolo26n-seg", WIDE, nms=False, batch=2, max_det=50),
    "v26_free_pose": current("yolo26n-pose", WIDE, nms=False, points=(2, 3), dynamic=True, max_det=50),
    "v26_free_obb": current("yolo26n-obb", SQUARE, nms=False, opset=17),
    "v11_nms": current("yolo11n", WIDE, nms=True, conf=0.3, iou=0.6, max_det=50),
    "v8_nms_agnostic": current("yolov8n", SQUARE, nms=True, agnostic_nms=True, batch=2, opset=12, simplify=False),
    "v11_nms_seg": current("yolo11n-seg", TALL, nms=True, dynamic=True, batch=2, max_det=40),
    "v26_nms_pose": current("yolo26n-pose", WIDE, nms=True, points=(2, 2), classes=1, opset=11),
    "v11_nms_obb": current("yolo11n-obb", WIDE, nms=True, conf=0.3, iou=0.6, max_det=40),
    "v8_nms_obb_opset12": current("yolov8n-obb", SQUARE, nms=True, opset=12, dynamic=True, max_det=40),
    "v5": classic("yolov5n", WIDE),
    "v5_dynamic": classic("yolov5n", TALL, classes=1, dynamic=True, simplify=False, opset=17),
    "v5_seg": classic("segment/yolov5n-seg", SQUARE, batch=2),
    "x_raw": yolox("raw", WIDE, opset=11),
    "x_decoded": yolox("decoded", TALL, classes=1, dynamic=True, simplify=False, opset=13),
}
WHOLE = {
    "whole_v26_obb": current("yolo26n-obb", TALL, whole=True, classes=1, dynamic=True, simplify=False),
    "whole_v26_pose": current("yolo26n-pose", TALL, whole=True, points=(3, 2), simplify=False),
    "whole_v5u": current("yolov5n", WIDE, whole=True, classes=80, opset=12),
    "whole_v8_seg_half": current("yolov8n-seg", SQUARE, whole=True, half=True),
    "whole_v9": current("yolov9t", TALL, whole=True, opset=11),
    "whole_v10": current("yolov10n", (128, 128), whole=True, classes=80, nms=False),
    "whole_v11_pose": current("yolo11n-pose", WIDE, whole=True, classes=1, points=(17, 3), dynamic=True),
    "whole_v12_obb": current("yolo12n-obb", WIDE, whole=True, classes=15, simplify=False),
    "whole_v26_seg": current("yolo26n-seg", (128, 128), whole=True, classes=80, nms=False),
    "whole_v11_nms_default": current("yolo11n", SQUARE, whole=True, classes=80, nms=True, calibrated=False),
    "whole_v26_default": current("yolo26n", (128, 128), whole=True, classes=80, nms=False, calibrated=False),
    "whole_v8_seg_default": current("yolov8n-seg", SQUARE, whole=True, classes=80, calibrated=False),
    "whole_v8_obb_default": current("yolov8n-obb", SQUARE, whole=True, classes=15, calibrated=False),
    "whole_v5": classic("yolov5n", WIDE, whole=True, classes=80, simplify=False),
    "whole_x": yolox("raw", SQUARE, whole=True, classes=80, opset=11, simplify=False, batch=2),
    "whole_x_default": yolox("decoded", SQUARE, whole=True, classes=80, opset=11, calibrated=False),
}


def store(name: str, made: partial, out_dir: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        export = made(Path(folder))
    # The description names the temporary folder.
    for entry in [entry for entry in export.model.metadata_props if entry.key in ("description", "date")]:
        export.model.metadata_props.remove(entry)
    content = export.model.SerializeToString()
    session = onnxruntime.InferenceSession(content)
    fed = pictures(PICTURES, made.keywords["size"]) * export.highest_pixel
    results = []
    for batch in np.split(fed, PICTURES // made.keywords.get("batch", 1)):
        results += export.postprocess([torch.from_numpy(found) for found in session.run(None, {"images": batch})])
    arrays = {f"{key}_{index}": values for index, result in enumerate(results) for key, values in result.items()}
    np.savez_compressed(out_dir / f"{name}.npz", size=made.keywords["size"], **arrays)
    (out_dir / f"{name}.onnx.xz").write_bytes(lzma.compress(content, preset=6 if name in STORED else 0))
    print("made", name, [len(result["scores"]) for result in results], flush=True)


def main(out_dir: str, *names: str) -> None:
    Path(out_dir).mkdir(parents=True, exist_ok=True)
    for name in WHOLE if names == ("whole",) else names or STORED:
        store(name, (STORED | WHOLE)[name], Path(out_dir))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
