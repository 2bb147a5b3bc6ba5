steps:
  pin_input:
    help: >-
      Fix every input's shape: to `--input-shape`, else to the model's own, else to the size that the graph resizes
      its picture to. A free first axis that is shown to be a batch becomes 1, and `set_batch` widens it
      at the end; any other gets the size that was asked for.
  fix_input:
    help: Replace an input that is the same for every picture by a constant. Verification feeds the source that value.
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
