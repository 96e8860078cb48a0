import gzip
import socket
import sqlite3
import tracemalloc
import zlib
from contextlib import ExitStack, closing

import brotli
import pytest
from server.harness import envelope, event, java, until

from samecrash.config import LIMITS, MEGABYTE
from samecrash.server.bodies import expand, zstd

COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
}


def start_request(server, project, length, body=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST {project.envelope_path}?sentry_key={project.key} HTTP/1.1\r\nHost: localhost\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode() + body)
    return connection


@pytest.mark.parametrize("encoding", COMPRESSORS)
def test_a_bomb_is_refused_without_being_unpacked(project, encoding):
    bomb = COMPRESSORS[encoding](bytes(LIMITS.request_size + 1))
    answer = project.post(bomb, Content_Encoding=encoding)
    assert (answer.status_code, answer.json()["detail"]) == (413, "The body is over the limit of 64 MB.")
    tracemalloc.start()
    assert expand(bomb, encoding, MEGABYTE) is None
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16 * MEGABYTE


def test_a_large_body_is_refused_by_its_length_or_as_it_streams(server, project):
    with start_request(server, project, LIMITS.request_size + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert server.http.post("/api/reports", content=(bytes(MEGABYTE) for _ in range(65))).status_code == 413


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (b'{}\n{"type":"event"}\n{"a":' + b"[" * 201 + b"]" * 201 + b"}", "nested"),
        (b'{}\n{"type":"event"}\n{"a":' + b"[" * 1_000_000, "nested"),
        (b'{}\n{"type":"event"}\n{"a":[' + b"{}," * 3_000_000 + b"{}]}", "values"),
        (b"{}\n" + b'{"type":"x"}\n\n' * 1_001, "items"),
        (b"{}\n" + b"\n" * 5_000_000, "items"),
    ],
    ids=range(5),
)
def test_shapes_past_a_limit(project, body, says):
    answer = project.post(body)
    assert answer.status_code == 413
    assert says in answer.json()["detail"]


def test_a_flood_of_empty_protobuf_messages(server):
    body = b"\x0a\x00" * (LIMITS.request_values + 1)
    answer = server.http.post("/v1/traces", content=body, headers={"Content-Type": "application/x-protobuf"})
    assert answer.status_code == 413


def test_a_stack_overflow_is_ordinary(server, project):
    frames = [{"module": "shop.Tree", "function": "walk", "lineno": 7}] * 100_000
    thrown = {"type": "StackOverflowError", "stacktrace": {"frames": frames}}
    assert project.send(event(exception=[thrown])).status_code == 200
    project.add(java("deep") + "\tat shop.Tree.walk(Tree.java:7)\n" * 100_000)
    page = server.http.get(f"/buckets/{project.buckets()[0]['id']}").text
    assert "frames left out" in page
    assert len(page) < 200_000


def test_overload_is_a_503_and_passes(server, project):
    with closing(sqlite3.connect(server.db)) as blocker, ExitStack() as stack:
        blocker.execute("BEGIN IMMEDIATE")
        waiting = []

        def send():
            body = envelope(event())
            waiting.append(stack.enter_context(start_request(server, project, len(body), body)))

        for _ in range(LIMITS.requests_in_flight - 1):
            send()
        until(lambda: server.metric("samecrash_requests_in_flight") == LIMITS.requests_in_flight)
        # The last place may go to the check itself, so keep sending.
        until(lambda: send() or server.http.get("/healthz").status_code == 503)
        refused = project.send(event())
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
        blocker.rollback()
        accepted = [connection.recv(12) for connection in waiting].count(b"HTTP/1.1 200")
    assert accepted == LIMITS.requests_in_flight
    assert project.counts() == [accepted]


def test_unfinished_uploads_hold_bounded_memory_and_small_events_pass(server, project):
    size = LIMITS.request_size
    with ExitStack() as stack:
        for _ in range(LIMITS.bytes_in_flight // size):
            stack.enter_context(start_request(server, project, size, bytes(size - 1)))
        until(lambda: project.post(b"{}" + b" " * 8 * MEGABYTE).status_code == 503)
        assert project.send(event()).status_code == 200
    until(lambda: project.post(b"{}" + b" " * 8 * MEGABYTE).status_code == 200)
