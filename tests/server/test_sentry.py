import gzip
import json
import zlib
from datetime import UTC, datetime, timedelta

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from server.harness import envelope, event, java

from samecrash.errors import InputError
from samecrash.server.bodies import zstd
from samecrash.server.envelope import read_envelope

COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}
EVENT = b'{"type":"event"}\n{"message":"hello"}'


@pytest.mark.parametrize(
    ("body", "events"),
    [
        (b"{}", 0),
        (b"{}\n", 0),
        (b"{}\n" + EVENT, 1),
        (b"{}\n" + EVENT + b"\n\n", 1),
        (b"{}\r\n" + EVENT.replace(b"\n", b"\r\n") + b"\r\n", 1),
        (b'{}\n{"type":"attachment","length":0}\n\n' + EVENT, 1),
        (b'{}\n{"type":"attachment","length":5}\n\n\xff\n\r\n\n' + EVENT, 1),
        (b'{}\n{"type":"from the future"}\nnot JSON\n' + EVENT, 1),
        (b'{}\n{"type":"event","length":20}\n{"message":\n"hello"}', 1),
        (b'{}\n{"type":"transaction"}\n{"message":"hello"}', 0),
        (b'{}\n{"type":"event"}\n{}', 0),
        (b'{"event_id":7,"dsn":[],"sent_at":{}}\n' + EVENT, 1),
    ],
)
def test_envelopes(body, events):
    assert len(read_envelope(body).reports) == events


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"{}\n7\n",
        b'{}\n{"type":"event"}',
        b'{}\n{"type":"event"}\n[]',
        *(b'{}\n{"type":"x","length":%s}\nabc' % length for length in (b"4", b"2", b"-1", b'"3"', b"true")),
    ],
)
def test_broken_envelopes(body):
    with pytest.raises(InputError):
        read_envelope(body)


@given(st.lists(st.binary(max_size=20), max_size=4), st.integers(0, 4))
def test_other_items_never_hide_the_event(payloads, place):
    items = [b'{"type":"attachment","length":%d}\n%s' % (len(payload), payload) for payload in payloads]
    items.insert(place, EVENT)
    assert len(read_envelope(b"\n".join([b"{}", *items])).reports) == 1


def test_the_headers_id_wins(project):
    answer = project.post(envelope(event(), event_id="12C2D058-d584-4270-9aa2-eca08bf20986"))
    assert answer.json() == {"id": "12c2d058d58442709aa2eca08bf20986"}


def test_a_resent_event_counts_once(project):
    sent = event()
    assert [project.send(sent).json()["id"] for _ in range(2)] == [sent["event_id"]] * 2
    assert project.counts() == [1]


@pytest.mark.parametrize("encoding", COMPRESSORS)
def test_compression(project, encoding):
    packed = COMPRESSORS[encoding](envelope(event()))
    assert project.post(packed, Content_Encoding=encoding).status_code == 200
    for damaged in (packed[:-5], b"not compressed at all"):
        assert project.post(damaged, Content_Encoding=encoding).status_code == 400
    assert project.counts() == [1]


def test_an_unknown_compression(project):
    assert project.post(envelope(event()), Content_Encoding="lzma").status_code == 415


def test_each_place_for_the_key(server, project):
    path, post = project.envelope_path, server.http.post
    answers = [
        post(path, content=envelope(event()), params={"sentry_key": project.key}),
        post(path, content=envelope(event(), dsn=project.dsn)),
        post(f"/behind/a/proxy{path}", content=envelope(event()), headers=project.auth),
        post(f"/api/{project.id}/store/", json=event(), headers=project.auth),
    ]
    assert [answer.status_code for answer in answers] == [200] * 4
    assert project.counts() == [4]


def test_a_key_writes_only_to_its_project(server, project):
    other, post = server.new_project(), server.http.post
    answers = [
        post(project.envelope_path, content=envelope(event())),
        post(project.envelope_path, content=envelope(event()), params={"sentry_key": "0" * 32}),
        post(project.envelope_path, content=envelope(event()), headers=other.auth),
        project.post(envelope(event(), dsn=other.dsn)),
        post(f"/api/{project.id}/text/", content=java("sneaky")),
    ]
    assert [answer.status_code for answer in answers] == [403] * 5
    record = {"text": java("sneaky"), "project": other.name, "ticket": "X-1", "resolved": True}
    assert post(f"/api/{project.id}/text/", json=record, headers=project.auth).json().keys() == {"id"}
    assert other.buckets() == []
    assert [(it["tickets"], it["status"]) for it in project.buckets()] == [([], "open")]


def test_browsers_on_any_site_may_send(server, project):
    origin = {"Origin": "https://shop.invalid"}
    asked = server.http.options(project.envelope_path, headers=origin)
    sent = project.post(envelope(event()), Content_Type="text/plain", **origin)
    for answer in (asked, sent):
        assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, "*")
    turned_off = sent.headers["x-sentry-rate-limits"].split(":")[1].split(";")
    assert "transaction" in turned_off
    assert not {"error", "default", ""} & set(turned_off)


def test_private_parts_are_not_stored(server, project):
    sent = event(
        request={"data": "secret", "cookies": "secret", "headers": {"Authorization": "secret"}},
        user={"email": "secret"},
        extra={"card": "secret"},
    )
    sent["exception"]["values"][0]["stacktrace"]["frames"][0]["vars"] = {"password": "secret"}
    pasted = project.add(json.dumps(sent | {"event_id": "a" * 32}, indent=2))["report_id"]
    for id in (project.send(sent).json()["id"], pasted):
        assert "secret" not in json.dumps(project.report(id))


def test_messages_group_by_their_wording(project):
    for message in ("order 17 was not found", "order 90210 was not found", "the disk is full"):
        assert project.send({"message": message}).status_code == 200
    assert project.counts() == [2, 1]


def test_a_wrong_clock_is_corrected(project):
    now = datetime.now(UTC)
    for sent_at, timestamp, minutes_ago in [
        ("2001-01-01T12:00:00Z", "2001-01-01T11:50:00Z", 10),
        (now.isoformat(), (now - timedelta(hours=5)).isoformat(), 300),
        (None, "2999-01-01T00:00:00Z", 0),
        ("0002-01-01T00:00:00Z", "9998-01-01T00:00:00Z", 0),
    ]:
        id = project.post(envelope(event(timestamp=timestamp), sent_at=sent_at)).json()["id"]
        age = now - datetime.fromisoformat(project.report(id)["created"])
        assert round(age.total_seconds() / 60) == minutes_ago


def test_odd_characters_break_nothing(server, project):
    odd = "nul\0 half\ud800 \x1b[2J"
    id = project.send(event(release=odd, level=odd, exception=[{"type": odd, "value": odd}])).json()["id"]
    assert project.report(id)["traces"][0]["exceptions"][0]["message"] == odd
    [bucket] = project.buckets()
    for path in (f"/?project={project.name}", f"/buckets/{bucket['id']}"):
        page = server.http.get(path)
        assert page.status_code == 200
        assert "\0" not in page.text
