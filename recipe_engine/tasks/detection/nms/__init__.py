"""The NMS implementations that a detector is lowered to."""
