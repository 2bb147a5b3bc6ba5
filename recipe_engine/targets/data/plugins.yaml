# NVIDIA's plugins as ONNX nodes, read from plugin/ at NVIDIA/TensorRT's tags.

# The parsers that look an unknown operator up in the plugin registry, and the releases that fill that registry.
importable: ">=7.1,!=rtx"
# Releases whose parser fails unless the node has every attribute that the plugin lists.
all_attributes_required: "7.1"

# A contract has:
#   releases    where the plugin is registered
#   inputs      in order; each has its accepted `layouts`. A letter stands for one size throughout the node.
#               When `unless` holds, the layouts are those of `otherwise`.
#   outputs     in order
#   attributes  type; the `releases` that list it; those where it is `required`; bounds; a default
#   sizes       letters that an attribute must equal
#   types       input types, by release
#   static_shapes  the plugin to use instead where shapes are not fixed
#   one_image   a batch needs a node for each image
#   traps       a `when` over attributes and letters, in conditions.py's notation
contracts:
  EfficientNMS_TRT:
    releases: ">=8.0"
    inputs:
      - {name: boxes, layouts: [[B, N, 4], [B, N, 1, 4], [B, N, C, 4]]}
      - {name: scores, layouts: [[B, N, C], [B, N, C, 1]]}
      - {name: anchors, layouts: [[1, N, 4], [B, N, 4]], optional: true}
    outputs: [num_detections, detection_boxes, detection_scores, detection_classes]
    types: {"*": [float32, float16]}
    attributes:
      score_threshold: {type: float, required: ">=8.5", min: 0, default: 0.5}
      iou_threshold: {type: float, required: ">=8.5", above: 0, default: 0.5}
      max_output_boxes: {type: int, required: ">=8.5", above: 0, default: 100}
      background_class: {type: int, required: ">=8.5", default: -1}
      score_activation: {type: int, required: ">=8.5", min: 0, max: 1, default: 0}
      box_coding: {type: int, required: ">=8.5", min: 0, max: 1, default: 0}
      class_agnostic: {type: int, releases: ">=8.6", min: 0, max: 1, default: 0}
    traps:
      - when: []
        releases: "8.0"
        message: in TensorRT 8.0 it launches more threads than a Jetson Nano, TX1 or TX2 has registers for, and fails there
        fix: on those boards, use BatchedNMS_TRT (--set nms=batched), or upgrade to JetPack 4.6.1
      - when: ["score_threshold < 0.007"]
        message: with score_threshold below 0.007, rejected and background boxes can be output and counted
        fix: raise score_threshold to 0.007 or more, or drop rows scored 0 after the plugin
      - when: ["inputs == 3", "box_coding == 0"]
        message: with anchors and box_coding 0, each pair of deltas is sorted before it is added
        fix: decode the boxes in the graph, or use box_coding 1
      - when: ["max_output_boxes > 5000"]
        message: only the best 5000 candidates take part, so max_output_boxes cannot be reached
        fix: lower max_output_boxes

  BatchedNMS_TRT: &batched
    releases: "<11"
    inputs:
      - {name: boxes, layouts: [[B, N, 1, 4]], unless: ["shareLocation == 0"], otherwise: [[B, N, C, 4]]}
      - {name: scores, layouts: [[B, N, C], [B, N, C, 1]]}
    outputs: [num_detections, nmsed_boxes, nmsed_scores, nmsed_classes]
    types: {"<8": [float32], "*": [float32, float16]}
    sizes: {C: numClasses}
    static_shapes: BatchedNMSDynamic_TRT
    one_image: true
    attributes:
      shareLocation: {type: int, required: ">=8.5", default: 1}
      backgroundLabelId: {type: int, required: ">=8.5"}
      numClasses: {type: int, required: "*", above: 0}
      topK: {type: int, required: "*", above: 0, max: 4096}
      keepTopK: {type: int, required: "*", above: 0}
      scoreThreshold: {type: float, required: ">=8.5", min: 0}
      iouThreshold: {type: float, required: ">=8.5", above: 0}
      isNormalized: {type: int}
      clipBoxes: {type: int, default: 1}
      scoreBits: {type: int, releases: ">=8.0", default: 16}
      caffeSemantics: {type: int, releases: ">=8.4", default: 1}
    traps:
      - when: ["keepTopK > topK"]
        blocker: true
        message: with keepTopK above topK the plugin reports no detections, and no error
        fix: raise topK or lower keepTopK
      - &one_image
        when: ["B > 1", "one_image == yes"]
        releases: "8.5"
        blocker: true
        message: TensorRT 8.5 gives it the workspace of one image, and a batch then corrupts GPU memory
        fix: use BatchedNMSDynamic_TRT, or before 7.2 a node for each image
      - {<<: *one_image, releases: "!=8.5", blocker: false}  # no other release was run
      - when: ["topK > N"]
        releases: "<8.4"
        blocker: true
        message: topK is above the number of boxes, so the plugin reads past each row
        fix: lower topK to the number of boxes
      - when: ["isNormalized == 0"]
        message: isNormalized 0 adds 1 to every width and height in the overlap
        fix: for plain IoU on pixel boxes, use isNormalized 1 and clipBoxes 0
      - when: ["isNormalized == 0", "clipBoxes != 0"]
        message: clipBoxes clamps the output to 0..1, even for boxes in pixels
        fix: set clipBoxes to 0

  BatchedNMSDynamic_TRT:
    <<: *batched
    releases: ">=7.2,<11"
    static_shapes: null
    one_image: false

  NMS_TRT: &nms
    releases: "<11"
    inputs: [{name: locations}, {name: scores}, {name: priors}]  # inputOrder may permute them
    outputs: [detections, count]
    types: {"<8": [float32], "*": [float32, float16]}
    static_shapes: NMSDynamic_TRT
    attributes:
      shareLocation: {type: int}
      varianceEncodedInTarget: {type: int}
      backgroundLabelId: {type: int}
      numClasses: {type: int, required: "*", above: 0}
      topK: {type: int, required: "*", above: 0, max: 4096}
      keepTopK: {type: int, required: "*", above: 0}
      confidenceThreshold: {type: float}
      nmsThreshold: {type: float}
      inputOrder: {type: ints, length: 3}
      confSigmoid: {type: int}
      isNormalized: {type: int}
      codeType: {type: int, min: 0, max: 3}
      scoreBits: {type: int, releases: ">=8.0", default: 16}
      isBatchAgnostic: {type: int, releases: ">=8.0", default: 1}
    traps:
      - when: []
        message: the engine has a binding for the count too, declared float32 but holding int32 bits
        fix: give a buffer to every binding, or the plugin aborts when it runs

  NMSDynamic_TRT:
    <<: *nms
    releases: ">=8.0,<11"
    static_shapes: null

  InstanceNormalization_TRT:
    releases: ">=6.0"
    versions: ["1", "2", "3"]
    inputs: [{name: input}]
    outputs: [output]
    types: {"*": [float32, float16]}
    attributes:
      epsilon: {type: float, required: "*"}
      scales: {type: floats, required: "*"}
      bias: {type: floats, required: "*"}
      relu: {type: int, releases: ">=8.0", default: 0}
      alpha: {type: float, releases: ">=8.0", default: 0}

# The other registered plugins. Only their presence is checked.
others:
  ">=6.0": [DetectionLayer_TRT, FlattenConcat_TRT, GridAnchor_TRT, PriorBox_TRT, ProposalLayer_TRT, PyramidROIAlign_TRT,
            RPROI_TRT, Region_TRT, Reorg_TRT, ResizeNearest_TRT]
  "<11": [CropAndResize, Normalize_TRT, Proposal, SpecialSlice_TRT]
  ">=7.1": [GenerateDetection_TRT, MultilevelCropAndResize_TRT, MultilevelProposeROI_TRT]
  ">=7.1,<11": [CoordConvAC]
  ">=7.2": [GridAnchorRect_TRT]
  ">=7.2,<11": [BatchTilePlugin_TRT, LReLU_TRT]
  ">=8.0": [CropAndResizeDynamic]
  ">=8.0,<11": [EfficientNMS_ONNX_TRT, ProposalDynamic]
  ">=8.4": [DecodeBbox3DPlugin, DisentangledAttention_TRT, EfficientNMS_Explicit_TF_TRT, EfficientNMS_Implicit_TF_TRT,
            MultiscaleDeformableAttnPlugin_TRT, PillarScatterPlugin, VoxelGeneratorPlugin]
  ">=8.5": [ROIAlign_TRT]
  ">=8.5,<11": [Clip_TRT]
  ">=8.6": [ModulatedDeformConv2d]
  ">=11.0": [TopkLastDim]
