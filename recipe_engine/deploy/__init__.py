"""Bundles for the target machine."""
