format: 1
name: roi_align
version: "1.0.0"
summary: RoiAlign's average as four weighted Gathers and an AveragePool, for a fixed count of regions.
steps:
  # Each bin is the mean of its samples, and each sample is bilinear in the four pixels around it. A sample that lies more
  # than a pixel outside the map is 0. Here `places` is [regions, 2, samples], for x and for y.
  - id: roi_align
    when: not has_op("RoiAlign") and target_is(">=7.1")
    match: |
      y = RoiAlign(x, regions, images, mode="avg", coordinate_transformation_mode=shift, output_height=rows,
                   output_width=columns, sampling_ratio=samples, spatial_scale=scale)
    where: samples > 0 and is_static(x) and is_static(regions) and 0 < size(x) // shape(x)[1] <= 2**24 and size(regions)
    let:
      count: shape(regions)[0]
      longest: max(rows, columns) * samples
      lengths: reshape(array([shape(x)[3], shape(x)[2]], "float32"), [1, 2, 1])
      bins: reshape(array([columns, rows], "float32"), [1, 2, 1])
      across: "[count, 1, columns * samples]"
      down: "[count, rows * samples, 1]"
    expect: any
    rewrite: |
      corners = Reshape(regions, [count, 4, 1]) * scale
      start = Slice(corners, [0], [2], [1])
      extent = Slice(corners, [2], [4], [1]) - start
      step = (extent if shift == "half_pixel" else Max(extent, 1)) / bins
      places = (start - 0.5 if shift == "half_pixel" else start) + step * reshape((arange(longest) + 0.5) / samples, [1, 1, -1])
      outside = Ceil(Clip(Max(-1 - places, places - lengths), 0, 1))
      inside = Min(Max(places, 0), lengths - 1)
      before = Floor(inside)
      beyond = (inside - before) * (1 - outside)
      sides = [[before, 1 - outside - beyond], [Min(before + 1, lengths - 1), beyond]]
      xs = [[Slice(each, [0, 0], [1, across[2]], [1, 2]) for each in side] for side in sides]
      ys = [[Reshape(Slice(each, [1, 0], [2, down[1]], [1, 2]), down) for each in side] for side in sides]
      first = Reshape(Cast(images, to="float32"), [count, 1, 1]) * (shape(x)[2] * shape(x)[3])
      table = Reshape(Transpose(x, perm=[0, 2, 3, 1]), [-1, shape(x)[1]])
      parts = [Gather(table, Cast(first + v[0] * shape(x)[3] + u[0], to="int32")) * Unsqueeze(v[1] * u[1], [3])
               for v in ys for u in xs]
      sampled = Transpose(parts[0] + parts[1] + parts[2] + parts[3], perm=[0, 3, 1, 2])
      y = AveragePool(sampled, kernel_shape=[samples, samples], strides=[samples, samples])

tests:
  - name: no RoiAlign is left
    target: "7.1 || 8.2 || rtx"
    model: |
      <ir_version: 8, opset_import: ["" : 16]>
      g (float[2,3,8,6] x, float[2,4] shifts) => (float[2,3,2,3] y)
      <float[2,4] boxes = {1,2,9,12,-5,3,20,5}, int64[2] images = {1,0}> {
        regions = Add(boxes, shifts)
        y = RoiAlign<output_height = 2, output_width = 3, sampling_ratio = 2, spatial_scale = 0.5>(x, regions, images)
      }
    expect: {matches: {roi_align: 1}, ops: {RoiAlign: 0}}
