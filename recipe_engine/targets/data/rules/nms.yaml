# NonMaxSuppression.
- ops: [NonMaxSuppression]
  in: "<8.5"
  when: []
  group: shapes
  warning: true
  message: this release pads NonMaxSuppression's output to a fixed size by repeating the last row
  fix: recipe
- ops: [NonMaxSuppression]
  in: "8.5"
  when: []
  group: shapes
  warning: true
  message: NonMaxSuppression's data-dependent rows can stop this builder with "at most one ShapeHostToDeviceNode"
  fix: recipe
