format: 1
name: ssd_tf2
version: "1.0.0"
summary: SSD from the TensorFlow 2 Object Detection API, exported with tf2onnx.
description: >
  SSD MobileNet v1 and v2, FPNLite and the rest of the family. The input keeps its pixels from 0 to 255.
  Boxes are ymin, xmin, ymax, xmax as fractions of the image, and classes count from 1.
priority: 10
applies_to:
  - match: NonMaxSuppression(_, _, _, _, _threshold)
    inside: any_graph
  - match: ty, tx, th, tw = Split(Transpose(Concat(axis=1)) | Concat(axis=1))
    through: [Reshape, Squeeze]
steps:
  - include: lib/ssd

tests:
  - name: each form of suppression
    model_file: tests/ssd_tf2.onnx.xz
    target: "7.1 || 8.5 || 11.5 || rtx"
    expect:
      applies: true
      ops: {NonMaxSuppression: 0, Loop: 0, If: 0, NonZero: 0}
  - name: suppression on the host, for a batch
    model_file: tests/ssd_tf2.onnx.xz
    target: "7.0"
    batch: 2
    set: {nms: none}
  - name: combined NMS is refused
    model_file: tests/ssd_combined_nms.onnx.xz
    target: "8.5"
    expect: {refused: use_combined_nms}
  - name: RetinaNet is no SSD
    model_file: tests/retinanet.onnx.xz
    target: "8.5"
    expect: {applies: false, refused: true}
