"""Unmodified SDKs and exporters against the running service."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import missing
from server.harness import java

from samecrash import Store

HERE = Path(__file__).parent


def printed_by(*command, **environment):
    ran = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=90)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def exported(server, project):
    with Store(server.db) as store:
        return json.dumps(list(store.export(project.name)))


def bucket_of(project, title):
    [bucket] = project.buckets(search=title)
    return bucket


def test_python_sdk(server, project):
    text = printed_by(sys.executable, HERE / "clients/crash.py", project.dsn)
    assert project.counts() == [2, 2]
    assert bucket_of(project, "was not found")["count"] == 2
    assert "secret" not in exported(server, project)
    assert "shop@1.2.0" in exported(server, project)
    filed = project.add(text)
    assert (filed["bucket"], filed["score"]) == (bucket_of(project, "KeyError")["id"], 1)


def test_node_sdk(server, project):
    if not (shutil.which("node") and (HERE / "node_modules/@sentry/node").is_dir()):
        missing("@sentry/node is not installed: run npm install in tests/server")
    text = printed_by("node", HERE / "clients/crash.js", project.dsn)
    assert project.counts() == [2, 2]
    assert "secret" not in exported(server, project)
    assert project.add(text)["bucket"] == bucket_of(project, "TypeError")["id"]


@pytest.mark.parametrize("has_key", [True, False])
def test_opentelemetry_exporters(server, project, has_key):
    project = project if has_key else server.default
    text = printed_by(
        sys.executable,
        HERE / "clients/crash.py",
        OTEL_EXPORTER_OTLP_ENDPOINT=server.url,
        OTEL_EXPORTER_OTLP_HEADERS=f"Authorization=Bearer%20{project.key}" if has_key else "",
        OTEL_EXPORTER_OTLP_COMPRESSION="gzip" if has_key else "none",
        OTEL_RESOURCE_ATTRIBUTES="service.name=till,service.version=1.2.0",
    )
    bucket = bucket_of(project, "KeyError tea")
    assert bucket["count"] == 2
    [newest, _] = server.http.get(f"/api/buckets/{bucket['id']}/reports").json()
    assert (newest["report"]["component"], newest["report"]["release"]) == ("till", "1.2.0")
    assert "user-secret" not in exported(server, project)
    assert project.add(text)["bucket"] == bucket["id"]


def test_curl(server, project, tmp_path):
    if not shutil.which("curl"):
        missing("curl is not installed")
    crash = tmp_path / "crash.txt"
    crash.write_text(java("curl", message="100% + more & café"), "utf-16")
    url = f"{server.url}/api/reports?project={project.name}"
    first, second = (
        json.loads(printed_by("curl", "--noproxy", "*", "--data-binary", f"@{crash}", url)) for _ in range(2)
    )
    assert (first["is_new"], second["is_new"], project.counts()) == (True, False, [2])
    assert project.buckets()[0]["title"] == "CurlException: 100% + more & café"


JAVA_TEXT = """\
java.lang.IllegalStateException: cannot price order 41
\tat shop.orders.Checkout.total(Checkout.java:31)
\tat shop.orders.Checkout.lambda$run$0(Checkout.java:18)
\tat java.base/java.lang.Thread.run(Thread.java:840)
\tSuppressed: java.io.IOException: not closed
\t\tat shop.orders.Till.close(Till.java:9)
\t\t... 2 more
Caused by: shop.orders.Prices$Missing: tea
\tat shop.orders.Prices.of(Prices.java:12)
\tat shop.orders.Checkout.total(Checkout.java:29)
\t... 2 more
"""


def test_an_event_as_the_java_sdk_builds_it(project):
    """Its exception factory puts each exception first as it walks: outermost, suppressed, cause."""

    def thrown(name, message, mechanism, *calls):
        calls = [*calls, ("shop.orders.Checkout", "lambda$run$0", 18), ("java.lang.Thread", "run", 840)]
        frames = [
            {"filename": f"{cls.split('.')[-1]}.java", "function": function, "module": cls, "lineno": line}
            | {"native": False}
            for cls, function, line in reversed(calls)
        ]
        package, _, simple = name.rpartition(".")
        described = {"type": simple, "value": message, "module": package, "thread_id": 1}
        return described | {"stacktrace": {"frames": frames}, "mechanism": mechanism}

    values = [
        thrown(
            "shop.orders.Prices$Missing",
            "tea",
            {"type": "chained", "exception_id": 2, "parent_id": 0},
            ("shop.orders.Prices", "of", 12),
            ("shop.orders.Checkout", "total", 29),
        ),
        thrown(
            "java.io.IOException",
            "not closed",
            {"type": "suppressed", "exception_id": 1, "parent_id": 0},
            ("shop.orders.Till", "close", 9),
        ),
        thrown(
            "java.lang.IllegalStateException",
            "cannot price order 77",
            {"type": "UncaughtExceptionHandler", "handled": False, "exception_id": 0},
            ("shop.orders.Checkout", "total", 31),
        ),
    ]
    id = "f" * 32
    event = {"timestamp": "2024-05-01T10:00:00.123Z", "exception": {"values": values}, "event_id": id}
    payload = json.dumps(event | {"level": "fatal", "platform": "java"})
    item = {"content_type": "application/json", "type": "event", "length": len(payload)}
    body = f"{json.dumps({'event_id': id})}\n{json.dumps(item)}\n{payload}\n".encode()
    answer = project.post(
        iter([gzip.compress(body)]),
        Content_Encoding="gzip",
        Content_Type="application/x-sentry-envelope",
        X_Sentry_Auth=f"Sentry sentry_version=7,sentry_client=sentry.java/8.0.0,sentry_key={project.key}",
    )
    assert answer.json() == {"id": id}
    filed = project.add(JAVA_TEXT)
    assert (filed["is_new"], filed["score"], project.counts()) == (False, 1, [2])
