"""The time at the start of a log line."""

import re
from datetime import UTC, datetime, timedelta

from samecrash.errors import InputError
from samecrash.parsing.gaps import RECORD
from samecrash.readers.dates import ZONE_HOURS, AmbiguousDateError, Dates

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_STAMP = re.compile(
    rf"""(?<![\d:.])(?:
        (?: (?P<date> \d{{4}}[-/.](?:\d\d?|{_MONTH})[-/.]\d\d?
                    | \d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d) | (?:19|20)\d{{6}}
                    | \d\d?[-/\ ]{_MONTH}[-/\ ](?:\d{{4}}|\d\d) | {_MONTH}\ \d\d?,?\ \d{{4}} )
          | (?P<weekday> (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\ )?
            (?P<day> {_MONTH}\ \ ?\d\d? | \d\d-\d\d | (?<=^[IWEF])\d{{4}} )
        ) (?:[T:_-]|,?\ \ ?|\ -\ |\ at\ ) )?
    (?P<clock> \d\d?:\d\d:\d\d (?:[.,:]\d{{1,9}})? | (?(date)\d\d?:\d\d|(?!)) ) (?P<half>\s?(?i:[AP]M)\b)?
    (?P<zone> Z | \ ?[+-]\d\d:?\d\d\b | (?:\ ?\+|-)[01]\d(?![\w:.-]) | \ (?:UTC|GMT)[+-]\d\d?(?::?\d\d)?\b
            | \ (?:{"|".join(ZONE_HOURS)})\b )?
    (?(weekday)(?:\ (?P<year>(?:19|20)\d\d)\b)?)
    | ^\[?(?P<unix> 1\d{{9}}(?:\.\d{{1,9}}|\d{{3}})? ) (?=[\]\s])""",
    re.VERBOSE,
)
_WITHIN = 70
# Spark and Hadoop put a two-digit year first.
_YEAR_FIRST = re.compile(r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d [A-Z]{4,5} ")
# A date in an exception's message is not when it was thrown.
_MESSAGE = re.compile(r"(?:Error|Exception|panic)\w*:")
_WORDS = re.compile(r"""[a-z][\s:='"(]++$""")
# A log's clock may be ahead of UTC.
_CLOCK_AHEAD = timedelta(hours=14)


def stamp_in(line: str) -> re.Match[str] | None:
    stamp = _STAMP.search(line, 0, 2 * _WITHIN)
    if stamp is None or stamp.start() > _WITHIN or _MESSAGE.search(line, 0, stamp.start()):
        return None
    return stamp


def is_mention(stamp: re.Match[str]) -> bool:
    """Whether words lead up to it, as in `took 0:00:05`, so that it may be no time of the log's."""
    line = stamp.string
    return bool(_WORDS.search(line, 0, stamp.start())) and not RECORD.match(line)


class Clock:
    """Reads one log's times. Where they lack the year or day, it is the latest before `written`."""

    def __init__(self, dates: Dates, written: datetime) -> None:
        self._dates, self._latest = dates, written + _CLOCK_AHEAD
        # Nothing else checks the day of a bare time, so there only this machine's zone may be ahead.
        self._latest_bare = max(written, written.astimezone().replace(tzinfo=UTC)) + timedelta(minutes=1)
        self._may_be_year_first = dates.day_first is None

    def learn(self, text: str) -> None:
        """See whether this log's dates have the day or the month first."""
        for date in set(
            re.findall(r"(?m)^.{0,30}?(?<![\d/.-])(\d\d?[-/]\d\d?[-/]\d{2,4})[ ,T]+\d\d?:", text)
        ):
            self._dates.learn(date)

    def read(self, stamp: re.Match[str]) -> datetime | None:
        if stamp["unix"]:
            return self.read_value(stamp["unix"])
        clock = (
            re.sub(r"(?<=:\d\d:\d\d)[,:]", ".", stamp["clock"])
            + (stamp["half"] or "")
            + (stamp["zone"] or "")
        )
        if self._may_be_year_first and _YEAR_FIRST.match(stamp.string, stamp.start()):
            return self.read_value(f"20{stamp['date']} {clock}")
        if stamp["date"]:
            return self.read_value(f"{stamp['date']} {clock}")
        if day := stamp["day"]:
            latest = self._latest
            day = f"{day[:2]}-{day[-2:]}" if day[0].isdigit() else day
            years = [int(stamp["year"])] if stamp["year"] else range(latest.year, latest.year - 5, -1)
            dates = [f"{year}-{day}" if day[0].isdigit() else f"{day} {year}" for year in years]
        else:
            latest = self._latest_bare
            dates = [f"{latest - timedelta(days=back):%Y-%m-%d}" for back in range(-1, 3)]
        moments = (self.read_value(f"{date} {clock}") for date in dates)
        return next((moment for moment in moments if moment and moment <= latest), None)

    def read_value(self, value: object) -> datetime | None:
        try:
            return self._dates.read(value)
        except AmbiguousDateError:
            raise
        except InputError:
            return None
