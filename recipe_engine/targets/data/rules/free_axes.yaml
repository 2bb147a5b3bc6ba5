# Axes whose length must be known when the engine is built.
- ops: [ConvTranspose]
  in: "*"
  when: ["free_channels(0) == yes"]
  group: shapes
  message: "{op} needs a fixed number of channels"
  fix: flow
- ops: [GatherND]
  in: "*"
  when: ["free_last_axis(1) == yes"]
  group: shapes
  message: the last axis of GatherND's indices decides its rank, so it needs a fixed length
  fix: flow
- ops: [If]
  in: "*"
  when: ["is_input(0) == yes", "static(0) == no"]
  group: shapes
  message: an If's condition must be known to have one element
  fix: flow
