from datetime import UTC, datetime

from samecrash.readers import Found, Problem, entries

JAVA = (
    "java.lang.IllegalStateException: no café\n"
    "\tat com.shop.Cart.<init>(Cart.java:12)\n"
    "\tat com.shop.Checkout.run(Checkout.java:40)\n"
    "\tat com.shop.Main.main(Main.java:7)"
)
OTHER_JAVA = (
    "java.io.IOException: closed\n\tat com.shop.Feed.poll(Feed.java:3)\n\tat com.shop.Main.main(Main.java:9)"
)
PYTHON = (
    "Traceback (most recent call last):\n"
    '  File "/srv/shop/main.py", line 9, in <module>\n'
    "    pay()\n"
    '  File "/srv/shop/main.py", line 4, in pay\n'
    "    return rates[code]\n"
    "KeyError: 'EUR'"
)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def outcome(path, **options):
    """The reports in a file, and its problems as they are printed but without the file's name."""
    found = list(entries(path, **options))
    problems = [str(entry).removeprefix(str(path)) for entry in found if isinstance(entry, Problem)]
    return [entry.report for entry in found if isinstance(entry, Found)], problems
