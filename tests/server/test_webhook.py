import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from server.harness import Server, event, java, until

from samecrash import Report, Settings, Store
from samecrash.errors import InputError
from samecrash.server.webhook import Webhook

SECRET = "a shared secret"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        if (
            self.headers["X-Samecrash-Signature"]
            == "sha256=" + hmac.digest(SECRET.encode(), body, "sha256").hex()
        ):
            (self.server.taken if status == 200 else self.server.refused).append(json.loads(body))
        self.server.meanwhile()
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.status, server.taken, server.refused, server.meanwhile = 200, [], [], lambda: None
        url = f"http://127.0.0.1:{server.server_port}/hook"
        server.settings = {"webhook_url": url, "webhook_secret": SECRET}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def store(location, receiver):
    with Store(location, Settings(**receiver.settings)) as store:
        yield store


def test_calls_outlast_a_failing_receiver_and_a_restart(tmp_path, receiver):
    receiver.status = 500
    with Server(tmp_path / "crashes.db", **receiver.settings) as server:
        for _ in range(2):
            server.default.send(event())
        server.http.post("/api/buckets/1/resolve")
        server.default.send(event())
        until(lambda: receiver.refused)
        server.process.terminate()
        server.process.wait(30)
    receiver.status = 200
    with Server(server.db, **receiver.settings) as server:
        until(lambda: len(receiver.taken) == 2)
    assert [(call["event"], call["url"]) for call in receiver.taken] == [
        ("opened", f"{server.url}/buckets/1"),
        ("regressed", f"{server.url}/buckets/1"),
    ]
    assert receiver.taken[0]["id"] == receiver.refused[0]["id"]
    assert receiver.taken[0]["bucket"]["title"] == "CheckoutError: checkout failed"


def test_the_past_imports_and_deleted_buckets_make_no_call(store, receiver):
    store.add(Report(java("past")))
    webhook = Webhook(store, "")
    store.add(Report(java("imported"), id="A-1", bucket="A-1", ticket="A-1"))
    store.delete_bucket(store.add(Report(java("deleted"))).bucket)
    fresh = store.add(Report(java("fresh")))
    while not webhook.step():
        pass
    assert [call["bucket"]["id"] for call in receiver.taken] == [fresh.bucket]


def test_two_servers_on_one_database_call_once(store, receiver):
    first, second = Webhook(store, ""), Webhook(store, "")
    store.add(Report(java("once")))
    receiver.meanwhile = second.step
    first.step()
    second.step()
    assert len(receiver.taken) == 1


@pytest.mark.parametrize(("status", "is_kept"), [(302, True), (401, True), (503, True), (422, False)])
def test_only_a_call_that_is_itself_at_fault_is_given_up(tmp_path, receiver, status, is_kept):
    with Store(tmp_path / "crashes.db", Settings(**receiver.settings)) as store:
        webhook, receiver.status = Webhook(store, ""), status
        store.add(Report(java("refused")))
        assert [webhook.step() for _ in range(5)] == [1, 2, 4, 8, 16 if is_kept else 0]
        receiver.status = 200
        webhook.step()
    assert len(receiver.taken) == is_kept


def test_a_webhook_needs_a_secret(tmp_path, receiver):
    settings = Settings(webhook_url=receiver.settings["webhook_url"])
    with Store(tmp_path / "crashes.db", settings) as store, pytest.raises(InputError, match="webhook_secret"):
        Webhook(store, "")
