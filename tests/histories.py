"""Made-up crashes and labelled histories for the tests of ranking."""

import random
from datetime import UTC, datetime, timedelta

from samecrash.config import Settings
from samecrash.model import Report
from samecrash.normalize import normalize
from samecrash.triage.profile import describe

POOL = ["java.util.concurrent.FutureTask.run", "java.lang.Thread.run"]


def java(*frames, error="java.lang.NullPointerException", line=10):
    """Names that do not start with a known root are put under com.acme."""
    names = [it if it.startswith(("java.", "org.")) else f"com.acme.{it}" for it in (*frames, *POOL)]
    return f"{error}\n" + "".join(f"\tat {name}({name.split('.')[-2]}.java:{line})\n" for name in names)


def sighting(text=None, created=0.0, **fields):
    report = Report(text, **fields)
    return describe(normalize(report, Settings()), report, created)


def tracker(bugs=40, copies=4):
    """Bugs come in twos that fail alike. The component tells them apart, while the title misleads."""
    chance = random.Random(0)
    order = [bug for bug in range(bugs) for _ in range(copies)]
    chance.shuffle(order)
    titles = ["window freezes", "export stops", "login loops", "printer silent", "search empty"]
    return [
        Report(
            java(
                *(f"part{bug // 2}.Step{bug // 2}x{depth}.go" for depth in range(3)),
                f"callers.Caller{chance.randrange(6)}.call",
                f"tasks.Task{number}.start",
            ),
            id=f"T-{number}",
            created=datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=5 * number),
            title=chance.choice(titles),
            component="AB"[bug % 2],
            severity=chance.choice(["minor", "major"]),
            bucket=f"bug-{bug}",
        )
        for number, bug in enumerate(order)
    ]
