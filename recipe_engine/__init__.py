"""Take ONNX models to verified TensorRT engines with declarative recipes."""

from recipe_engine.version import __version__

__all__ = ["__version__"]
