format: 1
name: pool
version: "1.0.0"
summary: Pools whose windows TensorRT counts differently from onnxruntime, or refuses.
description: >
  TensorRT keeps a last `ceil_mode` window that starts in the padding, takes no dilations, and limits a window to
  fewer than 100,000 elements. Each step leaves a simpler pool for the next: first a plain average or maximum, then
  explicit pads, then one axis at a time.
steps:
  # Lp(x) = (mean(|x|^p) * count)^(1/p). Pooling ones with p = 1 counts each window's pixels.
  - id: lp_pool
    match: |
      y = LpPool(x, p=p, kernel_shape=kernel, strides=optional(strides), pads=optional(pads),
                 dilations=optional(dilations), auto_pad=auto_pad, ceil_mode=ceil_mode)
    where: None not in shape(x)[2:] and p > 0
    inside: any_graph
    expect: any
    keep_fp32: true
    rewrite: |
      counts = value(LpPool(
        array(full([1, 1, *shape(x)[2:]], 1), "float32"), p=1, kernel_shape=kernel, strides=strides, pads=pads,
        dilations=dilations, auto_pad=auto_pad, ceil_mode=ceil_mode))
      powers = Abs(x) if p == 1 else Mul(x, x) if p == 2 else Pow(Abs(x), array(p, dtype(x)))
      sums = Mul(AveragePool(powers, kernel_shape=kernel, strides=strides, pads=pads, dilations=dilations,
                             auto_pad=auto_pad, ceil_mode=ceil_mode), counts)
      y = sums if p == 1 else Sqrt(sums) if p == 2 else Pow(sums, array(1 / p, dtype(x)))

  # Counting the padding only scales each window's average. Pooling ones gives that factor.
  - id: average_without_padding
    any_of:
      - match: |
          y = AveragePool(x, kernel_shape=kernel, strides=optional(strides), pads=optional(pads),
                          dilations=optional(dilations), auto_pad=auto_pad, ceil_mode=ceil_mode, count_include_pad=1)
        where: &sizes_are_known None not in shape(x)[2:] + shape(y)[2:] and 0 not in shape(x) + shape(y)
        let: &windows
          count: len(kernel)
          steps: list(strides or [1] * count)
          gaps: list(dilations or [1] * count)
          given: list(pads or [0] * (2 * count))
          spans: (array(kernel) - 1) * array(gaps) + 1
          # The padding that the windows cover, both sides together. It is negative where they leave pixels out.
          needed: (array(shape(y)[2:]) - 1) * array(steps) + spans - array(shape(x)[2:])
          pads_to_same: auto_pad in ["SAME_UPPER", "SAME_LOWER"]
          before: >-
            [int((total + (auto_pad == "SAME_LOWER")) / 2) for total in list(needed)] if pads_to_same
            else [0] * count if auto_pad == "VALID" else given[:count]
          after: "[max(total - side, 0) for total, side in zip(needed, before)]"
          room: array(shape(x)[2:]) + array(given[:count]) + array(given[count:]) - spans
          is_misread: >-
            min(before) < 0 or (ceil_mode and min(needed) < 0) if pads_to_same
            else not equal((room + (array(steps) - 1) * ceil_mode) // array(steps) + 1, shape(y)[2:])
          is_refused: max(gaps) > 1 or count > 3 or product(kernel) >= (31622776 if count == 3 else 10**5)
    # onnxruntime leaves dilations out of SAME padding, and ONNX does not, so such a pool has no one meaning.
    where:
      - &has_one_meaning not pads_to_same or equal(spans, kernel)
      - is_misread or is_refused or (not pads_to_same and any(array(after) > array(given[count:])))
    inside: any_graph
    expect: any
    rewrite: |
      share = value(AveragePool(
        array(full([1, 1, *shape(x)[2:]], 1), "float32"), kernel_shape=kernel, strides=strides, pads=pads,
        dilations=dilations, auto_pad=auto_pad, ceil_mode=ceil_mode, count_include_pad=1))
      mean = AveragePool(x, kernel_shape=kernel, strides=strides, pads=pads, dilations=dilations, auto_pad=auto_pad,
                         ceil_mode=ceil_mode)
      y = mean if share == 1 else Mul(mean, share)

  - id: pool_with_explicit_pads
    any_of: &plain_pools
      - match: |
          y = MaxPool(x, kernel_shape=kernel, strides=optional(strides), pads=optional(pads),
                      dilations=optional(dilations), auto_pad=auto_pad, ceil_mode=ceil_mode)
        where: *sizes_are_known
        let: *windows
      - match: |
          y = AveragePool(x, kernel_shape=kernel, strides=optional(strides), pads=optional(pads),
                          dilations=optional(dilations), auto_pad=auto_pad, ceil_mode=ceil_mode, count_include_pad=0)
        where: *sizes_are_known
        let: *windows
    where:
      - *has_one_meaning
      - is_misread or (is_refused and pads_to_same)
    inside: any_graph
    let:
      is_max: op(y) == "MaxPool"
      sides: "[max(side, 0) for side in before] + after"
    expect: any
    rewrite: |
      kept = x if min(before) >= 0 else Slice(x, [max(-side, 0) for side in before], shape(x)[2:], range(2, rank(x)))
      y = (
        MaxPool(kept, kernel_shape=kernel, strides=steps, pads=sides, dilations=dilations) if is_max
        else AveragePool(kept, kernel_shape=kernel, strides=steps, pads=sides, dilations=dilations))

  # Each round takes one axis off the pool. Where a pool along that axis alone is refused too, a Gather lays out each
  # window's pixels. A place in the padding repeats a pixel of its window, and has no weight in an average.
  - id: pool_one_axis
    any_of: *plain_pools
    where:
      - is_refused and not (pads_to_same or is_misread)
      - max(array(kernel) * array(shape(y)[2:])) <= 2**24
      - >-
        all([any([0 <= start + tap * gap < length for tap in range(taps)])
        for length, taps, gap, step, side, windows in zip(shape(x)[2:], kernel, gaps, steps, before, shape(y)[2:])
        if gap > 1 for start in range(-side, min(0, windows * step - side), step)])
    inside: any_graph
    let:
      is_max: op(y) == "MaxPool"
      busy: "[axis for axis in range(count) if kernel[axis] > 1 or steps[axis] > 1 or gaps[axis] > 1]"
      axis: ([axis for axis in busy if gaps[axis] > 1] + busy + [0])[0]
      length: shape(x)[axis + 2]
      gathers: gaps[axis] > 1 or count > 3 or kernel[axis] >= 10**5
      sides: before + after
      ends: "[axis, axis + count]"
    expect: any
    repeat: true
    rewrite: |
      starts = reshape(arange(shape(y)[axis + 2]) * steps[axis] - before[axis], [-1, 1])
      places = starts + arange(kernel[axis] if gathers else 1) * gaps[axis]
      inside = (places >= 0) * (places < length)
      first = starts * (starts >= 0) + (starts % gaps[axis]) * (starts < 0)
      pixels = Gather(x, array(places * inside + first * (1 - inside), "int32"), axis=axis + 2) if gathers else None
      taps = array(reshape(inside, shape(inside) + [1] * (count - 1 - axis)), "float32")
      alone = [put([1] * count, axis, kernel[axis]), put([1] * count, axis, steps[axis])]
      own_sides = put([0] * (2 * count), ends, array(sides)[ends])
      done = (
        ReduceMax(pixels, [axis + 3], keepdims=0) if gathers and is_max
        else ReduceSum(Mul(pixels, value(Div(taps, ReduceSum(taps, [1])))), [axis + 3], keepdims=0) if gathers
        else MaxPool(x, kernel_shape=alone[0], strides=alone[1], pads=own_sides) if is_max
        else AveragePool(x, kernel_shape=alone[0], strides=alone[1], pads=own_sides))
      rest = [put(kernel, axis, 1), put(steps, axis, 1), put(sides, ends, 0), put(gaps, axis, 1)]
      y = (
        done if len(busy) <= 1
        else MaxPool(done, kernel_shape=rest[0], strides=rest[1], pads=rest[2], dilations=rest[3]) if is_max
        else AveragePool(done, kernel_shape=rest[0], strides=rest[1], pads=rest[2], dilations=rest[3]))
tests:
  - name: a last window that starts in the padding is left out
    target: "7.1 || 8.5 || rtx"
    model: |
      <ir_version: 8, opset_import: ["" : 17]>
      g (float[1,2,9,9] x) => (float[1,2,5,5] y) {
        y = MaxPool<kernel_shape = [2,2], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1>(x)
      }
    expect: {matches: {pool_with_explicit_pads: 1}, ops: {MaxPool: 1}}
  - name: a ceil_mode that TensorRT reads alike stays
    target: "8.5"
    model: |
      <ir_version: 8, opset_import: ["" : 17]>
      g (float[1,2,8,8] x) => (float[1,2,4,4] y) {
        y = MaxPool<kernel_shape = [3,3], strides = [2,2], ceil_mode = 1>(x)
      }
    expect: {matches: {pool_with_explicit_pads: 0}}
  - name: a window of 100,000 pixels or more becomes one pool for each axis
    target: rtx
    model: |
      <ir_version: 8, opset_import: ["" : 17]>
      g (float[1,1,320,320] x) => (float[1,1,1,1] y) { y = MaxPool<kernel_shape = [320,320]>(x) }
    expect: {ops: {MaxPool: 2, Gather: 0}}
