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
_ZONES = (
    "UTC+0 GMT+0 WET+0 WEST+1 BST+1 CET+1 CEST+2 EET+2 EEST+3 MSK+3 SGT+8 HKT+8 JST+9 KST+9 AEST+10 AEDT+11 "
    "NZST+12 NZDT+13 EDT-4 EST-5 CDT-5 CST-6 MDT-6 MST-7 PDT-7 PST-8"
)
ZONE_HOURS = {name: int(hours) for name, hours in re.findall(r"([A-Z]+)(\S+)", _ZONES)}


class AmbiguousDateError(InputError):
    """Stops a file, as its other dates would raise the same."""


class Dates:
    """Reads the dates of one file, where `30/09/2024` settles what `01/02/2024` means."""

    def __init__(self, day_first: bool | None = None) -> None:
        self.day_first = day_first

    def learn(self, value: object) -> None:
        if self.day_first is None and (match := _DAY_AND_MONTH.match(str(value).strip())):
            first, second = int(match[1]), int(match[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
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
            if self.day_first is None and match[2] != "." and _either_way(match):
                raise AmbiguousDateError(
                    f"The date {text!r} may have the day or the month first. "
                    "Say which with --day-first or --month-first."
                )
            day_first = self.day_first is not False
        # People mean east by GMT+2, which dateutil would take for west, as POSIX does.
        text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", text[:100])
        moment = parser.parse(text, default=_UNSET, dayfirst=day_first, tzinfos=_offset)
        if moment.year == _UNSET.year:
            raise ValueError("no year")
        return moment


def _either_way(match: re.Match[str]) -> bool:
    first, second = int(match[1]), int(match[3])
    return first != second and 1 <= first <= 12 and 1 <= second <= 12


def _counted(number: float) -> datetime:
    """A spreadsheet's day number, or Unix time in any unit from seconds to nanoseconds."""
    if 20_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    while 1e11 < number < 1e20:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is None and zone and zone not in ZONE_HOURS:
        raise InputError(f"The time zone {zone} is unknown or ambiguous. Write it as an offset: +05:30.")
    return seconds if seconds is not None else ZONE_HOURS.get(zone or "UTC", 0) * 3600


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
