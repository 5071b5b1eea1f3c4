"""Times that users type, set on the clock of their data."""

import difflib
import re
from datetime import MAXYEAR, MINYEAR, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from airstead.errors import InputError

Moment: TypeAlias = str | date | pd.Timestamp

HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
MONDAY, FRIDAY, SATURDAY, SUNDAY = 0, 4, 5, 6  # as pandas numbers them


def step_name(step: pd.Timedelta) -> str:
    """What one interval is called in a sentence."""
    return "hour" if step == HOUR else "day"


def moment(when: Moment, zone: tzinfo | None, option: str) -> pd.Timestamp:
    """Read `when` on the data's clock. `option` names its source in messages.

    A time with no zone is taken as local to the data; a repeated hour means its first pass.
    """
    problem = f"{option} '{when}' is not a time. Write it as 2018-04-01 or 2018-04-01T07:00."
    # Only year-first dates are taken: 01/02/2018 has two meanings.
    if not re.match(r"\s*\d{4}", str(when)):
        raise InputError(problem)
    try:
        time = pd.Timestamp(when if isinstance(when, date) else str(when))  # 2018 is a year
    except ValueError as error:
        raise InputError(problem) from error
    # Databases write an open end as 9999-12-31 23:59:59, which another zone cannot hold.
    if not MINYEAR < time.year < MAXYEAR:
        time = pd.Timestamp(min(max(time.year, MINYEAR + 1), MAXYEAR - 1), 1, 1, tzinfo=time.tzinfo)
    if time.tzinfo is None:
        return time.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if zone is None:
        raise InputError(
            f"{option} '{when}' has a zone, but the data's times have none. "
            "Give theirs with --timezone, or leave the zone out."
        )
    return time.tz_convert(zone)


def time_zone(name: str | tzinfo) -> tzinfo:
    """The zone that `Europe/Madrid`, `UTC`, `+01:00` or `UTC+1` means, in any case."""
    if isinstance(name, tzinfo):
        return name
    text = str(name).strip().casefold()
    if text == "utc":
        return ZoneInfo("UTC")
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    zones = _zone_names()
    if text in zones:
        return ZoneInfo(zones[text])
    near = [z for z in zones if z.endswith(f"/{text}")] or difflib.get_close_matches(text, zones, 1)
    hint = f" Did you mean {zones[near[0]]}?" if near else ""
    raise InputError(
        f"--timezone '{name}' is not a zone.{hint} Write it as Europe/Madrid or +01:00."
    )


@cache
def _zone_names() -> dict[str, str]:
    return {zone.casefold(): zone for zone in sorted(available_timezones())} | {"z": "UTC"}


def wall_clock(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """What local clocks showed, which traffic follows."""
    return times.tz_localize(None)


def iso_texts(walls: np.ndarray, offsets: np.ndarray) -> list[str]:
    """What `isoformat` gives, for many times at once. A time or offset of NaT is left empty."""
    unit: Literal["us", "s"] = "us" if (walls > walls.astype("M8[s]")).any() else "s"
    aheads = offsets.astype("m8[us]").tolist()
    endings = {
        ahead: datetime(2000, 1, 1, tzinfo=timezone(ahead)).isoformat().partition("T00:00:00")[2]
        for ahead in set(aheads) - {None}
    }
    times = zip(np.datetime_as_string(walls, unit).tolist(), aheads, strict=True)
    return ["" if text == "NaT" else text + endings.get(ahead, "") for text, ahead in times]


def hour_of_day(times: pd.DatetimeIndex) -> pd.Index:
    """Local hours since midnight, with their fraction."""
    local = wall_clock(times)
    return local.hour + local.minute / 60


def standard_time(zone: tzinfo, year: int) -> timezone:
    """The zone's clock in `year` without daylight saving: the earlier of January's and July's.

    A zone's own record of saving will not do: Ireland's counts winter as a negative saving.
    """
    offsets = (pd.Timestamp(year, month, 15, 12, tz=zone).utcoffset() for month in (1, 7))
    return timezone(min(offsets))


def window(times: pd.DatetimeIndex, from_: Moment | None, to: Moment | None) -> slice:
    """The rows of the intervals that start at `from_` or later, and before `to`."""
    first = 0 if from_ is None else times.searchsorted(moment(from_, times.tz, "--from"))
    last = None if to is None else times.searchsorted(moment(to, times.tz, "--to"))
    return slice(first, last)
