"""The folder that the entry point names. It is located, never imported."""
