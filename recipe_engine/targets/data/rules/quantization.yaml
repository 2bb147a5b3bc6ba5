# QuantizeLinear and DequantizeLinear.
- ops: [QuantizeLinear]
  in: ">=10"
  when: ["output_dtype in 2 4 5"]
  group: types
  message: QuantizeLinear cannot give uint8, uint16 or int16
  fix: quantise symmetrically, to int8
- ops: [QuantizeLinear, DequantizeLinear]
  in: ">=8.0"
  when: ["values(2) != 0"]
  message: "{op}'s zero point must be 0"
  fix: &symmetric quantise symmetrically, to int8
- ops: [QuantizeLinear, DequantizeLinear]
  in: ">=8.0"
  when: ["source(2) in small_input data", "type(2) != float8e4m3fn"]
  group: constants
  stage: build
  message: "{op}'s zero point must be constant"
  fix: *symmetric
- ops: [QuantizeLinear, DequantizeLinear]
  in: ">=8.0,<=8.5"
  when: ["given(2) == no"]
  message: this release's {op} needs its zero point
  fix: give it a zero point of 0, as int8
- ops: [DequantizeLinear]
  in: "*"
  when: ["type(0) in int4 float4e2m1", "odd_size(0) == yes"]
  message: a 4-bit tensor must have an even number of elements
- ops: [QuantizeLinear, DequantizeLinear]
  in: ">=8.0"
  when: ["values(1) <= 0"]
  message: "{op}'s scale must be above 0"
  fix: calibrate again, so that no range is empty
