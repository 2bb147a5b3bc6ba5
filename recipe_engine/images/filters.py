"""The weights with which a fit takes each of the input's pixels from an image's."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from recipe_engine.standalone.preprocessing import ImageTransform, resize

OVERSHOOTING = ("bicubic", "lanczos", "opencv_cubic")


def fit_weights(transform: ImageTransform, interpolation: str, axis: int) -> NDArray[np.float32]:
    """[the input's length, the image's], along x for axis 0 and y for 1. A row of padding is all zeros."""
    own, resized, length = transform.image_size[axis], transform.resized_size[axis], transform.input_size[axis]
    # Each column is what the host's resize makes of one lit pixel.
    whole = resize(np.eye(own, dtype=np.float32), [0, 0, own, own], [own, resized], interpolation)
    places = np.arange(length) - int(transform.offset[axis])
    is_inside = (places >= 0) & (places < resized)
    return np.asarray(whole[places.clip(0, resized - 1)] * is_inside[:, None], np.float32)
