"""JUnit XML: one report for each test that failed."""

from xml.etree.ElementTree import Element

from samecrash.readers.columns import Row

ROOTS: tuple[str, ...] = ("testsuites", "testsuite")
RECORD = "testcase"

_FAILURES = ("error", "failure", "flakyerror", "flakyfailure")


def convert(record: Element, ancestors: list[Element]) -> Row | None:
    failures = [child for child in record if child.tag in _FAILURES]
    if not failures:
        return None
    return {
        "text": [*map(_text, failures), *(failure.get("message") for failure in failures)],
        "title": [".".join(filter(None, (record.get("classname"), record.get("name"))))],
        "created": [element.get("timestamp") for element in (record, *reversed(ancestors))],
    }


def _text(failure: Element) -> str:
    text = failure.findtext("stacktrace") or failure.text or ""
    if text.lstrip().startswith("at ") and (kind := failure.get("type")):
        return f"{kind}: {failure.get('message', '')}\n{text.strip(chr(10))}"
    return text
