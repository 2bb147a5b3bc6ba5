"""Building and running engines: the only place that imports TensorRT."""
