"""What each TensorRT release accepts, and the check against it."""
