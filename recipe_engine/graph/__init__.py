"""ONNX in and out, shapes, folding and the networkx view."""
