"""Unbroken runs in a series, and other spans."""

import numpy as np


def runs(where: np.ndarray) -> np.ndarray:
    """The start and the stop of each unbroken run of True, as rows."""
    return np.flatnonzero(np.diff(where, prepend=False, append=False)).reshape(-1, 2)


def overlapping(spans: np.ndarray, start: float, stop: float) -> list[int]:
    """The rows of `spans`, each a start and a stop, that reach into this span."""
    return np.flatnonzero((spans[:, 0] < stop) & (spans[:, 1] > start)).tolist()
