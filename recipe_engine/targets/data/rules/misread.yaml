# Attributes that the parser ignores, or whose default there is not ONNX's. The engine builds, and is wrong.
- ops: [Trilu]
  in: ">=8.5"
  when: ["has_upper == no"]
  stage: run
  message: with no `upper`, the parser keeps the lower triangle, where ONNX means the upper one
  fix: apply
- ops: [RoiAlign]
  in: ">=8.5,!=rtx"
  when: ["has_sampling_ratio == no"]
  stage: run
  message: with no `sampling_ratio`, the parser takes one sample for each bin, where ONNX means as many as it has pixels
  fix: apply
- ops: [LSTM, GRU, RNN]
  in: "*"
  when: ["layout == 1"]
  stage: run
  message: the parser does not read {op}'s `layout`, so it takes the batch for the sequence
  fix: export it with layout=0, between two Transposes
