format: 1
name: lower
version: "1.0.0"
summary: Rewrite what the target lacks, exactly, in ops that it has.
steps:
  - id: resize_by_scales
    when: target_is("<8")
    match: y = Resize(x, sizes=_, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    where: [is_static(y), op(x) != "" ]
    expect: any
    rewrite: |
      y = Resize(x, scales=resize_scales(shape(x), shape(y)), mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
