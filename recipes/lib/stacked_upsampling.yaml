format: 1
name: stacked_upsampling
version: "1.0.0"
summary: The feature pyramid's upsampling in the TensorFlow Object Detection API, as one Resize.
description: >
  The API doubles a feature map by stacking it on itself, first along the width and then along the height. TensorRT
  8.5.3 ran that as up to nine copies and reformats, and a nearest Resize as one kernel.
steps:
  - any_of:
      # tf2onnx moves the Transpose to NHWC behind the first stack...
      - match: |
          pixels = Reshape(x)
          rows = Reshape(Transpose(Concat(pixels, pixels, axis=1), perm=[0, 3, 4, 1, 2]))
          y = Transpose(Reshape(Concat(rows, rows, axis=2)), perm=[0, 3, 1, 2])
        where: shape(pixels)[1:] == [1, *shape(x)[1:]]
      # ...or leaves it in front.
      - match: |
          pixels = Reshape(Transpose(x, perm=[0, 2, 3, 1]))
          rows = Reshape(Concat(pixels, pixels, axis=3))
          y = Transpose(Reshape(Concat(rows, rows, axis=2)), perm=[0, 3, 1, 2])
        where: shape(pixels)[1:] == [*shape(x)[2:], 1, shape(x)[1]]
    where:
      - rank(x) == 4 and None not in shape(x)[1:] and dtype(x) in ["float32", "float16"]
      - shape(y)[1:] == [shape(x)[1], 2 * shape(x)[2], 2 * shape(x)[3]]
      - shape(rows)[:3] == [shape(x)[0], shape(x)[2], 1] and None not in shape(rows)[1:]
    expect: any
    rewrite: |
      y = Resize(x, scales=[1, 1, 2, 2], mode="nearest", coordinate_transformation_mode="asymmetric",
                 nearest_mode="floor")

tests:
  - name: the Transpose is behind the first stack
    target: "7.0 || 8.5 || rtx"
    model: |
      <ir_version: 7, opset_import: ["" : 13]>
      g (float[2,3,4,5] x) => (float[2,3,8,10] y)
      <int64[5] one = {2,1,3,4,5}, int64[5] wide = {2,4,1,10,3}, int64[4] whole = {2,8,10,3}> {
        a = Reshape(x, one)
        b = Concat<axis = 1>(a, a)
        c = Transpose<perm = [0,3,4,1,2]>(b)
        d = Reshape(c, wide)
        e = Concat<axis = 2>(d, d)
        f = Reshape(e, whole)
        y = Transpose<perm = [0,3,1,2]>(f)
      }
    expect: {ops: {Resize: 1, Concat: 0, Transpose: 0}}
  - name: the Transpose is in front
    target: "8.5"
    model: |
      <ir_version: 7, opset_import: ["" : 10]>
      g (float[2,3,4,5] x) => (float[2,3,8,10] y)
      <int64[5] one = {2,4,5,1,3}, int64[6] wide = {2,4,1,5,2,3}, int64[4] whole = {2,8,10,3}> {
        a = Transpose<perm = [0,2,3,1]>(x)
        b = Reshape(a, one)
        c = Concat<axis = 3>(b, b)
        d = Reshape(c, wide)
        e = Concat<axis = 2>(d, d)
        f = Reshape(e, whole)
        y = Transpose<perm = [0,3,1,2]>(f)
      }
    expect: {ops: {Resize: 1, Concat: 0, Transpose: 0}}
  - name: rows that are stacked in pairs are no Resize
    target: "8.5"
    model: |
      <ir_version: 7, opset_import: ["" : 13]>
      g (float[2,3,4,5] x) => (float[2,3,8,10] y)
      <int64[5] one = {2,1,3,4,5}, int64[5] wide = {2,2,1,20,3}, int64[4] whole = {2,8,10,3}> {
        a = Reshape(x, one)
        b = Concat<axis = 1>(a, a)
        c = Transpose<perm = [0,3,4,1,2]>(b)
        d = Reshape(c, wide)
        e = Concat<axis = 2>(d, d)
        f = Reshape(e, whole)
        y = Transpose<perm = [0,3,1,2]>(f)
      }
    expect: {ops: {Resize: 0, Concat: 2}}
