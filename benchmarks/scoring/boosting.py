"""The boosted-tree baselines: LightGBM with a split-conformal interval."""

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor

from airstead.data.observations import Channel, Observations
from airstead.models.skill import LEVEL

WEEK = 7 * 24  # hours
FOLDS = 5  # one group in so many sizes the interval
NETWORK_GASES = {"no2", "o3"}  # which inform any target from the other stations


def same_hour(data: Observations, target: Channel) -> pd.DataFrame:
    """From that hour's readings of the station's other instruments and of the network."""
    own = [c for c in data.channels_at(target.station) if c.instrument != target.instrument]
    network = [
        Channel(station, variable)
        for variable in sorted(NETWORK_GASES | {target.variable})
        for station in data.stations_with(variable)
        if station != target.station
    ]
    features = np.hstack([data.matrix(own + network), calendar(data.times)])
    weeks = np.arange(len(features)) // WEEK
    return boosted(features, data.values(target), weeks, features).set_axis(data.times)


def calendar(times: pd.DatetimeIndex) -> np.ndarray:
    angles = 2 * np.pi * times.hour / 24, 2 * np.pi * times.day_of_year / 365
    waves = [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
    return np.column_stack([times.hour, times.day_of_week, *waves])


def boosted(
    features: np.ndarray, measured: np.ndarray, groups: np.ndarray, asked: np.ndarray
) -> pd.DataFrame:
    """Estimates for the rows `asked`. A first model's errors on spared groups give the interval."""

    def trained(rows: np.ndarray) -> LGBMRegressor:
        trees = LGBMRegressor(
            n_estimators=500, learning_rate=0.05, colsample_bytree=0.7, verbose=-1
        )
        return trees.fit(features[rows], measured[rows])

    known = np.isfinite(measured)
    spared = known & (groups % FOLDS == 0)
    misses = np.abs(trained(known & ~spared).predict(features[spared]) - measured[spared])
    return band(trained(known).predict(asked), np.quantile(misses, LEVEL))


def band(value: np.ndarray, reach: np.ndarray | float) -> pd.DataFrame:
    return pd.DataFrame({"value": value, "lower": value - reach, "upper": value + reach})
