format: 1
name: paddle_inputs
version: "1.0.0"
summary: Fix the inputs with which PaddleDetection rescales its boxes, and say how its models take images.
takes:
  image: The model's image input.
steps:
  # Boxes are divided by `scale_factor`. `im_shape` is only ever divided by that.
  - id: divisors
    match: _ / upstream(factor, within=5)
    where: is_input(factor) and factor != image
    expect: any
  - id: sizes
    for_each: {input: "[each for each in inputs() if each != image]"}
    let: {value: "[1, 1] if input in divisors.factor else shape(image)[2:]"}
  - when: len(sizes) > 0
    use: fix_input
    with: {input: "sizes.input[0]", value: "sizes.value[0]"}
  - when: len(sizes) > 1
    use: fix_input
    with: {input: "sizes.input[1]", value: "sizes.value[1]"}
  - use: inline_control_flow

  - id: bins
    match: Softmax(logits)
    where: 17 in shape(logits)[1:] and rank(logits) > 2
    expect: any
    note: PP-YOLOE+ takes --set pixels=unit, and the first PP-YOLOE --set pixels=imagenet; their graphs are the same
  - use: describe
    with: {scale: 1 / 255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], interpolation: opencv_cubic, guessed: len(bins) > 0}
