# The built-in steps, the functions of expressions, and the facts of `target`. docs/steps.md is made from this file.
steps:
  pin_input:
    help: >-
      Fix every input's shape: to `--input-shape`, else to the model's own, else to the size that the graph resizes
      its picture to. A free batch becomes 1, and `set_batch` widens it at the end.
  inline_control_flow:
    help: As `fold_constants`, and replace each Loop and If that the pinned shapes decide by its body.
  fold_constants:
    help: Work out every shape, and compute whatever does not depend on the input's values.
  simplify:
    help: >-
      Write each chain of Squeeze, Unsqueeze, Flatten, whole Slice, Transpose and the like as at most one Transpose
      and one Reshape, and merge nodes that compute the same thing.
  describe:
    help: >-
      Record what the model does and how pictures are fed to it: value = (pixel * scale - mean) / std, for pixels
      from 0 to 255. Without it, pixels are fed as they are to a uint8 input, and divided by 255 for any other.
    with:
      task: {type: choice, choices: [embedding, other], help: "What the outputs are. `detect` sets its own."}
      scale: {type: float, min: 1.0e-9, help: The factor on each pixel.}
      mean: {type: numbers, help: "One number, or one for each channel."}
      std: {type: numbers, help: "One number, or one for each channel."}
      colours: {type: choice, choices: [rgb, bgr], help: The order of the channels.}
  keep_fp32:
    help: Keep a region in FP32 when the engine is FP16.
    with:
      after: {type: tensors, required: true, help: The region is what these feed.}
      until: {type: tensors, help: "It ends at these. Default: the model's outputs."}
  set_outputs:
    help: Make these tensors the model's only outputs, and drop whatever came after them.
    with:
      tensors: {type: tensors, required: true, help: Tensors of the source.}
      names: {type: words, required: true, help: A name for each.}
  detect:
    help: >-
      Replace everything after `boxes` and `scores` by non-maximum suppression with four fixed-size outputs, in the
      form that the target has. The arguments describe the source; the parameters let users depart from it.
    with:
      boxes: {type: tensor, required: true, help: "Corners, [B, N, 4]."}
      scores: {type: tensor, required: true, help: "[B, N, C], before `activation`."}
      activation: {type: choice, choices: [none, sigmoid, softmax], default: none, help: What turns `scores` into scores.}
      background: {type: bool, default: false, help: Column 0 of `scores` is no class.}
      first_class: {type: int, default: 0, help: The number of the first real class.}
      score_threshold: {type: float, min: 0, required: true, help: A detection scores more than this.}
      iou_threshold: {type: float, min: 0, max: 1, required: true, help: A box is suppressed above this overlap.}
      max_detections: {type: int, min: 1, required: true, help: The outputs' length.}
      max_per_class: {type: int, min: 1, help: The most boxes that suppression keeps of one class; of all classes under `class_agnostic`.}
      level_sizes: {type: numbers, help: How many of the N boxes each pyramid level has.}
      level_top_k: {type: int, min: 1, help: The most box and class pairs that one level puts forward.}
      best_class_only: {type: bool, default: false, help: Each box stands only for its best class.}
      class_agnostic: {type: bool, default: false, help: Boxes suppress those of other classes too.}
      clip_before: {type: numbers, help: "A window of four corners, that boxes are clipped to before suppression."}
      clip_after: {type: numbers, help: "The same, after suppression."}
      drop_empty: {type: bool, default: false, help: "Drop boxes with no area, after `clip_after` and before `max_detections`."}
      box_scale: {type: numbers, help: Four factors on the final corners.}
      box_order: {type: choice, choices: [xyxy, yxyx], required: true, help: The order of the corners.}
      box_units: {type: choice, choices: [pixels, normalized], required: true, help: "Of the final corners, relative to the model's input."}
      raw_boxes: {type: tensor, help: "The head's output that `boxes` is decoded from. Verification drives both tails from it, and it is where FP32 starts."}
      raw_scores: {type: tensor, help: "The same for `scores`, with its batch and its order of elements."}
    parameters:
      nms: {type: choice, choices: [auto, efficient, batched, portable, none], default: auto, help: The form of suppression.}
      score_threshold: {type: float, min: 0, max: 1, help: "Keep detections that score more than this. Default: the model's."}
      iou_threshold: {type: float, min: 0, max: 1, help: "Suppress boxes that overlap more than this. Default: the model's."}
      max_detections: {type: int, min: 1, max: 3840, help: "The outputs' length. Default: the model's."}
      max_per_class: {type: int, min: 0, help: "The most detections of one class; 0 for no limit. Default: the model's."}
      level_top_k: {type: int, min: 0, help: "The most candidates from one pyramid level; 0 for no limit, which is faster. Default: the model's."}
      box_order: {type: choice, choices: [source, xyxy, yxyx], default: source, help: The order of the output's corners.}
      box_units: {type: choice, choices: [source, pixels, normalized], default: source, help: Pixels of the input or fractions of its size.}
      candidates: {type: int, min: 1, max: 3840, help: "Budget: at least this many of the best box and class pairs take part. Default: 7 times max_detections, and at least 1000."}
      rounds: {type: int, min: 1, max: 256, default: 16, help: "Budget of `portable`: the longest chain of boxes that suppress one another."}
      survivors: {type: int, min: 1, max: 3840, help: "Budget of the plugins: how many boxes they return before the per-class cap and the dropping of empty boxes. Default: chosen from the caps."}
  retype_input:
    help: >-
      Give the picture input the type and layout that the user asks for and the target takes. It runs at the end of
      every recipe that has not used it.
    parameters:
      input_type: {type: choice, choices: [auto, uint8, float32], default: auto, help: "`auto` keeps the source's where the target takes it. `uint8` takes raw pixels."}
      input_layout: {type: choice, choices: [source, nchw, nhwc], default: source, help: Where the input has its channels.}
  set_batch:
    help: >-
      Turn a graph for one image into one for `--batch`, in which each image gets the result that it gets alone.
      It runs at the end of every recipe that has not used it.
  convert_opset:
    help: Convert the model op by op. It runs at the end of every recipe.
    with:
      opset: {type: int, min: 7, help: "Default: the nearest to the model's that the target has."}

functions:
  is_constant(x): Whether the tensor, or each of a list, is the same for every input.
  is_static(x): Whether the tensor's whole shape is known.
  is_input(x): Whether the tensor is an input of the model.
  is_output(x): Whether the tensor is an output of the model.
  value(x): A constant's value, as an array. Given a list, a list.
  scalar(x): The number that fills a constant. Given a list, a list.
  shape(x): The shape, as a list; unknown lengths are None.
  rank(x): The number of axes.
  size(x): The number of elements.
  dtype(x): 'The element type, such as "float32".'
  op(x): The op that produces the tensor, or None.
  users(x): How many nodes read the tensor; being an output counts as one.
  depends_on(x, y): Whether tensor `x` is computed from tensor `y`.
  downstream(x): The tensors that are computed from this one, or from any of a list, nearest first.
  inputs(): The model's inputs.
  outputs(): The model's outputs.
  count_ops(op): How many nodes of this op the model has, in bodies too.
  target_is(range): 'Whether the target is in a range such as ">=7.1,<8".'
  has_op(op): Whether the target has the op, in an opset that it takes.
  has_plugin(name): Whether the target has the plugin.
  same(items): The one value that all the items have. The step fails if they disagree.
  unique(items): The items without repeats, in their order.
  equal(a, b): Whether two arrays or lists have the same shape and values.
  close(a, b): Whether two arrays agree to a relative error of 1e-5, after broadcasting.
  len(items): The length of a list or array, or the number of a step's matches.
  all(items): Whether every item is true.
  any(items): Whether some item is true.
  min(a, *more): The smallest item or argument.
  max(a, *more): The largest item or argument.
  sum(items): The sum of all the elements.
  product(items): The product of all the elements.
  abs(x): The magnitude, element by element.
  sqrt(x): The square root, element by element.
  exp(x): The exponential, element by element.
  log(x): The natural logarithm, element by element.
  floor(x): Rounded down, element by element.
  ceil(x): Rounded up, element by element.
  int(x): A whole number.
  float(x): A real number.
  list(x): An array or a range as a plain list.
  sorted(items): The items in rising order.
  range(a, b?, step?): Whole numbers, as in Python.
  zip(a, *more): Lists of equal length, item by item.
  index(items, item): The position of the item.
  array(x, dtype?): An array from a list, or with another element type.
  arange(n): The array 0, 1, ... n - 1.
  full(shape, value): An array filled with one number.
  reshape(x, shape): A constant in another shape.
  transpose(x, axes): A constant with its axes in another order.
  concat(items, axis?): Constants joined along an axis, by default the first.
  repeat(x, times): A flat array with each element repeated.
  tile(x, times): A whole array repeated, so many times along each axis.
  put(x, positions, values): A copy of an array with other values at these flat positions.
  resize_scales(shape, sizes): Scales for Resize that give exactly these sizes in every runtime.

target:
  name: 'Such as "8.5.2" or "rtx".'
  is_rtx: Whether it is TensorRT-RTX.
  max_opset: The highest opset that it takes.
  max_top_k: The largest K of a TopK.
  uint8_input: Whether an input can be uint8.
  native_instance_norm: Whether InstanceNormalization needs no plugin.
  strongly_typed: Whether FP16 must be written into the graph.
  precision: 'The precision asked for: "fp32", "tf32" or "fp16".'
