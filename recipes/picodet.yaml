format: 1
name: picodet
version: "1.0.0"
summary: Add the decode and NMS to a PicoDet that was exported without its post-processing.
description: >
  Images are stretched, as RGB with ImageNet's mean and standard deviation. Boxes are x1, y1, x2, y2 in the input's pixels.
  For its other exports, see ppyoloe and ends_in_nms.

# Each level gives scores, and for each side of the box a distribution over distances:
#
#   corners = (cell + 0.5 -+ the distribution's mean) * stride
#
# NanoDet has the same head and other preprocessing. Its activation is LeakyRelu, and PicoDet's is hard swish.
priority: 10
input_size: [320, 320]
applies_to:
  - require:
      - len(heads()) == 2 * len(heads("none")) >= 4 and same(heads("none")) in [20, 24, 28, 32, 36, 40, 44, 68]
      - count_ops("LeakyRelu") == 0 or count_ops("HardSigmoid") + count_ops("HardSwish") > 0

steps:
  - use: describe
    with: {scale: 1 / 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], interpolation: opencv_cubic}
  - include: lib/distribution_head
    with: {offset: 0.5, score_threshold: 0.4}
  - include: generic

tests:
  - name: decodes its best anchor
    model_file: tests/heads/picodet.onnx.xz
    target: "7.1 || rtx"
    set: {max_detections: 1, score_threshold: 0.1}
    inputs: {image: tests/heads/image.png}
    expect:
      applies: true
      detections:
        - {box: [0, 0, 64, 37.056], score: 0.6665, class: 0}
