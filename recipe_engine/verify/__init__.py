"""Reference runs and comparisons of a result with its source."""
