format: 1
name: roi_pooling
version: "1.0.0"
summary: torchvision's MultiScaleRoIAlign, as the arguments of `pool_regions`, `region_masks` and `region_keypoints`.

# Each region goes to one pyramid level, whose RoiAlign pools it. The results are scattered back into the regions' order.
#
#   level = floor(canonical level + log2(sqrt(area) / canonical size)), or the nearest that there is
takes:
  regions: The boxes that are pooled, [?, 4].
exports:
  pooled: joined.y or align.y[0]
  features: align.features
  scales: align.scale
  size: [align.height, align.width]
  samples: align.samples
  aligned: same(align.mode) == "half_pixel"
  canonical_size: levels.size
  canonical_level: levels.level
through: [Reshape, Cast, Squeeze, Unsqueeze]
steps:
  - id: align
    help: RoiAlign must average a fixed number of samples, so export with a sampling_ratio above 0.
    match: |
      numbered = Concat(_, boxes, axis=1)
      y = RoiAlign(features, upstream(numbered, within=3), mode="avg", coordinate_transformation_mode=mode,
                   output_height=height, output_width=width, sampling_ratio=samples, spatial_scale=scale)
    where: boxes == regions and samples > 0
    read: {height: int, width: int, samples: int}
    expect: 1+
  - id: levels
    when: len(align) > 1
    match: Floor(Log(Sqrt(area) / size) / _ + level + _)
    where: area in downstream(regions)[:64]
    read:
      size: {type: float, default: 224}
      level: {type: int, default: 4}
  - id: joined
    when: len(align) > 1
    match: y = (ScatterND | ScatterElements)(_, _, last)
    where: last == align.y[-1] or op(last) == "Cast" and last in downstream(align.y[-1])[:1]
