"""What this package and its bundles both run.

Bundles copy this folder whole, so it needs only Python 3.6, NumPy and Pillow, and its imports are relative.
"""
