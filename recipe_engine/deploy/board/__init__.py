"""Scripts that bundles carry. They run without this package, on Python 3.6 and later."""
