import socket

import pytest
from server.harness import Server, event, java

GUARDED = ["/", "/similar", "/api/buckets", "/api/projects", "/metrics", "/openapi.json"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.invalid"},
        {"Host": "localhost.rebound.invalid"},
        {"Host": "rebound.invalid", "Origin": "http://rebound.invalid", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_other_sites_and_names_are_refused(server, project, headers):
    assert {server.http.get(path, headers=headers).status_code for path in GUARDED} == {403}
    url = f"/api/reports?project={project.name}"
    assert server.http.post(url, content=java("forged"), headers=headers).status_code == 403
    assert project.buckets() == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:8000"},
        {"Host": "[::1]:8000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_local_names_and_followed_links_are_fine(server, headers):
    assert server.http.get("/", headers=headers).status_code == 200


def test_a_form_must_come_from_our_page(server, project):
    path, form = f"/buckets/{project.add(java('form'))['bucket']}", {"action": "mute"}
    for headers in ({}, {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"}):
        assert server.http.post(path, data=form, headers=headers).status_code == 403
    assert project.buckets()[0]["status"] == "open"
    for back in ("//other.invalid", "//other", "/\\other.invalid", "https://other.invalid"):
        answer = server.http.post(path, data=form | {"back": back}, headers={"Origin": server.url})
        assert answer.headers["location"].startswith(path)
    assert project.buckets()[0]["status"] == "muted"


def test_beyond_loopback_a_token_is_made_and_asked_for(tmp_path):
    with Server(tmp_path / "crashes.db", "--host", "0.0.0.0") as server:
        http, token = server.http, server.process.stdout.readline().removeprefix("Token: ").strip()
        for given in ("", "wrong", server.default.key):
            headers = {"Authorization": f"Bearer {given}".strip()}
            assert {http.get(path, headers=headers).status_code for path in GUARDED} == {401}
        assert http.post("/v1/logs", json={}).status_code == 401
        assert http.get("/healthz").status_code == server.default.send(event()).status_code == 200
        headers = {"Authorization": f"Bearer {token}", "Host": "crashes.invalid"}
        assert {http.get(path, headers=headers).status_code for path in GUARDED} == {200}

        asked = http.get("/review?skip=1", headers={"Accept": "text/html"}, follow_redirects=True)
        assert 'name="back" value="/review?skip=1"' in asked.text
        origin = {"Origin": server.url}
        assert http.post("/login", data={"token": "wrong"}, headers=origin).status_code == 403
        cookie = http.post("/login", data={"token": token}, headers=origin).headers["set-cookie"]
        assert "HttpOnly" in cookie
        assert token not in cookie
        assert http.get("/").status_code == 200
        assert http.post("/api/buckets/1/mute", headers={"Origin": "http://other.invalid"}).status_code == 403


def test_a_port_in_use_gets_a_plain_message(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = run("serve", "--port", taken.getsockname()[1])
    assert ran.status == 1
    assert "Address already in use" in ran.err
