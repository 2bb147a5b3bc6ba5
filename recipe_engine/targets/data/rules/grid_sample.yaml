# GridSample.
- {ops: [GridSample], in: "!=rtx", when: ["rank(0) != 4"], message: this release's GridSample needs four axes, fix: apply}
- ops: [GridSample]
  in: ">=8.5,!=rtx"
  when: &mode_of_opset_20 ["attributes == mode", "mode in linear cubic"]
  group: opset
  stage: run
  message: this parser does not know opset 20's GridSample mode `{mode}`, and silently samples the nearest pixel instead
  fix: apply
- ops: [GridSample]
  in: rtx
  when: *mode_of_opset_20
  group: opset
  warning: true
  message: TensorRT-RTX 1.7 reads opset 20's GridSample mode `{mode}`, but 1.5 silently samples the nearest pixel instead
  fix: apply
- {ops: [GridSample], in: ">=11", when: ["type_count > 1"], group: types, message: "GridSample's inputs must have one type, not {types}",
   fix: cast them to one type}
