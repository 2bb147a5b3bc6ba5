format: 1
name: yolo_objectness
version: "1.0.0"
summary: The last stage of a YOLO whose rows hold an objectness, with the thresholds of YOLOv5's and YOLOX's demos.
takes:
  rows: "[batch, boxes, columns]: centre and size in pixels, objectness, class scores, then any mask coefficients."
  prototypes: The mask prototypes, or None.
parameters:
  class_agnostic:
    type: bool
    default: false
    help: Let boxes suppress those of other classes too.
steps:
  # score = objectness * class score
  - id: parts
    keep_fp32: true
    rewrite: |
      end = shape(rows)[2]
      end_of_scores = end - shape(prototypes)[1] if prototypes else end
      centre = Slice(rows, [0], [2], [2])
      half = Slice(rows, [2], [4], [2]) * 0.5
      corners = Concat(centre - half, centre + half, axis=2)
      scores = Slice(rows, [4], [5], [2]) * Slice(rows, [5], [end_of_scores], [2])
      mask_coefficients = Slice(rows, [end_of_scores], [end], [2]) if prototypes else None

  - use: detect
    with:
      boxes: parts.corners
      scores: parts.scores
      mask_coefficients: parts.mask_coefficients
      mask_prototypes: prototypes
      best_class_only: true
      class_agnostic: params.class_agnostic
      score_threshold: 0.25
      iou_threshold: 0.45
      max_detections: 300
      box_order: xyxy
      box_units: pixels
