# DeepStream's stock parsers, which serve any model that gives their outputs. Read from DeepStream 9.1's source.
box_parser: NvDsInferParseCustomTfSSD
mask_parser:
  function: NvDsInferParseCustomMrcnnTLTV2
  rows_output: generate_detections
  masks_output: mask_fcn_logits/BiasAdd
