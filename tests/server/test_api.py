import pytest
from server.harness import event, java


def test_similar_finds_the_bucket_and_stores_nothing(server, project):
    known = project.add(java("cart", "shop.Main.main"), ticket="SHOP-1")
    project.add(java("other"))
    query = {"project": project.name, "k": 1}
    [match] = server.http.post("/api/similar", content=java("cart", "shop.Job.run"), params=query).json()
    assert (match["bucket"]["id"], match["bucket"]["tickets"]) == (known["bucket"], ["SHOP-1"])
    assert match["evidence"][0].keys() == {"name", "value", "weight"}
    assert project.counts() == [1, 1]


def test_a_record_counts_once_only_under_an_id(server, project):
    record = {"frames": ["a.B.c", "d.E.f", "g.H.i"], "project": project.name, "release": "1.0"}
    sent = [record, record, record | {"id": "a/b c"}, record | {"id": "a/b c"}]
    answers = [server.http.post("/api/reports", json=each).json() for each in sent]
    assert [answer["already_stored"] for answer in answers] == [False, False, False, True]
    assert project.report("a/b c")["release"] == "1.0"


def test_paging_and_filters(server, project):
    ids = [project.add(java(bug))["bucket"] for bug in ("one", "two", "two", "three")]
    server.http.post(f"/api/buckets/{ids[0]}/mute")
    page = server.http.get("/api/buckets", params={"project": project.name, "limit": 1}).json()
    assert ([it["id"] for it in page["buckets"]], page["total"]) == ([ids[1]], 3)
    assert [it["id"] for it in project.buckets(order="new", offset=1)] == [ids[1], ids[0]]
    assert [it["id"] for it in project.buckets(status="muted")] == [ids[0]]
    assert [it["id"] for it in project.buckets(search="THREE failed")] == [ids[3]]


def test_triage(server, project):
    first, second = (project.add(java(bug), id=bug)["bucket"] for bug in ("one", "two"))

    def act(action, **body):
        answer = server.http.post(f"/api/buckets/{first}/{action}", json=body or None)
        assert answer.is_success, answer.text
        return answer.content and answer.json()

    assert act("merge", others=[second])["count"] == 2
    assert server.http.get(f"/api/buckets/{second}").json()["id"] == first
    assert len(server.http.get(f"/api/buckets/{first}/variants").json()) == 2
    assert act("undo")["kind"] == "merged"
    act("merge", others=[second])
    third = act("split", reports=["two"])["id"]
    act("reject", other=third)
    assert act("link", ticket="SHOP-7")["tickets"] == ["SHOP-7"]
    assert act("unlink", ticket="SHOP-7")["tickets"] == []
    assert act("resolve")["status"] == "resolved"
    assert act("reopen")["status"] == "open"
    assert act("resolve", in_release="2.0")["resolved_in"] == "2.0"
    assert not project.add(java("one"), release="1.9")["is_regression"]
    assert project.add(java("one"), release="2.0")["is_regression"]
    assert server.http.get(f"/api/buckets/{first}/history").json()[0]["kind"] == "regressed"
    assert server.http.delete("/api/reports/one", params={"project": project.name}).json() == {"reports": 1}
    assert server.http.delete(f"/api/buckets/{first}").json() == {"reports": 2}
    assert [it["id"] for it in project.buckets()] == [third]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "says"),
    [
        ("POST", "/api/reports", b"nothing went wrong", 422, "No stack trace"),
        ("POST", "/api/reports", b"", 422, "No stack trace"),
        ("POST", "/api/similar?k=0", b"", 422, "query.k"),
        ("GET", "/api/buckets/999999", None, 404, "no bucket 999999"),
        ("GET", f"/api/buckets/{10**30}", None, 404, "no bucket"),
        ("GET", "/api/buckets?project=nowhere", None, 404, "no project"),
        ("GET", "/api/buckets?order=up", None, 422, "query.order"),
        ("POST", "/api/buckets/1/merge", b'{"others": ["\\ud800"]}', 422, "body.others"),
        ("POST", "/api/buckets/1/merge", b"[" * 100_000, 400, "body"),
    ],
)
def test_refusals_say_why(server, method, path, body, status, says):
    answer = server.http.request(method, path, content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert says in answer.json()["detail"]


def test_openapi_health_and_metrics(server, project):
    assert "/api/buckets/{bucket}/split" in server.http.get("/openapi.json").json()["paths"]
    assert server.http.get("/healthz").json() == {"status": "ok"}
    before = server.metric('samecrash_reports_total{outcome="opened"}')
    project.send(event())
    assert server.metric('samecrash_reports_total{outcome="opened"}') == before + 1
