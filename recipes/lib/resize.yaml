format: 1
name: resize
version: "1.0.0"
summary: Resize in a form that the target takes, else one axis at a time with constant indices and weights.
steps:
  # By whole factors, taking the nearest pixel centre just repeats each pixel.
  - id: resize_by_repeating
    any_of:
      - match: |
          y = Resize(x, scales=optional(scales), mode="nearest", keep_aspect_ratio_policy="stretch",
                     coordinate_transformation_mode="tf_half_pixel_for_nn", nearest_mode="floor")
      - match: |
          y = Resize(x, scales=optional(scales), mode="nearest", keep_aspect_ratio_policy="stretch",
                     coordinate_transformation_mode="half_pixel" | "pytorch_half_pixel",
                     nearest_mode="round_prefer_floor" | "round_prefer_ceil")
        where: target_is("<8")
    where:
      - &only_the_batch_is_free shape(x)[0] == shape(y)[0] and None not in shape(x)[1:] + shape(y)[1:] and 0 not in shape(x)
      - all([after % before == 0 for before, after in zip(shape(x)[1:], shape(y)[1:])])
      - scales is None or equal(scales, floor(scales))
    inside: any_graph
    expect: any
    rewrite: |
      y = Resize(x, scales=resize_scales([1, *shape(x)[1:]], [1, *shape(y)[1:]]),
                 mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor")

  # A scale that is rounded to float32 could make `nearest` pick a neighbour, so that needs whole factors.
  - id: resize_by_scales
    when: target_is("<8")
    match: |
      y = Resize(x, sizes=_sizes, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode=rounding,
                 antialias=0, keep_aspect_ratio_policy="stretch")
    where:
      - *only_the_batch_is_free
      - >-
        mode == "linear" or (mode == "nearest" and rounding == "floor" and
        all([after % before == 0 for before, after in zip(shape(x)[1:], shape(y)[1:])]))
    inside: any_graph
    expect: any
    rewrite: |
      y = Resize(x, scales=resize_scales([1, *shape(x)[1:]], [1, *shape(y)[1:]]),
                 mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="floor")

  - id: resize_by_sizes
    when: target_is(">=7.1,<8")
    match: y = Resize(x, scales=_scales, mode="linear", coordinate_transformation_mode="align_corners", antialias=0)
    where: is_static(y)
    inside: any_graph
    expect: any
    rewrite: y = Resize(x, sizes=shape(y), mode="linear", coordinate_transformation_mode="align_corners")

  # Each round takes one axis off the Resize. The same Resize, applied to numbered pixels, tells what it reads:
  # a ramp gives the positions, its parity the weights of `linear`, and an identity matrix any wider filter.
  - id: resize_one_axis
    any_of:
      - match: |
          y = Resize(x, _, optional(scales), optional(sizes), axes=optional(axes), mode=mode, nearest_mode=rounding,
                     coordinate_transformation_mode=transform, antialias=antialias, cubic_coeff_a=cubic,
                     exclude_outside=inside_only, keep_aspect_ratio_policy="stretch")
        where:
          - transform != "tf_crop_and_resize" and (mode == "nearest" or dtype(x) in ["float32", "float16"])
          - None not in shape(x)[1:] + shape(y)[1:] and (shape(x)[0] is None) == (shape(y)[0] is None)
          - 0 not in shape(x) + shape(y)
        let:
          listed: "[axis % rank(x) for axis in axes or range(rank(x))]"
          factors: list(scales) if scales else [1] * len(listed)
          # A Resize that keeps its whole shape is a copy, so an axis that a scale only shifts must go first.
          shifted: "[axis for axis, factor in zip(listed, factors) if factor != 1 and shape(x)[axis] == shape(y)[axis]]"
          resized: "[axis for axis in listed if shape(x)[axis] != shape(y)[axis]]"
          changed: resized and [axis for axis in shifted if shape(x)[axis]] + resized
          is_dense: mode == "cubic" or (mode == "linear" and antialias)
    where:
      - len(changed) > 0 and max([shape(x)[axis] for axis in changed]) <= (4096 if is_dense else 2**20)
      - >-
        any([
        antialias,
        transform == "half_pixel_symmetric",
        transform == "tf_half_pixel_for_nn" and (target_is("<8") or rounding != "round_prefer_floor"),
        mode == "cubic" and (target_is("<8.5") or min(changed) < rank(x) - 2),
        mode == "linear" and min(changed) < rank(x) - 3,
        dtype(x) in ["int32", "int64", "bool"] or (dtype(x) not in ["float32", "float16"] and target_is("<8.5")),
        target_is("<7.1") and transform != "asymmetric",
        target_is("<7") and mode == "nearest" and (sizes or min(factors) < 1),
        target_is("<8") and mode == "nearest" and rounding != "floor",
        target_is("<8") and mode == "nearest" and transform not in ["asymmetric", "align_corners" if sizes else ""],
        target_is("<8") and mode == "linear" and transform == ("asymmetric" if sizes else "align_corners"),
        scales and transform != "align_corners" and any([
        abs(shape(x)[axis] * factors[index(listed, axis)] - shape(y)[axis]) > 0.001 for axis in changed])])
    inside: any_graph
    let:
      axis: changed[0]
      before: shape(x)[axis]
      after: shape(y)[axis]
      probe: >-
        array(reshape(arange(before**2) % (before + 1) == 0, [before, before]) if is_dense
        else [arange(before), arange(before) % 2], "float32")
      last: "[other for other in range(rank(x)) if other != axis] + [axis]"
      along: "[-1] + [1] * (rank(x) - 1 - axis)"
    expect: any
    repeat: true
    rewrite: |
      reads = value(Resize(
        reshape(probe, [1, -1, 1, before]),
        scales=scales and [1, 1, 2, factors[index(listed, axis)]], sizes=sizes and [1, len(probe), 2, after],
        mode=mode, nearest_mode=rounding, coordinate_transformation_mode=transform, antialias=antialias and is_dense,
        cubic_coeff_a=cubic, exclude_outside=inside_only))[0, :, 0]
      low = array(floor(reads[0]), "int32")
      weight = reshape(abs(reads[-1] - low % 2), along)
      done = (
        Transpose(MatMul(Transpose(x, perm=last), reads), perm=[index(last, other) for other in range(rank(x))])
        if is_dense else Gather(x, low, axis=axis) if mode == "nearest" else
        Add(Mul(Gather(x, low, axis=axis), 1 - weight), Mul(Gather(x, low + (low < before - 1), axis=axis), weight)))
      y = done if len(changed) == 1 else Resize(
        done, scales=scales and put(scales, index(listed, axis), 1), sizes=sizes, axes=axes,
        mode=mode, nearest_mode=rounding, coordinate_transformation_mode=transform, antialias=antialias,
        cubic_coeff_a=cubic, exclude_outside=inside_only)

  # Beside `axes` and `sizes`, the parser writes each other axis's length as it knows it, which is -1 for a free one.
  - id: resize_with_a_free_axis
    when: target_is(">=10")
    match: |
      y = Resize(x, sizes=sizes, axes=axes, mode=mode, nearest_mode=rounding, antialias=0, cubic_coeff_a=cubic,
                 coordinate_transformation_mode=transform, exclude_outside=inside_only, keep_aspect_ratio_policy="stretch")
    where: transform != "tf_crop_and_resize" and None in shape(x) and is_constant(sizes)
    inside: any_graph
    let:
      places: array(axes) % rank(x)
    expect: any
    rewrite: |
      lengths = Add(Mul(Shape(x), put(full([rank(x)], 1), places, 0)), put(full([rank(x)], 0), places, sizes))
      y = Resize(x, sizes=lengths, mode=mode, nearest_mode=rounding, coordinate_transformation_mode=transform,
                 cubic_coeff_a=cubic, exclude_outside=inside_only)

  # These releases take opset 18, but ignore `axes`.
  - id: resize_on_all_axes
    when: target_is(">=9,<10")
    match: |
      y = Resize(x, _, optional(scales), axes=axes, mode=mode, nearest_mode=rounding, antialias=0, cubic_coeff_a=cubic,
                 coordinate_transformation_mode=transform, exclude_outside=inside_only, keep_aspect_ratio_policy="stretch")
    where: transform != "tf_crop_and_resize" and (is_constant(scales) and rank(x) if scales else is_static(y))
    inside: any_graph
    expect: any
    rewrite: |
      y = Resize(x, scales=scales and put(full([rank(x)], 1.0), axes, scales), sizes=None if scales else shape(y),
                 mode=mode, nearest_mode=rounding, coordinate_transformation_mode=transform, cubic_coeff_a=cubic,
                 exclude_outside=inside_only)
tests:
  - name: 576 rows become 300 by scales, and not 299
    target: "7.1"
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1,2,576,8] x) => (float[1,2,30,5] y) <int64[4] sizes = {1,2,300,5}> {
        small = Resize<mode = "linear", coordinate_transformation_mode = "asymmetric">(x, "", "", sizes)
        y = AveragePool<kernel_shape = [10, 1], strides = [10, 1]>(small)
      }
    expect: {matches: {resize_by_scales: 1}, ops: {Resize: 1}}
  - name: half-pixel sampling, for the releases that lack it
    target: "<7.1"
    model: &half_pixel |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1,2,7,8] x) => (float[1,2,11,5] y) <int64[4] sizes = {1,2,11,5}> {
        y = Resize<mode = "linear">(x, "", "", sizes)
      }
    expect: {matches: {resize_one_axis: 2}, ops: {Resize: 0}}
  - name: half-pixel sampling stays from 7.1
    target: ">=7.1"
    model: *half_pixel
    expect: {ops: {Resize: 1, Gather: 0}}
  - name: a scale that leaves a fraction, where TensorRT would divide the lengths instead
    model: |
      <ir_version: 8, opset_import: ["" : 13]>
      g (float[1,2,7,8] x) => (float[1,2,10,8] y) <float[4] scales = {1, 1, 1.5, 1}> {
        y = Resize<mode = "linear">(x, "", scales)
      }
    expect: {matches: {resize_one_axis: 1}}
