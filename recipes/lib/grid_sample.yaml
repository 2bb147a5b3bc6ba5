format: 1
name: grid_sample
version: "1.0.0"
summary: GridSample as a weighted Gather of each point's neighbours, where the target lacks or misreads it.
steps:
  # Along each axis a point has 1, 2 or 4 neighbouring pixels, its taps, which weigh by their distance from it.
  # Padding changes only which pixel a tap reads, or takes its weight away. FP16 is too coarse for the positions.
  - id: grid_sample_by_gathering
    when: has_op("Where")
    match: y = GridSample(x, grid, mode=mode, padding_mode=padding, align_corners=is_aligned)
    where:
      - is_static(x) and is_static(grid) and 3 <= rank(x) <= 5 and 0 < size(x) < 2**31 and size(grid) > 0
      - dtype(x) in ["float32", "float16"] and dtype(grid)
      - mode in ["nearest", "linear", "bilinear", "cubic", "bicubic"] and padding in ["zeros", "border", "reflection"]
      - >-
        not has_op("GridSample") or (rank(x) != 4 and not target.is_rtx)
        or (mode == "cubic" and target.max_opset >= 20)
    inside: any_graph
    let:
      images: shape(x)[0]
      channels: shape(x)[1]
      axes: rank(x) - 2
      lengths: array(reshape(shape(x)[:1:-1], [-1, 1]), "float32")  # as the grid lists them: x first
      pixels: product(shape(x)[2:])
      strides: "[[product(shape(x)[rank(x) - axis:])] for axis in range(axes)]"
      steps: '[0] if mode == "nearest" else [0, 1] if mode in ["linear", "bilinear"] else [-1, 0, 1, 2]'
      # Each axis gets its own place for its taps, so that broadcasting gives every combination.
      spread: "[[images, -1] + [len(steps) if other == axis else 1 for other in range(axes)] for axis in range(axes)]"
      # Reflection is about the outer pixels' centres if the corners are aligned, and else about their edges.
      edge: 0 if is_aligned else 0.5
      span: lengths - (lengths > 1) if is_aligned else lengths
      # The cubic convolution kernel with a = -0.75: for each power from the third down, a factor for each tap.
      kernel: "[[-0.75, 1.25, 1.25, -0.75], [3.75, -2.25, -2.25, 3.75], [-6, 0, 0, -6], [3, 1, 1, 3]]"
    expect: any
    keep_fp32: true
    rewrite: |
      points = Add(Reshape(grid if dtype(grid) == "float32" else Cast(grid, to="float32"), [images, -1, axes, 1]), 1)
      anywhere = Mul(Mul(points, 0.5), lengths - 1) if is_aligned else Mul(Sub(Mul(points, lengths), 1), 0.5)
      position = anywhere if padding == "reflection" else Min(Max(anywhere, -3), lengths + 2)
      # lint: allow not-on-target (lib/arithmetic lowers Round in its turn)
      taps = Round(position) if mode == "nearest" else Add(Floor(position), steps)
      shifted = Add(taps, edge) if padding == "reflection" else None
      wrapped = shifted and Sub(shifted, Mul(Floor(Div(shifted, 2 * span)), 2 * span))
      read = Min(Max(Sub(span - edge, Abs(Sub(wrapped, span))) if wrapped else taps, 0), lengths - 1)

      distance = Abs(Sub(position, taps))
      by_distance = (None if mode == "nearest" else Sub(1, distance) if len(steps) == 2 else
        Add(Mul(Add(Mul(Add(Mul(distance, kernel[0]), kernel[1]), distance), kernel[2]), distance), kernel[3]))
      is_inside = Relu(Sub(1, Abs(Sub(taps, read)))) if padding == "zeros" else None
      by_tap = Mul(by_distance, is_inside) if by_distance and is_inside else by_distance or is_inside
      factors = by_tap and [Reshape(Slice(by_tap, [axis], [axis + 1], [2]), spread[axis]) for axis in range(axes)]
      weights = factors and (
        factors[0] if axes == 1 else Mul(*factors) if axes == 2 else Mul(Mul(*factors[:2]), factors[2]))

      by_stride = Mul(Cast(read, to="int32"), strides)
      offsets = [Reshape(Slice(by_stride, [axis], [axis + 1], [2]), spread[axis]) for axis in range(axes)]
      offset = offsets[0] if axes == 1 else Add(*offsets) if axes == 2 else Add(Add(*offsets[:2]), offsets[2])
      rows = Add(Reshape(offset, [images, -1, len(steps)**axes]), reshape(arange(images) * pixels, [-1, 1, 1]))

      table = Reshape(Transpose(Reshape(x, [images, channels, pixels]), perm=[0, 2, 1]), [-1, channels])
      neighbours = Gather(table, rows, axis=0)
      typed = weights and (weights if dtype(x) == "float32" else Cast(weights, to=dtype(x)))
      sampled = ReduceSum(Mul(neighbours, Reshape(typed, shape(rows) + [1])), [2], keepdims=0) if typed else neighbours
      y = Reshape(Transpose(Reshape(sampled, [images, -1, channels]), perm=[0, 2, 1]), shape(y))

  # Parsers know the modes by their names before opset 20, and take any other word as `nearest`, in silence.
  # With no mode at all, both they and ONNX interpolate linearly.
  - id: grid_sample_without_mode
    when: has_op("GridSample") and target.max_opset >= 20
    match: y = GridSample(x, grid, mode="linear", padding_mode=padding, align_corners=is_aligned)
    inside: any_graph
    expect: any
    rewrite: y = GridSample(x, grid, padding_mode=padding, align_corners=is_aligned)
tests:
  - name: bilinear sampling, before 8.5
    target: ">=7,<8.5"
    model: &linear |
      <ir_version: 9, opset_import: ["" : 20]>
      g (float[1,3,5,7] x, float[1,4,2,2] offsets) => (float[1,3,4,2] y) <float reach = {1.2}> {
        wave = Sin(offsets)
        grid = Mul(wave, reach)
        y = GridSample<mode = "linear">(x, grid)
      }
    expect: {ops: {GridSample: 0, Gather: 1}}
  - name: it stays from 8.5, in a spelling that the parser reads
    target: ">=8.5"
    model: *linear
    expect: {ops: {GridSample: 1}}
