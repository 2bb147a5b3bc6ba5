# Attention and its cache.
- {ops: [Attention], in: "*", when: ["outputs > 1"], message: Attention gives only its first output}
- ops: [Attention]
  in: rtx
  when: ["type(0) == float32"]
  stage: build
  message: &unfused Attention builds only in float16 or bfloat16, with heads of 16 or more
  fix: apply
- {ops: [Attention], in: rtx, when: ["head_size < 16"], stage: build, message: *unfused, fix: apply}
- {ops: [Attention], in: "*", when: ["softcap != 0"], message: Attention has no softcap, fix: apply}
- {ops: [Attention], in: "*", when: ["is_causal != 0", "given(3) == yes"], message: Attention cannot be both causal and masked,
   fix: apply}
- {ops: [TensorScatter], in: "*", when: ["source(1) == initializer"], stage: build, message: TensorScatter's update cannot be constant}
- {ops: [TensorScatter], in: "*", when: ["mode != linear"], message: TensorScatter has only the linear mode}
- {ops: [TensorScatter], in: "*", when: ["rank(0) != 4"], message: TensorScatter's cache must have four axes}
