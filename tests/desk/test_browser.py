"""Chromium goes from a file of records to a finished catalogue, and axe-core judges every page."""

import json
import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from rubrika import Corpus, Document
from rubrika.desk.store import accounts, decisions, documents, findings, revisions
from rubrika.desk.store.findings import Finding
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.scheme.writing import write_scheme
from tests.desk import browsing
from tests.desk.browsing import LAPTOP, PHONE, accessibility_faults, click, press
from tests.desk.reviewing import plant
from tests.desk.serving import running
from tests.samples import sample_corpus, sample_scheme, write_jsonl

chromium, page = browsing.chromium, browsing.page
PASSWORD = "a long enough password"


def faults(page):
    """Return what is wrong with the page as it stands, for a screen reader, in the dark or on a phone."""
    found = accessibility_faults(page)
    page.set_viewport_size(PHONE)
    if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
        found.append("it is wider than a phone")
    page.set_viewport_size(LAPTOP)
    return [f"{page.url}: {fault}" for fault in found]


def go(page, name):
    with page.expect_event("load"):
        page.locator("header, footer").get_by_role("link", name=name).click()


def test_a_days_work(page, doubtful, tmp_path):
    filed = write_jsonl(sample_corpus(600), tmp_path / "filed.jsonl")
    backlog = write_jsonl(Corpus([Document(each.id, each.text) for each in doubtful]), tmp_path / "new.jsonl")
    write_scheme(sample_scheme(), tmp_path / "scheme.csv")
    with running("serve", "--database", tmp_path / "desk.sqlite") as server:
        page.goto(server.address)
        page.get_by_label("Name", exact=True).fill("news")
        page.locator("[name=file]").set_input_files(filed)
        page.locator("[name=scheme]").set_input_files(tmp_path / "scheme.csv")
        click(page, "Continue")
        found = faults(page)
        click(page, "Import and train")
        expect(page.locator("h1")).to_have_text("news is ready")
        found += faults(page)

        click(page, "Try a text", "link")
        page.get_by_label("Text", exact=True).fill("The wheat harvest gave more flour and bread this year.")
        press(page, "Control+Enter")
        expect(page.locator(".hierarchy > li").first).to_contain_text(re.compile(r"Grain.*Wheat", re.S))
        assert "wheat" in page.locator("mark.current").all_inner_texts()
        found += faults(page)
        with page.expect_event("load"):
            html = {
                "name": "a.html",
                "mimeType": "text/html",
                "buffer": b"<p>A crude oil tanker and a refinery.",
            }
            page.locator("[type=file]").set_input_files(html)
        expect(page.locator(".assigned .name").last).to_contain_text("Crude oil")

        go(page, "Import")
        page.locator("[type=file]").set_input_files(backlog)
        click(page, "Preview")
        click(page, "Import")
        expect(page.locator(".jobs .finished").first).to_contain_text(
            re.compile(r"new.jsonl.*to review", re.S)
        )

        go(page, "Review")
        reviewed = page.locator("#document-id").inner_text()
        page.keyboard.type("0/finan\n")
        expect(page.locator("#ticked")).to_have_text("Finance")
        press(page, "Enter")
        expect(page.locator("#last")).to_contain_text("under Finance")

        go(page, "Library")
        page.get_by_role("search").get_by_role("searchbox").first.fill("dividends")
        press(page, "Enter")
        expect(page.locator(".excerpt mark").first).to_have_text(re.compile("dividend", re.I))
        page.locator(".title").first.click()
        expect(page.get_by_text("% alike")).to_have_count(5)

        go(page, "Quality")
        page.get_by_label("Promise a precision of").fill("90")
        press(page, "Enter")
        expect(page.locator("tr[aria-current]")).to_contain_text("90%")

        go(page, "Models")
        click(page, "Retrain")
        expect(page.get_by_role("button", name="Use model 2")).to_be_visible()
        found += faults(page)
        click(page, "Use model 2")
        click(page, "Roll back to model 1")
        expect(page.locator("#in-use")).to_have_text("Model 1")

        go(page, "Export")
        page.get_by_label("Format").select_option("jsonl")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download", exact=True).click()
        lines = {line["id"]: line for line in map(json.loads, download.value.path().read_text().splitlines())}
    assert len(lines) == 620
    assert [rubric["id"] for rubric in lines[reviewed]["rubrics"]] == ["finance"]
    assert found == []


def test_every_page_is_accessible_and_a_decision_outlasts_a_sign_in(page, model, tmp_path):
    model.with_promise(0.8).save(tmp_path / "news.rubrika")
    project = Project.started_with(tmp_path / "desk.sqlite", tmp_path / "news.rubrika", "ann")
    accounts.add(project.database, "ann", "editor", PASSWORD)
    Intake(project, "ann").take(list(sample_corpus(30)))
    findings.replace_open(project, [Finding(0, "0-1", "energy", "missing", 0.9, "For: energy.")])
    revisions.propose(project, Scheme([*model.scheme, Rubric("rye", {"en": "Rye"})]), "ann")
    for id_ in "abc":
        plant(project, id_, filed=["wheat"], assigned=["oil"], others=["gas"], broader=["finance"], lot=0.01)

    def sign_in():
        page.get_by_label("Name").fill("ann")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Enter")

    with running("serve", "--database", tmp_path / "desk.sqlite") as server:
        page.goto(f"{server.address}/p/news/review")
        found = faults(page)
        sign_in()
        page.keyboard.press("4")
        project.database.run("DELETE FROM tokens")
        press(page, "Enter")
        assert documents.find(project, "a").decision is None
        sign_in()
        assert set(decisions.log(project, None, 1)[0].accepted) == {"wheat", "finance", "oil", "gas"}

        # Each kind of address that any page links to is looked at once.
        waiting, seen = [page.url, f"{server.address}/p/news/lost"], set()
        for address in waiting:
            parts = urlsplit(address)
            kind = parts.path, bool({"id", "rubric"} & parse_qs(parts.query).keys())
            if kind in seen or not address.startswith(server.address):
                continue
            seen.add(kind)
            if page.request.get(address).headers["content-type"].startswith("text/html"):
                page.goto(address)
                found += faults(page)
                waiting += page.locator("a[href]").evaluate_all("(links) => links.map((each) => each.href)")
    assert {"/start", "/docs", "/p/news/findings", "/p/news/scheme/changes"} <= {path for path, _ in seen}
    assert found == []
