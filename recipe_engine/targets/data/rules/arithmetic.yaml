# Elementwise arithmetic, reductions and matrix products.
- ops: [Clip]
  in: "*"
  when: ["type(0) == int8", "source(1) in small_input data"]
  group: types
  message: &int8_clip an int8 Clip needs a constant min and max
  fix: cast
- {ops: [Clip], in: "*", when: ["type(0) == int8", "given(1) == no", "inputs > 1"], group: types, message: *int8_clip,
   fix: cast}
- ops: [MatMul]
  in: "*"
  when: ["rank(0) == 1", "rank(1) > 2"]
  message: MatMul cannot multiply a vector by a batch of matrices
  fix: unsqueeze the vector
- {ops: [Gemm], in: "*", when: ["rank(0) != 2"], message: Gemm's inputs must have two axes}
- ops: [Mod]
  in: "*"
  when: ["fmod == 0", "type(0) in float16 bfloat16 float32 float64"]
  message: Mod on floats needs fmod=1
