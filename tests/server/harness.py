"""A real `samecrash serve` in a process of its own, and crashes to send it."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid

import httpx


class Server:
    def __init__(self, db, *options, port=0, **settings):
        environment = os.environ | {f"SAMECRASH_{key.upper()}": value for key, value in settings.items()}
        command = [sys.executable, "-c", "from samecrash.cli import main; main()", "serve"]
        self.db = str(db)
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*command, "--db", self.db, "--port", str(port), *options],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        announced = self.process.stdout.readline()
        assert announced.startswith("Serving on "), self.log()
        self.port = int(announced.rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.default = Project(self, "default", self.process.stdout.readline().split()[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self.http.close()
        assert "Traceback" not in self.log(), self.log()

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def new_project(self):
        made = self.http.post("/api/projects", json={"name": uuid.uuid4().hex[:8]}).json()
        return Project(self, made["name"], made["dsn"])

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


class Project:
    def __init__(self, server, name, dsn):
        self.http, self.name, self.dsn = server.http, name, dsn
        self.key, self.id = httpx.URL(dsn).username, dsn.rpartition("/")[2]
        self.auth = {"X-Sentry-Auth": f"Sentry sentry_version=7, sentry_key={self.key}"}
        self.envelope_path = f"/api/{self.id}/envelope/"

    def post(self, body, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.http.post(self.envelope_path, content=body, headers=self.auth | headers)

    def send(self, event):
        return self.post(envelope(event))

    def add(self, text, **query):
        answer = self.http.post("/api/reports", content=text, params={"project": self.name, **query})
        assert answer.status_code == 200, answer.text
        return answer.json()

    def buckets(self, **query):
        return self.http.get("/api/buckets", params={"project": self.name, **query}).json()["buckets"]

    def counts(self):
        return [bucket["count"] for bucket in self.buckets()]

    def report(self, id):
        return self.http.get(f"/api/reports/{id}", params={"project": self.name}).json()["report"]


def event(bug="checkout", **fields):
    frames = [{"module": f"shop.{bug}.Step{n}", "function": f"{bug}{n}", "lineno": n} for n in range(1, 6)]
    thrown = {"type": f"{bug.title()}Error", "value": f"{bug} failed", "stacktrace": {"frames": frames}}
    return {"event_id": uuid.uuid4().hex, "platform": "java", "exception": {"values": [thrown]}} | fields


def envelope(event, **header):
    return "\n".join(map(json.dumps, (header, {"type": "event"}, event))).encode()


def java(bug, *callers, message="it failed"):
    names = [f"shop.{bug}.Step{n}.{bug}{n}" for n in range(5)] + list(callers)
    lines = [f"\tat {name}({name.split('.')[-2]}.java:{10 + n})\n" for n, name in enumerate(names)]
    return f"shop.{bug.title()}Exception: {message}\n" + "".join(lines)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found
