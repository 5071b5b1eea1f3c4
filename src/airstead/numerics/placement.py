"""Which places to measure next, so that the error at the others falls most."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from airstead.numerics.kriging import fitted_variogram, krige, squared_errors

NEARBY = 1.0  # km, added to each distance so that no one place takes all the weight


@dataclass(frozen=True)
class Placement:
    """The first places of `distances` are measured, and the rest are candidates.

    Errors are taken to grow with the standard deviation of the readings nearby, as they do in a
    region with winter smoke. The variogram is fitted on that scale.
    """

    measured: np.ndarray  # the semivariances among the measured places
    deviations: np.ndarray  # the standard deviation at each of those
    distances: np.ndarray  # km, among all places

    @cached_property
    def _scales(self) -> np.ndarray:
        weights = 1 / (self.distances[: len(self.measured)] + NEARBY) ** 2
        return self.deviations @ weights / weights.sum(axis=0)

    @cached_property
    def _modelled(self) -> np.ndarray:
        count = len(self.measured)
        relative = self.measured / np.outer(self._scales[:count], self._scales[:count])
        return fitted_variogram(relative, self.distances)

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of kriging's errors at the candidates."""
        known, wanted = np.split(np.arange(len(self.distances)), [len(self.measured)])
        scales = self._scales[wanted]
        return krige(self._modelled, known, wanted).covariance * np.outer(scales, scales)

    def hiding(self, kept: np.ndarray, hidden: np.ndarray) -> "Placement":
        """With only the `kept` places measured, and the `hidden` ones as the candidates."""
        places = np.concatenate([kept, hidden])
        distances = self.distances[np.ix_(places, places)]
        return Placement(self.measured[np.ix_(kept, kept)], self.deviations[kept], distances)

    def error(self, known: Sequence[int], wanted: np.ndarray) -> float:
        """The RMSE of kriging some measured places from others, as their readings give it."""
        weights = krige(self._modelled, np.array(known), wanted).weights
        return float(
            np.sqrt(squared_errors(self._completed, weights, np.array(known), wanted).mean())
        )

    @cached_property
    def _completed(self) -> np.ndarray:
        """`measured`, with the variogram's value for pairs that share too few readings."""
        count = len(self.measured)
        scales = self._scales[:count]
        modelled = self._modelled[:count, :count] * np.outer(scales, scales)
        return np.where(np.isnan(self.measured), modelled, self.measured)

    def least_error_first(self, count: int) -> list[int]:
        """Each time, the candidate that takes most from the sum of all squared errors."""
        covariance, order = self.covariance, list[int]()
        for _ in range(count):
            gains = (covariance**2).sum(axis=0) / covariance.diagonal().clip(1e-300)
            gains[order] = -1
            order.append(int(gains.argmax()))
            covariance = _given(covariance, order[-1])
        return order

    def farthest_first(self, count: int) -> list[int]:
        """Each time, the candidate that lies farthest from any measured or chosen place."""
        distances, order = self.distances[:, len(self.measured) :], list[int]()
        nearest = distances[: len(self.measured)].min(axis=0)
        for _ in range(count):
            order.append(best := int(nearest.argmax()))
            nearest = np.minimum(nearest, distances[len(self.measured) + best])
            nearest[best] = -1
        return order

    def variances(self, order: list[int]) -> np.ndarray:
        """Each candidate's expected squared error (across), at first and after each addition."""
        steps, covariance = [self.covariance.diagonal()], self.covariance
        for place in order:
            covariance = _given(covariance, place)
            steps.append(covariance.diagonal().copy())
        return np.clip(steps, 0, None)


def _given(covariance: np.ndarray, place: int) -> np.ndarray:
    """The errors' covariance once `place` is measured."""
    column = covariance[place]
    return covariance - np.outer(column, column) / max(column[place], 1e-300)
