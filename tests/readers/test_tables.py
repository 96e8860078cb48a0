import csv
import gzip
import io

import pytest
from readers.samples import JAVA, OTHER_JAVA, outcome, utc

from samecrash import Report, parse, read

JIRA = list(
    zip(
        ["Summary", "Cart – fails", "Again", "Docs"],
        ["Issue key", "SHOP-1", "SHOP-2", "SHOP-3"],
        ["Issue id", "901", "902", "903"],
        ["Status", "Closed", "Closed", "In Progress"],
        ["Resolution", "Fixed", "Duplicate", ""],
        ["Created", "01/Sep/21 5:20 PM", "03/Sep/21 8:00 AM", "05/Sep/21 8:00 AM"],
        ["Resolved", "02/Sep/21 9:00 AM", "04/Sep/21 9:00 AM", ""],
        ["Description", JAVA, "See below", ""],
        ["Comment", "", "Me too", ""],
        ["Comment", "", JAVA, ""],
        ["Outward issue link (Duplicate)", "", "SHOP-1", ""],
        strict=True,
    )
)
EXPECTED = [
    Report(
        JAVA,
        id="SHOP-1",
        ticket="SHOP-1",
        title="Cart – fails",
        created=utc(2021, 9, 1, 17, 20),
        resolved=utc(2021, 9, 2, 9),
    ),
    Report(JAVA, id="SHOP-2", ticket="SHOP-2", title="Again", created=utc(2021, 9, 3, 8), bucket="SHOP-1"),
    Report("", id="SHOP-3", ticket="SHOP-3", title="Docs", created=utc(2021, 9, 5, 8), resolved=False),
]


def table(rows, **style):
    text = io.StringIO()
    csv.writer(text, **style).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        table(JIRA),
        table(JIRA, delimiter=";").encode("cp1252"),
        table(JIRA, delimiter="\t").encode("utf-16"),
        table(JIRA, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
        table(JIRA, lineterminator="\n").replace("\n", "\r"),
        "sep=;\n" + table(JIRA, delimiter=";"),
        table([["Stack traces"], [], ["Exported", "today"], *JIRA]),
        table([[name.upper() for name in JIRA[0]], *JIRA[1:]]),
        table([JIRA[0], [], JIRA[1], [""] * 11, JIRA[0], *JIRA[2:]]),
        table([["", *row, ""] for row in JIRA]),
        table(JIRA).replace("Cart – ", "Cart\xa0– "),
        gzip.compress(table(JIRA).encode()),
    ],
)
@pytest.mark.parametrize("name", ["issues.csv", "download"])
def test_a_jira_export_however_it_is_saved(write, name, content):
    assert list(read(write(name, content))) == EXPECTED


@pytest.mark.parametrize(
    "written",
    [
        "2024-02-01 12:00",
        "2024-02-01T13:00:00+01:00",
        "01.02.2024 12:00",
        "1 February 2024 12:00",
        "Feb 1, 2024 12:00 PM",
        "Thu, 1 Feb 2024 04:00:00 -0800",
        "2024-02-01 07:00:00 EST",
        "45323.5",
        "1706788800",
        "1706788800000",
        "2024/2/1 12:00",
    ],
)
def test_date_spellings(write, written):
    [report] = read(write("t.csv", table([["created", "trace"], [written, JAVA]])))
    assert report.created == utc(2024, 2, 1, 12)


@pytest.mark.parametrize(("later", "month"), [("25/02/2024", 2), ("02/25/2024", 1)])
def test_a_later_row_settles_an_ambiguous_date(write, later, month):
    first, _ = read(write("t.csv", table([["created", "trace"], ["01/02/2024", JAVA], [later, JAVA]])))
    assert first.created.month == month


def test_a_date_that_stays_ambiguous_is_not_guessed(write):
    path = write("t.csv", table([["created", "trace"], ["01/02/2024", JAVA], ["03/04/2024", JAVA]]))
    reports, [problem] = outcome(path)
    assert not reports
    assert problem.startswith(", line 2: The date '01/02/2024'")
    assert [report.created.month for report in read(path, day_first=True)] == [2, 4]


def test_bad_rows_are_named_and_the_others_read(write):
    rows = [
        ["id", "created", "trace"],
        ["1", "17:20", JAVA],
        ["2", "", JAVA, "extra"],
        ["1.3E+07", "", "x"],
        ["4", "", JAVA],
    ]
    reports, problems = outcome(write("t.csv", table(rows) + '5,,"never closed\n'))
    assert [report.id for report in reports] == ["4"]
    assert [problem.split(":")[0] for problem in problems] == [
        ", line 2",
        ", line 6",
        ", line 10",
        ", line 15",
    ]


def test_columns_can_be_named(write):
    path = write("t.csv", table([["Nr", "Description", "Fehler"], ["7", OTHER_JAVA, JAVA]]))
    assert list(read(path, columns={"id": "nr", "text": "Fehler"})) == [Report(JAVA, id="7")]
    assert "No column is named 'Trace'" in outcome(path, columns={"text": "Trace"})[1][0]
    assert "--column text=NAME" in outcome(write("t.csv", "Nr,Fehler\n7,x\n"))[1][0]


def test_rows_without_ids_count_once_each_and_row_numbers_are_no_ids(write):
    first = [r.id for r in read(write("a.csv", table([["", "trace"], ["0", JAVA], ["1", JAVA]])))]
    other = [r.id for r in read(write("b.csv", table([["", "trace"], ["0", OTHER_JAVA], ["1", JAVA]])))]
    assert len({*first, *other}) == 4
    assert [r.id for r in read(write("c.csv", table([["", "trace"], ["0", JAVA]])))] == first[:1]


def test_crashes_that_share_a_ticket_stay_apart(write):
    first, second = read(write("t.csv", table([["ticket", "trace"], ["A-1", JAVA], ["A-1", OTHER_JAVA]])))
    assert first.ticket == second.ticket == "A-1"
    assert first.id != second.id


@pytest.mark.parametrize("first", ["2024-03-01 10:00:00\tERROR\tmain.go\tfailed", "ERROR,failed"])
def test_a_log_with_separators_is_no_table(write, first):
    [report] = read(write("output", f"{first}\n{JAVA}\n"))
    assert JAVA in report.text


def test_bugzilla_csv_gives_links_and_status_without_descriptions(write):
    rows = [
        ["bug_id", "bug_status", "resolution", "short_desc", "dupe_of"],
        ["11", "NEW", " ---", "a", ""],
        ["12", "RESOLVED", "DUPLICATE", "b", "11.0"],
        ["13", "VERIFIED", "FIXED", "c", "N/A"],
    ]
    found = [(r.id, r.ticket, r.resolved, r.bucket) for r in read(write("bugs.csv", table(rows)))]
    assert found == [("11", "11", False, None), ("12", "12", None, "11"), ("13", "13", True, None)]


def test_the_papers_traces_are_lists_of_frames(shared):
    reports = list(read(shared / "data/deeplsh-frequent.csv"))
    assert len({report.id for report in reports}) == 1000
    assert all(report.frames for report in reports)
    assert reports[0].frames[0] == "com.myCompany.core.client.Application.createErrorDialog"


def test_a_real_jira_export_needs_no_options(shared):
    reports = list(read(shared / "data/hadoop-jira-export.csv"))
    assert len(reports) == 500
    assert (reports[1].ticket, reports[1].resolved) == ("13400058", utc(2021, 9, 18, 18, 52))
    assert any(parse(report.text) for report in reports)


@pytest.mark.parametrize(
    "header",
    ["Level,Date and Time,Event ID,Task Category,Message", "Level,TimeCreated,Id,ProviderName,Message"],
)
def test_the_id_in_a_windows_event_log_is_not_a_reports(write, header):
    row = f'Error,3/14/2024 1:15:00 PM,1026,None,"{JAVA}"\n'
    first, second = read(write("events.csv", f"{header}\n{row}{row}"))
    assert first.id != second.id
    assert first.created == utc(2024, 3, 14, 13, 15)


def test_date_and_time_in_two_columns_with_the_order_shown_by_a_row_with_no_trace(write):
    table = f'Date,Time,Message\n30/01/2024,09:00,started\n01/02/2024,10:15,"{JAVA}"\n'
    assert [report.created for report in read(write("log.csv", table))] == [utc(2024, 2, 1, 10, 15)]
