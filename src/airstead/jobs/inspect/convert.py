"""`convert`: any files as one standard table."""

from pathlib import Path
from typing import Unpack

import pandas as pd

from airstead.data.result import Origin
from airstead.jobs.inspect.description import described
from airstead.jobs.inspect.result import Inspection
from airstead.readers.reading import Data, Reading, read


class Conversion(Inspection):
    """An inspection whose table is the observations themselves."""

    def to_frame(self) -> pd.DataFrame:
        return self.observations.to_frame()

    def save(self, path: str | Path) -> None:
        self.observations.save(path)

    def summary(self) -> str:
        return self.answer()


def convert(data: Data, **reading: Unpack[Reading]) -> Conversion:
    """What the command `convert` writes and reports. In Python, `read(data).save(path)` does."""
    observations = read(data, **reading)
    return Conversion(
        **vars(described(observations, Origin.of("convert", observations, **reading)))
    )
