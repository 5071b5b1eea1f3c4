"""`inspect`: describe each series, and count its suspect readings."""

from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from airstead.data.clock import HOUR
from airstead.data.result import Origin
from airstead.jobs.check.screening import suspect_readings
from airstead.jobs.inspect.description import described
from airstead.jobs.inspect.result import Inspection
from airstead.readers.reading import Data, Reading, read


def inspect(data: Data, **reading: Unpack[Reading]) -> Inspection:
    """Describe each series, count its suspect readings, and account for those that were dropped.

    Parameters
    ----------
    data : path, DataFrame or Observations
        The measurements.
    **reading
        The options of :func:`read`.

    Returns
    -------
    Inspection
        The statistics and gaps of each series. Its ``plot`` draws their cycles, rose or calendar.

    Examples
    --------
    >>> found = airstead.inspect(airstead.simulate(stations=2, days=30).observations)
    >>> list(found.series["station"].unique())
    ['sim1', 'sim2']
    """
    observations = read(data, **reading)
    found = described(observations, Origin.of("inspect", observations, **reading))
    counts = {
        (*channel, record.step // HOUR): np.count_nonzero(kinds)
        for record in found.records
        for channel, kinds in suspect_readings(record).items()
    }
    keys = found.series[["station", "variable", "step_hours"]].itertuples(index=False)
    suspect = pd.array([counts.get(key) for key in keys], "Int64")
    return replace(found, series=found.series.assign(suspect=suspect))
