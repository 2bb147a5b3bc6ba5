format: 1
name: ssd_tf2
version: "1.0.0"
summary: SSD from the TensorFlow 2 Object Detection API, exported with tf2onnx.
description: >
  SSD MobileNet v1 and v2, FPNLite and the rest of the family. The input keeps its pixels from 0 to 255.
  Boxes are ymin, xmin, ymax, xmax as fractions of the image, and classes count from 1.
priority: 10
applies_to:
  - match: NonMaxSuppression(_, _, _, _, threshold)
    inside: any_graph
  - match: Slice(_, [0, 0, 1])  # drops the background
  - match: ty, tx, th, tw = Split(Transpose(Concat(axis=1)))
    through: [Reshape, Squeeze]
steps:
  - include: lib/ssd
