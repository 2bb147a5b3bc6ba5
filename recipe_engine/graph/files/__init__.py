"""ONNX files: loading, saving, external data, and saying what is wrong with one."""
