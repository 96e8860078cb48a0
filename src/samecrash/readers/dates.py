"""Dates as trackers, spreadsheets and logs spell them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from samecrash.errors import InputError

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d+)?", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNSET = datetime(4, 1, 1)
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}


class Dates:
    """Reads the dates of one file, where `30/09/2024` settles what `01/02/2024` means."""

    def __init__(self, day_first: bool | None = None) -> None:
        self.day_first = day_first

    def learn(self, value: object) -> None:
        if self.day_first is None and (match := _DAY_AND_MONTH.match(str(value).strip())):
            first, second = int(match[1]), int(match[3])
            if (first > 12) != (second > 12):
                self.day_first = first > 12

    def read(self, value: object) -> datetime:
        text = str(value).strip()
        try:
            if _NUMBER.fullmatch(text) and not re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
                return _counted(float(text.replace(",", ".")))
            with suppress(ValueError):
                return _in_utc(datetime.fromisoformat(text))
            return _in_utc(self._spelled(text))
        except InputError:
            raise
        except (ValueError, ArithmeticError, OSError) as error:
            raise InputError(f"{text[:60]!r} is not a date. Write it as 2024-01-31 17:20.") from error

    def _spelled(self, text: str) -> datetime:
        day_first = False
        if match := _DAY_AND_MONTH.match(text):
            self.learn(text)
            if self.day_first is None and match[2] != "." and int(match[1]) != int(match[3]):
                raise InputError(
                    f"The date {text!r} may have the day or the month first. "
                    "Say which with --day-first or --month-first."
                )
            day_first = self.day_first is not False
        moment = parser.parse(text[:100], default=_UNSET, dayfirst=day_first, tzinfos=_offset)
        if moment.year == _UNSET.year:
            raise ValueError("no year")
        return moment


def _counted(number: float) -> datetime:
    """A spreadsheet's day number, or Unix time in any unit from seconds to nanoseconds."""
    if 20_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    while 1e11 < number < 1e20:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is None and zone and zone not in _ZONE_HOURS:
        raise InputError(f"The time zone {zone} is unknown or ambiguous. Write it as an offset: +05:30.")
    return seconds if seconds is not None else _ZONE_HOURS.get(zone or "UTC", 0) * 3600


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
