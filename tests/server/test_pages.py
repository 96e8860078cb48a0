"""The pages in headless Chromium."""

import os
import shutil
from dataclasses import replace
from importlib.resources import files

import pytest
from conftest import missing
from playwright.sync_api import expect, sync_playwright
from server.harness import event, java

from samecrash import Store, read

LIBRARY = [f"org.springframework.web.Filter{n}.doFilter" for n in range(6)]


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        missing("Chromium is not installed")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, server):
    """Fails on a script error, on a breach of the content policy, and on a request to another host."""
    page, faults = browser.new_page(base_url=server.url), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def demo(server):
    project = server.new_project()
    with Store(server.db) as store:
        reports = read(files("samecrash") / "demo/reports.jsonl.gz")
        store.add_many(replace(report, project=project.name) for report in reports)
    return project


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_an_empty_project_shows_its_dsn_and_then_its_first_crash(page, project):
    page.goto(f"/?project={project.name}")
    expect(page.locator("#dsn")).to_have_text(project.dsn)
    project.send(event())
    expect(page.locator("[data-row]")).to_contain_text("CheckoutError checkout failed")


def test_search_order_and_paging(page, project):
    for number in [*range(52), 7]:
        project.send(event(f"bug{number}", fingerprint=[str(number)]))
    page.goto(f"/?project={project.name}")
    rows = page.locator("[data-row]")
    expect(rows.first).to_contain_text("bug7 failed")
    page.get_by_role("link", name="First seen").click()
    expect(rows.first).to_contain_text("bug51 failed")
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(2)
    page.wait_for_load_state()
    page.keyboard.type("/bug33")
    press(page, "Enter")
    expect(rows).to_have_count(1)


def test_merge_from_the_list_by_keyboard_and_undo(page, project):
    for bug in ("one", "two", "three"):
        project.add(java(bug))
    page.goto(f"/?project={project.name}")
    page.keyboard.type("jxjx")
    press(page, "m")
    assert project.counts() == [2, 1]
    press(page, "u")
    assert project.counts() == [1, 1, 1]


def test_a_bucket_is_linked_resolved_merged_split_and_deleted(page, project):
    first = project.add(java("one", *LIBRARY), release="1.0")["bucket"]
    second = project.add(java("two"))["bucket"]
    page.goto(f"/buckets/{first}")
    expect(page.locator(".frame.own")).to_have_count(5)
    expect(page.get_by_text("Filter3.doFilter")).to_be_hidden()
    page.get_by_text("6 library frames").click()
    expect(page.get_by_text("Filter3.doFilter")).to_be_visible()

    page.get_by_label("Ticket", exact=True).fill("SHOP-7")
    click(page, "Link")
    expect(page.get_by_role("link", name="SHOP-7")).to_have_attribute(
        "href", "https://tracker.invalid/SHOP-7"
    )
    page.get_by_label("Fixed in release").fill("2.0")
    click(page, "Resolve")
    expect(page.locator(".tag.resolved")).to_have_text("resolved in 2.0")

    page.goto(f"/buckets/{second}")
    page.get_by_label("Bucket to merge into").fill(f"#{first}")
    click(page, "Merge")
    assert project.counts() == [2]
    page.get_by_label("Select variant 2").check()
    click(page, "Split off ticked")
    expect(page.locator("h1")).to_contain_text("TwoException")
    page.get_by_text("Delete", exact=True).click()
    click(page, "Delete for good")
    assert [(bucket["id"], bucket["count"]) for bucket in project.buckets()] == [(first, 1)]


def test_a_stale_undo_button_takes_nothing_back(server, page, project):
    bucket = project.add(java("stale"))["bucket"]
    page.goto(f"/buckets/{bucket}")
    click(page, "Mute")
    server.http.post(f"/api/buckets/{bucket}/link", json={"ticket": "SHOP-8"})
    press(page, "u")
    expect(page.get_by_role("alert")).to_contain_text("has changed since")
    assert project.buckets()[0]["tickets"] == ["SHOP-8"]


def test_have_we_seen_this(page, project):
    project.add(java("cart", "shop.Main.main"), ticket="SHOP-1")
    page.goto(f"/similar?project={project.name}")
    page.get_by_label("The crash").fill("just words")
    click(page, "Look it up")
    expect(page.get_by_role("alert")).to_contain_text("No stack trace")
    page.get_by_label("The crash").fill(f"It broke again:\n```\n{java('cart', 'shop.Job.run')}```")
    press(page, "Control+Enter")
    expect(page.locator(".match").first).to_contain_text("SHOP-1")
    expect(page.locator(".differs > div")).to_have_text(["shop.Job.run:15", "shop.Main.main:15"])
    assert project.counts() == [1]
    click(page, "Store it")
    assert sum(project.counts()) == 2


def test_a_paste_with_colour_codes_is_stored_as_pasted(server, page, project):
    text = f"\x1b[31m{java('red')}\x1b[0m"
    page.goto(f"/similar?project={project.name}")
    page.get_by_label("The crash").fill(text)
    click(page, "Look it up")
    click(page, "Store it")
    [stored] = server.http.get(f"/api/buckets/{project.buckets()[0]['id']}/reports").json()
    assert stored["report"]["text"] == text


def test_the_review_queue_by_keyboard(server, page, demo):
    def queue():
        found = server.http.get("/api/suggestions", params={"project": demo.name, "limit": 1_000}).json()
        return [(it["bucket"]["id"], it["other"]["id"]) for it in found]

    first, second, *_ = before = queue()
    page.goto(f"/review?project={demo.name}")
    press(page, "j")
    press(page, "n")
    assert queue() == [pair for pair in before if pair != second]
    press(page, "u")
    assert queue() == before
    press(page, "k")
    press(page, "y")
    assert server.http.get(f"/api/buckets/{first[0]}").json()["id"] == first[1]
    click(page, "Learn from the answers")
    expect(page.get_by_role("status")).to_be_visible()


def test_text_stays_text(page, project):
    markup = "<img src=x onerror=alert(1)>\"'></textarea><script>alert(1)</script>"
    text = java("markup", message=markup)
    bucket = project.add(text, id=markup, release=markup, component=markup, ticket="javascript:alert(1)")[
        "bucket"
    ]
    for path in (
        f"/?project={project.name}&search=<img",
        f"/buckets/{bucket}",
        f"/similar?project={project.name}",
    ):
        page.goto(path)
        if "similar" in path:
            page.get_by_label("The crash").fill(text)
            click(page, "Look it up")
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("main img, main script, a[href^=javascript]")).to_have_count(0)
    page.goto(f"/buckets/{bucket}")
    page.get_by_role("link", name="Raw").click()
    expect(page.locator("body")).to_contain_text(markup)


def test_a_form_on_another_site_changes_nothing(server, page, project):
    action = f"{server.url}/buckets/{project.add(java('target'))['bucket']}"
    page.set_content(
        f'<form method="post" action="{action}"><button name="action" value="delete">Win</button>'
    )
    click(page, "Win")
    expect(page.locator("body")).to_contain_text("came from another site")
    assert project.counts() == [1]


def test_every_page_fits_a_phone_and_follows_the_dark_scheme(page, demo):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    for path in ("/", "/review", "/similar", "/setup", f"/buckets/{demo.buckets()[0]['id']}"):
        page.goto(f"{path}?project={demo.name}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 18, 22)")


def test_every_bucket_of_the_demo_has_a_page(server, demo):
    assert {server.http.get(f"/buckets/{it['id']}").status_code for it in demo.buckets(limit=1_000)} == {200}
