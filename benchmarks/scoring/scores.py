"""How estimates are scored."""

from collections.abc import Iterable

import numpy as np


def geometric_mean(ratios: Iterable[float]) -> float:
    return np.exp(np.mean(np.log(list(ratios))))
