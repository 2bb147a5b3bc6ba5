"""Compare `recipe check` with a real TensorRT's verdicts on small graphs. docs/targets.md has the commands."""
