"""Java crashes for tests. One bug's variants differ far from the top; two bugs share no top frame."""

from datetime import UTC, datetime, timedelta

from samecrash import Report

START = datetime(2024, 1, 1, tzinfo=UTC)


def word(number):
    return "".join(chr(ord("g") + int(digit)) for digit in str(number))


def text(bug, variant=0, message="it broke"):
    name = f"com.shop.{word(bug)}area.{word(bug).title()}"
    frames = [f"{name}Layer{word(depth)}.step{word(depth)}(Layer.java:{10 + depth})" for depth in range(12)]
    frames.append(f"com.shop.entry.Door{word(variant)}.enter(Door.java:7)")
    frames.append("java.lang.Thread.run(Thread.java:833)")
    return "\n\tat ".join([f"java.lang.IllegalStateException: {message}", *frames]) + "\n"


def crash(bug, variant=0, *, day=0, **fields):
    return Report(text=text(bug, variant), created=START + timedelta(day), **fields)


def row(key, bug, duplicates=None, **fields):
    """A tracker's row: its id is its ticket."""
    return crash(bug, id=key, ticket=key, bucket=duplicates, **fields)


def layout(store):
    """Each bucket's report ids."""
    return {
        bucket.id: {it.report.id for it in store.reports(bucket.id, 10_000)} for bucket in store.buckets()
    }


def partition(store):
    return sorted(sorted(ids) for ids in layout(store).values())
