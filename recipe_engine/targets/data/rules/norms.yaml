# Normalisation and Dropout.
- {ops: [BatchNormalization], in: ">=8.5", when: ["training_mode != 0"], message: &training "{op} is in training mode",
   fix: &eval export the model in evaluation mode}
- {ops: [BatchNormalization], in: "<8.5", when: ["training_mode != 0"], stage: run, message: *training, fix: *eval}
- {ops: [Dropout], in: "*", when: ["values(2) == yes"], message: *training, fix: *eval}
- {ops: [Dropout], in: "<8.0", when: ["opset >= 10", "outputs > 1"], message: this release cannot give Dropout's mask}
- {ops: [LayerNormalization], in: "*", when: ["outputs > 1"], message: LayerNormalization cannot give its statistics}
- ops: [InstanceNormalization]
  in: "<=7.1"
  when: ["static(0) == no"]
  group: shapes
  message: this release's InstanceNormalization needs fixed shapes
  fix: apply
- ops: [InstanceNormalization]
  in: "<=7.1 || 7.2.1"
  when: ["rank(0) > 4"]
  message: this release's InstanceNormalization takes at most four axes
  fix: apply
- ops: [InstanceNormalization]
  in: "6.0"
  when: ["epsilon < 0.0000999"]
  group: plugins
  warning: true
  message: this parser raises InstanceNormalization's epsilon to 1e-4, which changes the result
  fix: apply
- ops: [InstanceNormalization]
  in: "7.0"
  when: []
  group: plugins
  stage: build
  message: InstanceNormalization becomes a plugin that crashes this release when the engine is saved
  fix: apply
- ops: [InstanceNormalization]
  in: "<10"
  when: []
  group: plugins
  warning: true
  message: InstanceNormalization becomes a plugin, which must be registered before the engine is loaded
  fix: call init_libnvinfer_plugins(logger, "") before deserialising
- {ops: [LRN], in: "*", when: ["rank(0) < 4"], message: LRN needs at least four axes, fix: apply}
- {ops: [LRN], in: "*", when: ["size not_in 1 3 5 7 9 11 13 15"], message: "LRN's size must be odd, and at most 15"}
- ops: [InstanceNormalization, GroupNormalization]
  in: rtx
  when: ["pixels(0) == 1", "channels(0) > 1"]
  stage: build
  message: "{op} needs more than one pixel"
  fix: apply
