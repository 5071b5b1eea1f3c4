"""Unbroken runs in a series."""

import numpy as np


def runs(where: np.ndarray) -> np.ndarray:
    """The start and the stop of each unbroken run of True, as rows."""
    return np.flatnonzero(np.diff(where, prepend=False, append=False)).reshape(-1, 2)
