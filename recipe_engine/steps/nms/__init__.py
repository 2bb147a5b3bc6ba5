"""The forms that `detect` is lowered to."""
