import bz2
import gzip
import io
import json
import lzma
import sys

import pytest
from readers.samples import JAVA, OTHER_JAVA, outcome

from samecrash import Report, SamecrashError, read
from samecrash.config import LIMITS
from samecrash.readers import read_bytes, read_one


@pytest.mark.parametrize(
    "content",
    [JAVA.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")]
    + [compress(JAVA.encode()) for compress in (gzip.compress, bz2.compress, lzma.compress)],
    ids=range(9),
)
def test_encodings_and_compression_in_a_file_or_a_pipe(write, monkeypatch, content):
    [report] = read(write("crash", content))
    assert report.text == JAVA
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read("-")) == [report]


@pytest.mark.parametrize(
    ("message", "encoding"),
    [
        ("妒瞪枫举 – 👩‍💻", "utf-8"),
        ("charset=cp1252 é", "utf-8"),
        ("Größe – “x”", "cp1252"),
        ("Файл не найден", "cp1251"),
    ],
)
def test_text_in_any_script_is_kept(write, message, encoding):
    text = JAVA.replace("no café", message)
    assert next(read(write("crash.txt", text.encode(encoding)))).text == text


def test_a_folder_is_read_in_order_without_hidden_or_packed_files(write, tmp_path):
    write("b/2.txt", OTHER_JAVA)
    write("a.txt", JAVA)
    write(".git/x", JAVA)
    write("lib.jar", b"PK\x03\x04")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [report.text for report in read(tmp_path)] == [JAVA, OTHER_JAVA]


def test_a_file_that_cannot_be_read_says_why(write, tmp_path):
    assert outcome(tmp_path / "absent") == ([], [": No such file or directory."])
    assert "cut short" in outcome(write("a.gz", gzip.compress(JAVA.encode())[:-9]))[1][0]
    assert "save it as CSV" in outcome(write("a.xlsx", b"PK\x03\x04"))[1][0]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.jsonl", '{"text": "', '"}\n' + json.dumps({"text": JAVA})),
        ("a.log", "", f"\n{JAVA}"),
        ("a.json", '[{"text": "', '"}]'),
        ("a.csv", "id,text\n1,", ""),
        ("a.xml", "<rss><item>", "</item></rss>"),
    ],
    ids=["lines", "log", "array", "table", "xml"],
)
def test_a_record_past_the_limit_is_refused(write, name, before, after):
    reports, [problem] = outcome(write(name, before + "x" * (LIMITS.report_size * 5 // 4) + after))
    assert "over the limit of 32 MB" in problem
    assert len(reports) == ("Cart" in after)


def test_one_report_is_a_whole_text_or_the_only_record(write):
    text = f"2024-03-01 10:00:00 ERROR\n{JAVA}\n{OTHER_JAVA}\n"
    assert read_one(write("app.log", text)).text == text
    record = json.dumps({"text": JAVA}) + "\n"
    assert read_one(write("one.json", record)).text == JAVA
    with pytest.raises(SamecrashError, match=r"two\.jsonl holds several"):
        read_one(write("two.jsonl", record * 2))


def test_a_body_has_only_the_id_that_it_brings():
    assert (
        read_bytes(JAVA.encode("utf-16")) == read_bytes(json.dumps({"text": JAVA}).encode()) == Report(JAVA)
    )
    assert read_bytes(json.dumps({"id": "a", "detail": {"why": JAVA}}).encode()) == Report(JAVA, id="a")
