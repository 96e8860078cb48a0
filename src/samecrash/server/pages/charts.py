"""Counts by day, as the geometry of small SVG charts."""

import math
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

TREND_DAYS = 30
_MOST_BARS = 90


class Bar(NamedTuple):
    first_day: date
    reports: int
    share: float
    """Of the tallest bar."""


class Timeline(NamedTuple):
    bars: list[Bar]
    days_a_bar: int
    last_day: date
    peak: int


def days_before(last: date, days: int) -> date:
    return last - timedelta(min(days, last.toordinal() - 1))


def trend(counts: Mapping[date, int], last_day: date) -> str:
    """The points of a line in a box 20 high and 4 wide for each day."""
    values = [counts.get(days_before(last_day, back), 0) for back in reversed(range(TREND_DAYS))]
    # A lone report should not look like a spike.
    peak = max(*values, 4)
    return " ".join(f"{4 * at},{19 - 18 * value / peak:.1f}" for at, value in enumerate(values))


def timeline(counts: Mapping[date, int], last_day: date) -> Timeline:
    """From the first report, or a month back, to `last_day`."""
    days = max((last_day - min(counts, default=last_day)).days + 1, TREND_DAYS)
    step = math.ceil(days / _MOST_BARS)
    totals = [0] * math.ceil(days / step)
    for day, count in counts.items():
        totals[max((last_day - day).days, 0) // step] += count
    peak = max(*totals, 1)
    bars = [
        Bar(days_before(last_day, (back + 1) * step - 1), total, total / peak)
        for back, total in enumerate(totals)
    ]
    return Timeline(bars[::-1], step, last_day, peak)
