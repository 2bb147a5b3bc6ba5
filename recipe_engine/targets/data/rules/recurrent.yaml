# LSTM, GRU and RNN.
- {ops: [LSTM], in: "*", when: ["input_forget != 0"], message: LSTM has no input_forget}
- {ops: [LSTM, GRU, RNN], in: "*", when: ["directions_differ == yes"], message: both directions need the same activations}
- ops: [LSTM, GRU, RNN]
  in: ">=11"
  when: ["given(4) == yes", "type(0) in float16 bfloat16"]
  group: types
  message: "{op} takes sequence_lens only in float32"
  fix: cast
- {ops: [LSTM, GRU, RNN], in: ">=10", when: ["given(4) == yes", "layout == 1"],
   message: "{op} takes no sequence_lens with layout=1"}
- ops: [GRU]
  in: rtx
  when: ["linear_before_reset == 0", "sequence_batch == 1", "sequence_length > 4"]
  stage: build
  message: the builder hangs on a GRU with linear_before_reset=0, a batch of 1 and five steps or more
  fix: export it with a larger batch
- ops: [LSTM, GRU, RNN]
  in: rtx
  when: ["type(0) == float32", "cast_from(0) in float16 bfloat16", "sequence_length != 1"]
  group: types
  stage: build
  message: the builder fails on a float32 {op} whose input comes straight from a Cast of {cast_from(0)}
  fix: give the node and its input one type
- ops: [LSTM, GRU, RNN]
  in: ">=10"
  when: ["layout == 1", "given(5) == yes"]
  message: "{op} takes no initial state with layout=1"
- ops: [LSTM, GRU, RNN]
  in: rtx
  when: ["source(0) == initializer", "sequence_length != 1"]
  stage: build
  message: the builder fails on a {op} whose sequence is a constant
