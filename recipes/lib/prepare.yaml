format: 1
name: prepare
version: "1.0.0"
summary: Bring any export to one plain form, with fixed shapes and nothing that does nothing.
steps:
  - use: pin_input
  - use: inline_control_flow

  - id: idle_cast
    match: y = Cast(x)
    where: dtype(x) == dtype(y)
    inside: any_graph
    expect: any
    rewrite: y = x

  - id: idle_resize
    match: y = Resize(x, scales=optional(scales), coordinate_transformation_mode=transform)
    where:
      - is_static(x) and shape(x) == shape(y)
      - scales is None or scalar(scales) == 1
      - transform not in ["tf_half_pixel_for_nn", "tf_crop_and_resize"]
    expect: any
    rewrite: y = x

  - id: idle_pad
    match: y = Pad(x, 0)
    expect: any
    rewrite: y = x

  - use: simplify
