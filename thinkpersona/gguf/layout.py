"""Tensors on their way into a GGUF, made one at a time so that little memory is needed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Tensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    load: Callable[[], NDArray[np.float32]]

    @property
    def dtype(self) -> np.dtype[np.generic]:
        # llama.cpp adds these to activations, which it can only do at full precision.
        exact = len(self.shape) == 1 or self.name.startswith("position_embd")
        return np.dtype(np.float32 if exact else np.float16)
