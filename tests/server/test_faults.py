"""Nothing acknowledged is lost. KILLS=100 in the environment runs more than the few of every test run."""

import asyncio
import os
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from server.harness import Server, envelope, event, java, until

from samecrash import Report, Store
from samecrash.server.writer import Writer

SENDERS = 4


def send_until_refused(project, seed, acknowledged, unanswered):
    chance = random.Random(seed)
    while True:
        sent = event(f"bug{chance.randrange(200)}")
        try:
            assert project.send(sent).status_code == 200
        except httpx.TransportError:
            return unanswered.append(sent)
        acknowledged.append(sent["event_id"])


def test_kill_during_ingest(location):
    acknowledged, unanswered = [], []
    for seed in range(int(os.environ.get("KILLS", 2))):
        with Server(location) as server, ThreadPoolExecutor(SENDERS) as pool:
            while unanswered:
                acknowledged.append(server.default.send(unanswered.pop()).json()["id"])
            enough = len(acknowledged) + 10
            senders = [
                pool.submit(send_until_refused, server.default, f"{seed} {n}", acknowledged, unanswered)
                for n in range(SENDERS)
            ]
            try:
                until(lambda: len(acknowledged) > enough)  # noqa: B023
                time.sleep(random.Random(seed).uniform(0, 0.2))
            finally:
                server.process.kill()
            for sender in senders:
                sender.result()
    with Store(location) as store:
        stored = [line["id"] for line in store.export() if line["samecrash"] == "report"]
        assert store.check() == []
        assert store.count_reports() == len(stored) == len(set(stored))
    assert set(acknowledged) <= set(stored) <= {*acknowledged, *(sent["event_id"] for sent in unanswered)}


def test_a_report_that_trips_a_bug_fails_alone(tmp_path):
    class Buggy(Store):
        def file(self, reports):
            if any(report.id == "trips" for report in reports):
                raise ZeroDivisionError
            return super().file(reports)

    async def send_together(writer):
        sending = [writer.add([Report(java("any"), id=id)]) for id in ("before", "trips", "after")]
        return await asyncio.gather(*sending, return_exceptions=True)

    with Buggy(tmp_path / "crashes.db") as store:
        [before], tripped, [after] = asyncio.run(send_together(Writer(store)))
        assert (before.report_id, type(tripped), after.report_id) == ("before", ZeroDivisionError, "after")
        assert store.count_reports() == 2


def test_sigterm_finishes_what_is_under_way(tmp_path):
    sent = event()
    body = envelope(sent)
    with Server(tmp_path / "crashes.db") as server:
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
            head = f"POST /api/1/envelope/?sentry_key={server.default.key} HTTP/1.1\r\nHost: localhost\r\n"
            connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body[:10])
            until(lambda: server.metric("samecrash_requests_in_flight") == 2)
            server.process.send_signal(signal.SIGTERM)
            time.sleep(0.5)
            connection.sendall(body[10:])
            assert connection.recv(12) == b"HTTP/1.1 200"
        assert server.process.wait(30) == 0
    with Store(server.db) as store:
        assert store.report(sent["event_id"]).bucket == 1


def test_the_database_goes_away_and_returns(postgres):
    with Server(postgres.new_database()) as server:
        project, refused = server.default, event("during")
        assert project.send(event("before")).status_code == 200
        postgres.crash()
        try:
            answers = [project.send(refused)]
            answers += [server.http.get(path) for path in ("/healthz", "/api/buckets", "/")]
            assert server.http.get("/metrics").status_code == 200
        finally:
            postgres.start()
        for answer in answers:
            assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
            assert "postgresql://" not in answer.text
        assert "Cannot use the store" in server.log()
        assert project.send(refused).status_code == server.http.get("/healthz").status_code == 200
        assert project.counts() == [1, 1]
