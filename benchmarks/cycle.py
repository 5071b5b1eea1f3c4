"""How long does `run` take for one new hour, and does a longer history change that?

Each cycle is a whole process of the command line. It checks every pollutant, watches ozone, runs
one proxy and forecasts ozone at every station. A longer history repeats one year of readings.
The histories take turns, so that a slow spell of the machine falls on all alike. Halfway,
every flag and alarm in the review table gets a decision.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from printing import duration, print_table
from records import add_data_option
from timing.processes import KEEP_BYTECODE

import airstead

YEAR = pd.Timedelta(weeks=52)
DAYS = 10  # whose last two hours are timed. The second ends the day, which `watch` then judges.
SETTINGS = """data = ["incoming"]
[watch]
target = "o3"
trusted_until = "{until}"
[[proxy]]
model = "../o3.airstead"
[[forecast]]
target = "o3"
model = "../forecast.airstead"
"""


def cycle(folder: Path) -> float:
    """Its time in seconds."""
    start, command = time.perf_counter(), [sys.executable, "-m", "airstead", "run", "network.toml"]
    variables = os.environ | KEEP_BYTECODE
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode not in (0, 3) or "Failed:" in done.stderr:
        sys.exit(done.stderr)
    return time.perf_counter() - start


def first_cycle(folder: Path, year: airstead.Observations, years: int) -> float:
    """On all but the last days. All but the first year is watched."""
    (incoming := folder / "incoming").mkdir(parents=True)
    for back in range(years):
        table = year.table.iloc[: None if back else -24 * DAYS].shift(freq=-back * YEAR)
        year.with_table(table).save(incoming / f"year-{back}.parquet")
    until = year.times[0] - (years - 2) * YEAR
    (folder / "network.toml").write_text(SETTINGS.format(until=until.isoformat()))
    return cycle(folder)


def next_cycle(folder: Path, year: airstead.Observations, start: int, stop: int) -> float:
    """With these rows as a new file."""
    year.rows(slice(start, stop)).save(folder / "incoming" / f"from-{start}.csv")
    return cycle(folder)


def accept_all(folder: Path) -> None:
    table = pd.read_csv(path := folder / "public/review.csv", dtype=str)
    table.assign(decision="accept").to_csv(path, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--years", type=int, nargs="+", default=[2, 20], help="of history")
    options = parser.parse_args()
    year = airstead.read(options.data / "madrid/2018", from_="2018-01-01", to="2018-12-31")
    with tempfile.TemporaryDirectory() as name:
        airstead.fit(year, "o3", station="16").save(Path(name, "o3.airstead"))
        airstead.forecast(year, "o3", save=Path(name, "forecast.airstead"))
        folders = {years: Path(name, str(years)) for years in options.years}
        first = {years: first_cycle(folder, year, years) for years, folder in folders.items()}
        seconds: dict[tuple[int, str], list[float]] = defaultdict(list)
        days = range(len(year.times) - 24 * DAYS, len(year.times), 24)
        for review, some in ("undecided", days[: DAYS // 2]), ("decided", days[DAYS // 2 :]):
            for day, hours in product(some, pairwise((0, 22, 23, 24))):
                for years, folder in folders.items():
                    seconds[years, review].append(next_cycle(folder, year, *np.add(day, hours)))
            for folder in folders.values():
                accept_all(folder)
    rows = (
        [years, review, *map(duration, (first[years], median(each[1::3]), median(each[2::3])))]
        for (years, review), each in seconds.items()
    )
    header = ["Years", "Review table", "First cycle", "One new hour", "The hour that ends a day"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
