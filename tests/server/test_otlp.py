import json

import pytest
from google.rpc.status_pb2 import Status
from server.harness import java

GO_FRAMES = "goroutine 1 [running]:\nmain.pay(...)\n\t/app/pay.go:12\nmain.main()\n\t/app/main.go:5 +0x1d\n"


def attributes(**values):
    return [{"key": key.replace("_", "."), "value": {"stringValue": text}} for key, text in values.items()]


def record(**exception):
    named = {f"exception_{key}": text for key, text in exception.items()}
    return {"timeUnixNano": "1714557600000000000", "attributes": attributes(**named)}


def logs(*records, **resource):
    scopes = [{"logRecords": list(records)}]
    return {"resourceLogs": [{"resource": {"attributes": attributes(**resource)}, "scopeLogs": scopes}]}


@pytest.fixture
def export(server, project):
    def export(signal, body=None, **options):
        headers = {"Authorization": f"Bearer {project.key}"} | options.pop("headers", {})
        return server.http.post(f"/v1/{signal}", json=body, headers=headers, **options)

    return export


def test_a_span_event_in_json(project, export):
    span = {"traceId": "5B8EFFF798038103D269B633813FC60C", "spanId": "eee19b7ec3c1b174", "kind": 2, "new": 1}
    span["events"] = [record(stacktrace=java("span")) | {"name": "exception"}, {"name": "cache miss"}]
    answer = export("traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    assert (answer.status_code, answer.headers["content-type"], answer.json()) == (
        200,
        "application/json",
        {},
    )
    assert [(it["count"], it["first_seen"]) for it in project.buckets()] == [(1, "2024-05-01T10:00:00Z")]


def test_a_resent_batch_counts_once_but_equal_records_in_it_each_count(project, export):
    for _ in range(2):
        export("logs", logs(*[record(stacktrace=java("log"))] * 3))
    assert project.counts() == [3]


def test_which_records_are_crashes(project, export):
    export(
        "logs",
        logs(
            record(type="Timeout", message="no answer in 30 s"),
            record(type="*errors.errorString", message="card declined", stacktrace=GO_FRAMES),
            {"severityNumber": 17, "body": {"stringValue": java("logged")}},
            {"severityNumber": 17, "body": {"stringValue": "an error with no trace"}},
            {"severityNumber": 9, "body": {"stringValue": java("chatter")}},
        ),
    )
    assert {bucket["title"] for bucket in project.buckets()} == {
        "Timeout: no answer in 30 s",
        "errorString: card declined",
        "LoggedException: it failed",
    }


def test_a_message_cut_inside_a_character_loses_nothing(project, export):
    body = logs(record(type="Cut", message="half \ud83d"), record(type="Whole")) | {"\ud800": 1}
    assert export("logs", content=json.dumps(body), headers={"Content-Type": "application/json"}).is_success
    assert project.counts() == [1, 1]


def test_partial_success(project, export):
    body = logs(record(type="Kept"))
    body["resourceLogs"] += logs(record(type="Refused"), service_version="1" * 600)["resourceLogs"]
    answer = export("logs", body)
    assert (answer.status_code, answer.json()["partialSuccess"]["rejectedLogRecords"]) == (200, "1")
    assert project.counts() == [1]


def test_answers_are_in_the_requests_encoding(export):
    protobuf = {"Content-Type": "application/x-protobuf"}
    empty = export("traces", content=b"", headers=protobuf)
    assert (empty.status_code, empty.content) == (200, b"")
    broken = export("traces", content=b"\x0a\xff", headers=protobuf)
    assert (broken.status_code, broken.headers["content-type"]) == (400, "application/x-protobuf")
    assert "no OTLP request" in Status.FromString(broken.content).message
    wrong = export("logs", {"resourceLogs": 7})
    assert (wrong.status_code, list(wrong.json())) == (400, ["message"])
    assert export("logs", content=b"{}", headers={"Content-Type": "text/plain"}).status_code == 415


def test_a_wrong_key_and_another_site_are_refused(server, export):
    assert export("logs", {}, headers={"Authorization": "Bearer wrong"}).status_code == 403
    assert (
        server.http.post("/v1/logs", json={}, headers={"Origin": "http://other.invalid"}).status_code == 403
    )
