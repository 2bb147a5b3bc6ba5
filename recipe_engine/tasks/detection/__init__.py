"""Detectors: boxes with scores and classes, chosen by NMS or a TopK."""
