"""Dates and times of day as people write them."""

import calendar
import contextlib
import re
from datetime import UTC, tzinfo
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from airstead.data.clock import iso_texts
from airstead.errors import InputError
from airstead.readers.plain.headers import fold
from airstead.readers.plain.numbers import as_text, distinct, is_text, whole
from airstead.readers.times import (
    DAY,
    HOUR,
    MINUTE,
    NO_TIME,
    SECOND,
    full_year,
    midnights,
)
from airstead.readers.zones import named_offset

MONTHS = (
    "jan ene", "feb fev", "mar mrz", "apr abr avr", "may mai", "jun juin", "jul juil",
    "aug ago aou", "sep", "oct okt", "nov", "dec dic dez",
)  # fmt: skip
CHINESE_MONTHS = "一 二 三 四 五 六 七 八 九 十 十一 十二"
SPREADSHEET_EPOCH = -25569  # days from 1970 to day 0 of Excel's calendar

# Spellings whose time of day does not simply follow the date.
REORDERED = {
    r"^(\d\d?:[\d:]+(?: ?[AaPp][Mm])?),? (.{6,})$": r"\2 \1",  # 07:00 01/04/2018
    r"^(.+) (\d\d:[\d:]+(?: [A-Z]+)?) (\d{4})$": r"\1 \3 \2",  # Sun Apr 1 07:00:00 2018
    r"^(\d\d?.?[A-Za-z]{3}.?\d+):(\d\d:.*)$": r"\1 \2",  # 01APR2018:07:00:00
}
_SPLIT = (
    r"(?i)^(?P<date>.*?)(?:(?:^|[T\s,_@]+|\sat\s)(?P<clock>(?:\d\d?[:h]\d\d|\d\d?\.\d\d\.\d\d$"
    r"|\d\d?\s*[ap]\.?m\b).*))?$"
)
_CLOCK = re.compile(
    r"(\d\d?)(?:[:.h]?(\d\d)(?:[:.]?(\d\d(?:[.,]\d+)?))?)?\s*(?:([ap])\.?\s?m\.?|h|hrs|uhr)?\s*"
    r"([a-z]{1,4})?\s*(?:([+-])(\d\d?)(?::?(\d\d))?)?",
    re.I,
)
_RANGE = re.compile(r"(\d\d?:\d\d)\s*(?:\s-\s|–|\sto\s)\s*\d\d?:\d\d")


class Stamps(NamedTuple):
    """Times as written. Without `offsets` or `zone` they are on an unknown wall clock."""

    days: np.ndarray  # midnights, or NO_TIME
    clock: np.ndarray | None  # since midnight, up to 24:00; None where only dates were written
    offsets: np.ndarray | None = None  # NO_TIME where a cell has none
    zone: tzinfo | None = None
    order: str | None = None  # in words, where day and month could have been confused
    ending: bool = False  # whether the header says that they end their intervals
    typed: bool = False  # whether they came as times, and not as text

    @property
    def walls(self) -> np.ndarray:
        if self.clock is None:
            return self.days
        unread = (self.days == NO_TIME) | (self.clock == NO_TIME)
        walls = self.days + self.clock
        walls[unread] = NO_TIME
        return walls

    def iso(self) -> list[str]:
        offsets = np.full(len(self.days), NO_TIME) if self.offsets is None else self.offsets
        return iso_texts(self.walls.view("M8[us]"), offsets.view("m8[us]"))


def read_stamps(
    cells: pa.Array,
    source: str,
    order: str | None,
    usual: str | None = None,
    zone: tzinfo | None = None,
) -> Stamps:
    """Read a column of dates, with or without times of day. `source` names it in messages.

    `order` of day and month is the user's, and `usual` the publisher's. `zone` gives
    abbreviations such as CST their meaning.
    """
    if pa.types.is_timestamp(cells.type):
        return _typed(cells)._replace(typed=True)
    if is_text(cells):
        with contextlib.suppress(pa.ArrowInvalid):  # ISO 8601 throughout is read at once
            cells[:64].cast(pa.timestamp("us"))
            stamps = _typed(cells.cast(pa.timestamp("us")))
            timed = ":" in "".join(filter(None, cells[:8].to_pylist())) or np.any(stamps.clock)
            return stamps if timed else stamps._replace(clock=None)
    coded = as_text(cells).dictionary_encode()
    texts, rows = _spelled_out(coded.dictionary), coded.indices.to_numpy()
    parts = pc.extract_regex(texts, _SPLIT)
    dates, which_date = distinct(parts.field("date"))
    days, order = _days(dates, source, order, usual)
    clock, offsets = read_clocks(parts.field("clock"), zone)
    # Spreadsheets and R write midnight as the bare date.
    bare = pc.equal(parts.field("clock"), "").to_numpy(zero_copy_only=False)
    clock = np.where(bare, 0, clock)
    timed = (~bare & (days[which_date] != NO_TIME)).any()
    return Stamps(
        days[which_date][rows],
        clock[rows] if timed else None,
        None if offsets is None else offsets[rows],
        order=order,
    )


def read_formatted(cells: pa.Array, format: str) -> Stamps | None:
    """Read times in a format of strptime, or None if most of them are not in it."""
    texts, rows = distinct(cells)
    written = pd.Series([whole(text) for text in texts], dtype="str")
    if re.fullmatch("(%[yYmdHMS])+", format):  # a spreadsheet drops the zero that leads a number
        written = written.str.zfill(len(format) + 2 * ("%Y" in format))
    parse = partial(pd.to_datetime, format=format, errors="coerce", utc="%z" in format)
    times = parse(written)
    if 2 * times.notna().sum() <= sum(map(bool, texts)):
        return None
    # strptime has no hour 24.
    midnight = parse(written[times.isna()].str.replace(r"24(\D?00(\D?00)?)?$", r"00\1", regex=True))
    stamps = _typed(pa.array(times.fillna(midnight)).take(rows))
    if stamps.clock is None or not re.search("%[HI]", format):
        return stamps._replace(clock=None)
    return stamps._replace(clock=np.where(times.isna().to_numpy()[rows], DAY, stamps.clock))


def read_clocks(
    cells: pa.Array, zone: tzinfo | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Times of day, and their offsets from UTC if any has one."""
    texts, rows = distinct(cells)
    # In a column of 0, 100, ... 2300 the last two digits are minutes. One such may be a total.
    texts = [whole(text) for text in texts]
    digits = [len(text) for text in texts if text.isdecimal()]
    if digits and 6 * sum(count in (3, 4) for count in digits) >= len(digits):
        texts = [text.zfill(4) if text.isdecimal() else text for text in texts]
    clock, offsets = np.array([_clock(text, zone) for text in texts], np.int64).reshape(-1, 2).T
    return clock[rows], offsets[rows] if (offsets != NO_TIME).any() else None


def _typed(cells: pa.Array) -> Stamps:
    times = cells.cast(pa.timestamp("us", cells.type.tz), safe=False)
    walls = times.to_numpy(zero_copy_only=False).view(np.int64)
    missing, offsets, zone = walls == NO_TIME, None, None
    if cells.type.tz:
        zoned = pd.DatetimeIndex(times.to_pandas())
        walls, zone = zoned.tz_localize(None).asi8, UTC if str(zoned.tz) == "UTC" else zoned.tz
        offsets = np.where(missing, NO_TIME, walls - zoned.asi8)
    walls = (walls + SECOND // 2) // SECOND * SECOND
    days = walls // DAY * DAY
    clock, days[missing] = walls - days, NO_TIME
    return Stamps(days, clock, offsets, zone)


def _spelled_out(texts: pa.Array) -> pa.Array:
    """Rewrite compact and numeric times in ISO 8601, and part an hour alone from its date."""
    texts = pc.utf8_trim(texts, "'\"=")
    for pattern, replacement in REORDERED.items():
        if pc.any(pc.match_substring_regex(texts[:50], pattern)).as_py():
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    if pc.any(pc.match_substring_regex(texts, r"^\d{5}")).as_py():
        texts = pa.array([_from_digits(text) for text in texts.to_pylist()], pa.string())
    hour = r"^(\d+[-/.]\d+[-/.]\d+)[T ]+(\d\d?)(?:[.h]?(\d\d))?h?$"
    if pc.any(pc.match_substring_regex(texts, hour)).as_py():
        spelled = (
            re.sub(hour, lambda m: f"{m[1]} {m[2]}:{m[3] or '00'}", t) for t in texts.to_pylist()
        )
        texts = pa.array(spelled, pa.string())
    return texts


def _from_digits(text: str) -> str:
    compact = r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[T _]?(\d\d):?(\d\d)?:?(\d\d)?(Z|[+-][\d:]+)?)?"
    if match := re.fullmatch(compact, text):
        year, month, day, hour, minute, second, zone = match.groups("")
        clock = f" {hour}:{minute or '00'}:{second or '00'}{zone}" if hour else ""
        return f"{year}-{month}-{day}{clock}"
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        seconds = (float(text.replace(",", ".")) + SPREADSHEET_EPOCH) * 86400
        # With few decimals it is a whole minute that was rounded.
        grain = 1 if len(text) > len("43191.0417") and 2 < seconds % 60 < 58 else 60
        return str(np.datetime64(round(seconds / grain) * grain, "s")).removesuffix("T00:00:00")
    if unix := re.fullmatch(r"(\d{9,10})(?:\d{3}){0,3}(?:\.\d*)?", text):
        return f"{np.datetime64(int(unix[1]), 's')}Z"
    return text


def _clock(text: str, zone: tzinfo | None) -> tuple[int, int]:
    text = re.sub(r"^(1899|1900|1970)-\d\d-\d\d[ T]", "", text)  # a spreadsheet's time with no date
    if re.fullmatch(r"0[.,]\d{3,}|0[.,]5", text):  # its fraction of a day
        return round(float(text.replace(",", ".")) * 1440) * MINUTE, NO_TIME
    span = _RANGE.fullmatch(text)
    if not (match := _CLOCK.fullmatch(span[1] if span else text)):
        return NO_TIME, NO_TIME
    hour, minute, second, half, name, sign, hours, minutes = match.groups("")
    full = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    seconds = round(float(second.replace(",", ".") or 0))
    clock = full * HOUR + int(minute or 0) * MINUTE + seconds * SECOND
    if clock > DAY or int(minute or 0) > 59 or seconds > 60 or int(hours or 0) > 14:
        return NO_TIME, NO_TIME
    if sign:
        return clock, int(f"{sign}1") * (int(hours) * HOUR + int(minutes or 0) * MINUTE)
    offset = named_offset(name.upper(), zone) if name else None
    return clock, NO_TIME if offset is None else offset


def _days(
    texts: list[str], source: str, order: str | None, usual: str | None
) -> tuple[np.ndarray, str | None]:
    """Midnights, and the order of day and month where it had to be settled."""
    year, first, second, open_ = np.array([_date(text) for text in texts], int).reshape(-1, 4).T
    day_first = midnights(year, second, first)
    if not open_.any():
        return day_first, None
    days = {"dmy": day_first, "mdy": np.where(open_, midnights(year, first, second), day_first)}
    fits = {key: days[key] != NO_TIME for key in days}
    other = {"dmy": "mdy", "mdy": "dmy"}
    proof = {key: np.flatnonzero(fits[key] & ~fits[other[key]]) for key in days}
    if order and len(proof[other[order]]) > len(proof[order]):
        example = texts[proof[other[order]][0]]
        raise InputError(
            f"{source} has the date {example}, which --date-order {order} cannot read."
        )
    if order is None:
        _check_year_is_last(texts, source)
        if len(proof["dmy"]) and len(proof["mdy"]):
            raise InputError(
                f"{source} has both {texts[proof['dmy'][0]]} and {texts[proof['mdy'][0]]}. Write "
                "its dates one way, or give --date-order to drop those that do not fit."
            )
        order = "mdy" if len(proof["mdy"]) else "dmy"
        # With full stops between its numbers, a date has the day first unless it cannot.
        dotted = all("." in texts[k] for k in np.flatnonzero(open_))
        # A spreadsheet may have swapped the publisher's order, which scatters the dates.
        spans = {key: np.ptp(days[key][fits[key]]) for key in days if fits[key].any()}
        unlike = np.flatnonzero(days["dmy"] != days["mdy"])
        if usual and not len(proof[order]) and spans.get(usual) == min(spans.values(), default=0):
            order = usual
        elif len(unlike) and not dotted and not len(proof[order]):
            raise InputError(
                f"In {source}, {texts[unlike[0]]} could have the day or the month first, and no "
                "other date settles it. Give --date-order dmy or --date-order mdy."
            )
    return days[order], "day first" if order == "dmy" else "month first"


def _check_year_is_last(texts: list[str], source: str) -> None:
    """In 18/04/13, 18/04/14 and so on, the number that changes most is not the year."""
    short = (re.fullmatch(r"(\d\d)\D\d\d\D(\d\d)", text) for text in texts)
    ends = [match.groups() for match in short if match]
    firsts, lasts = (len({pair[side] for pair in ends}) for side in (0, 1))
    if lasts > firsts:
        raise InputError(
            f"In {source}, dates such as {texts[0]} seem to have the year first. Say so, as in "
            f'--time-format "%y{texts[0][2]}%m{texts[0][2]}%d", or give --date-order if it is last.'
        )


def month_number(word: str) -> int:
    """1 to 12 for a month's number, or its name in English, Spanish, French, German or Chinese."""
    if whole(word).isdecimal():
        return int(whole(word)[:9])
    if (word := fold(word)).removesuffix("月") in CHINESE_MONTHS.split():
        return CHINESE_MONTHS.split().index(word.removesuffix("月")) + 1
    stems = (tuple(month.split()) for month in MONTHS)
    return next((k for k, own in enumerate(stems, 1) if word.startswith(own)), 0)


def _date(text: str) -> tuple[int, int, int, bool]:
    """Year, day, month, and whether the last two may be the other way round."""
    if iso := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return int(iso[1]), int(iso[3]), int(iso[2]), False
    numbers = re.findall(r"[0-9]+", text)
    words = set(re.findall(r"[^\W\d_]{3,}|[^\W\d_]月", text))
    words -= {*calendar.day_name, *calendar.day_abbr, "UTC", "GMT"}
    months = [month_number(word) for word in words]
    parts = len(numbers) + len(months)
    if len(months) > 1 or 0 in months or parts != 3 or max(map(len, numbers)) > 4:
        return 0, 0, 0, False
    year_first = len(numbers[0]) == 4
    year = numbers.pop(0 if year_first else -1)
    if len(year) not in (2, 4):
        return 0, 0, 0, False
    full = int(year) if len(year) == 4 else int(full_year(int(year)))
    if months:
        return full, int(numbers[0]), months[0], False
    first, second = map(int, numbers[::-1] if year_first else numbers)
    return full, first, second, not year_first
