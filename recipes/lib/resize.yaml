format: 1
name: resize
version: "1.0.0"
summary: Resize in the forms that old releases take.
steps:
  - id: resize_by_scales
    when: target_is("<8")
    match: y = Resize(x, sizes=sizes, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    where: is_static(y) and is_constant(sizes)
    expect: any
    rewrite: |
      y = Resize(
        x, scales=resize_scales(shape(x), shape(y)),
        mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
