steps:
  pin_input:
    help: >-
      Does nothing where it stands. Before a recipe's first step, each input gets a fixed shape: that of `--input-shape`,
      else the model's own, else the size that the graph resizes its image to, else the size in the exporter's files. A
      dynamic batch becomes 1 if it can be widened again at the end; any other first axis gets the size that was asked for.
  fix_input:
    help: Replace an input that is the same for every image by a constant. Verification feeds the source that value.
    with:
      input: {type: tensor, required: true, help: One of the model's inputs.}
      value: {type: numbers, required: true, help: "One number, or one for each element of the last axis."}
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
      Record what the model does and how images are fed to it: value = (pixel * scale - mean) / std, for pixels
      from 0 to 255. This is the family's convention. The parameters of `retype_input`, the graph's own normalisation and
      the exporter's files all override it. A uint8 input gets the pixels as they are.
    with:
      task: {type: text, choices: [embedding, other], help: "What the outputs are: `embedding` or `other`. `detect` and `classify` set their own."}
      scale: {type: float, min: 1.0e-9, help: The factor on each pixel.}
      mean: {type: numbers, help: "One number, or one for each channel."}
      std: {type: numbers, help: "One number, or one for each channel."}
      guessed: {type: bool, default: false, help: "This step's `scale`, `mean`, `std` and `fit` are only what is usual. Unless something overrides the first three, no image is fed until the user gives the range."}
      colours: &colours {type: choice, choices: [rgb, bgr], help: The order of the channels.}
      fit: &fit
        type: choice
        choices: [stretch, letterbox, crop, squash, line]
        aliases: {resize: stretch, letter box: letterbox, centre crop: crop, center crop: crop, centercrop: crop}
        help: How an image gets the input's size. `letterbox` and `crop` keep its aspect ratio, by padding or by a centre crop. `squash` stretches it and then crops the centre. `line` scales a line of text to the input's height, and pads on the right.
      pad: &pad {type: int, min: 0, max: 255, help: "The grey level of a letterbox's padding. Usually 114."}
      align: &align
        type: choice
        choices: [centre, top_left]
        aliases: {center: centre, topleft: top_left}
        help: Where a letterbox has the image. Usually the centre.
      crop_ratio: &crop_ratio {type: float, min: 0.1, max: 1, help: "The share of the short side that a crop keeps. Usually 0.875, which is 224 of 256."}
      interpolation: &interpolation
        type: choice
        choices: [bilinear, bicubic, opencv_linear, opencv_cubic]
        aliases: {inter_linear: opencv_linear, inter_cubic: opencv_cubic, cubic: bicubic}
        help: >-
          Pillow's antialiased `bilinear` or `bicubic`, or OpenCV's INTER_LINEAR or INTER_CUBIC, which do not antialias.
          Usually `opencv_linear` for a letterbox, else `bilinear`.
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
  retype_input:
    help: >-
      Does nothing where it stands. After a recipe's last step, the preprocessing is settled, and the image input gets the
      type and layout that the user asks for and the target takes. So every recipe has these parameters.
    parameters:
      task: {type: text, default: auto, help: "What the outputs mean, where the files do not show it: `segmentation`, `depth`, `image`, `text`, `classification`, `embedding` or `tensors`."}
      input_type: {type: choice, choices: [auto, uint8, float32], default: auto, help: "`auto` keeps the source's where the target takes it. `uint8` takes raw pixels."}
      input_layout: {type: choice, choices: [source, nchw, nhwc], default: source, help: Where the input has its channels.}
      frame_colours: {type: choice, choices: [rgb, bgr, nv12_601, nv12_709], default: rgb, help: "With `--frame`: the frame's pixel format. NV12 is in limited range, with the BT.601 or BT.709 matrix. OpenCV gives `bgr`."}
      pixels:
        type: choice
        choices: [auto, raw, unit, signed, imagenet]
        aliases: {"0-255": raw, "255": raw, "0-1": unit, "-1..1": signed}
        default: auto
        help: >-
          What the source's input takes: 0 to 255 (`raw`), 0 to 1 (`unit`), -1 to 1 (`signed`), or 0 to 1 with ImageNet's
          mean and standard deviation. `auto` follows the graph, else the exporter's files, else the recipe.
      mean: {type: numbers, help: "Subtracted from the pixels, in the input's channel order, as in 0.485,0.456,0.406. Values above 1 imply pixels=raw."}
      std: {type: numbers, help: "What the pixels are then divided by, as in 0.229,0.224,0.225."}
      colours: *colours
      fit: *fit
      pad: *pad
      align: *align
      crop_ratio: *crop_ratio
      interpolation: *interpolation
  lower_resize:
    help: Rewrite each Resize that the target refuses or misreads.
    lowers: [Resize]
  lower_pools:
    help: Rewrite each pool that the target refuses, or whose windows it places differently from onnxruntime.
    lowers: [AveragePool, LpPool, MaxPool]
  lower_einsum:
    help: Rewrite each Einsum as a MatMul where the target lacks the op, else in a form that its parser takes.
    lowers: [Einsum]
  set_batch:
    help: >-
      Does nothing where it stands. After a recipe's last step, the graph for one image becomes one for `--batch`, in which
      each image gets the result that it gets alone.
  convert_opset:
    help: Convert the model op by op. It runs at the end of every recipe.
    with:
      opset: {type: int, min: 7, help: "Default: the nearest to the model's that the target has."}
