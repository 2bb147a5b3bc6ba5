"""Train a small YOLOv8 segmentation model on drawn shapes, for the README's picture. Needs ultralytics.

    python -m tools.models.train_shapes_segmenter FOLDER

FOLDER gets Ultralytics' own ONNX export, shapes-seg.onnx, and data.yaml with 100 pictures that training never saw.
Training stops after a fixed amount of CPU time, so the weights differ from machine to machine.
"""

import itertools
import math
import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from ultralytics import YOLO
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import SegmentationModel, yaml_model_load

from examples.shapes.drawing import HELD_OUT, LABELS, SIZE, TRAINING, draw_scene

CPU_SECONDS = 240
BATCH = 8
LEARNING_RATE = 0.005
MASK_SIDE = SIZE // 4
NAMES = LABELS[1:]


def outlines(scene):
    """Each shape's class, and its polygon in fractions of the picture."""
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    in_box = {
        "circle": (np.stack([np.cos(turn), np.sin(turn)], 1) + 1) / 2,
        "square": np.array([[0, 0], [1, 0], [1, 1], [0, 1]]),
        "triangle": np.array([[0, 1], [1, 1], [0.5, 0]]),
    }
    for (top, left, bottom, right), number in zip(scene.boxes, scene.classes - 1):
        yield int(number), in_box[NAMES[number]] * (right - left, bottom - top) + (left, top)


def training_batch(step):
    scenes = [draw_scene(TRAINING, step * BATCH + row) for row in range(BATCH)]
    rows, masks = [], []
    for row, scene in enumerate(scenes):
        mask = Image.new("L", (2 * SIZE, 2 * SIZE))  # each shape's place in the picture's list, from 1
        for place, (number, polygon) in enumerate(outlines(scene), 1):
            ImageDraw.Draw(mask).polygon((polygon * 2 * SIZE).ravel().tolist(), place)
            rows.append([row, number, *(polygon.min(0) + polygon.max(0)) / 2, *np.ptp(polygon, axis=0)])
        masks.append(np.asarray(mask.resize((MASK_SIDE, MASK_SIDE), Image.Resampling.NEAREST)))
    labels = torch.tensor(rows, dtype=torch.float32)
    return {
        "img": torch.tensor(np.stack([scene.picture for scene in scenes])).permute(0, 3, 1, 2) / 255,
        "batch_idx": labels[:, 0],
        "cls": labels[:, 1:2],
        "bboxes": labels[:, 2:],
        "masks": torch.tensor(np.stack(masks)).float(),
    }


def trained():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    config = yaml_model_load("yolov8n-seg.yaml") | {"scales": {"n": [0.33, 0.125, 512]}}
    model = SegmentationModel(config, nc=len(NAMES), verbose=False).to(memory_format=torch.channels_last)
    model.args, model.names = get_cfg(), dict(enumerate(NAMES))
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    start = time.process_time()
    for step in itertools.count():
        done = (time.process_time() - start) / CPU_SECONDS
        if done >= 1:
            print(f"{step} steps of {BATCH} pictures")
            return model.eval()
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 20, 1) * (1 + math.cos(math.pi * done)) / 2
        optimiser.zero_grad()
        model(training_batch(step))[0].sum().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10)
        optimiser.step()


def write_data_set(folder):
    for kind in ("images", "labels"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for index in range(100):
        scene = draw_scene(HELD_OUT, index, 3 * SIZE)
        Image.fromarray(scene.picture).save(folder / "images" / f"{index}.png")
        rows = (f"{number} {' '.join(f'{x:.5f}' for x in polygon.ravel())}\n" for number, polygon in outlines(scene))
        (folder / "labels" / f"{index}.txt").write_text("".join(rows))
    (folder / "data.yaml").write_text(f"train: images\nval: images\nnames: {list(NAMES)}\n")


if __name__ == "__main__":
    output = Path(sys.argv[1])
    write_data_set(output)
    network = trained()
    network.criterion = None
    torch.save({"model": network, "train_args": {"task": "segment"}}, output / "shapes-seg.pt")
    YOLO(output / "shapes-seg.pt").export(format="onnx", imgsz=SIZE)
