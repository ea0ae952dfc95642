"""Chromium goes through import, review, the library, retraining and export."""

import json
import re

from playwright.sync_api import expect

from rubrika import Corpus, Document
from tests.desk import browsing
from tests.desk.serving import running
from tests.samples import sample_corpus, write_jsonl

chromium, page = browsing.chromium, browsing.page
PAGES = ("Try", "Import", "Review", "Library", "Quality", "Models", "Export", "Log of decisions", "API")


def test_a_days_work(page, model_path, doubtful, tmp_path):
    filed = write_jsonl(sample_corpus(600), tmp_path / "filed.jsonl")
    backlog = write_jsonl(
        Corpus([Document(each.id, each.text) for each in doubtful[:4]]), tmp_path / "new.jsonl"
    )

    def go(name):
        with page.expect_navigation():
            page.locator("nav, footer").get_by_role("link", name=name).click()

    def press(key):
        with page.expect_navigation():
            page.keyboard.press(key)

    with running("serve", model_path, "--database", tmp_path / "desk.sqlite") as server:
        page.goto(server.address)
        page.get_by_label("Text").fill(
            "Ministers said the wheat harvest gave more flour and bread this year."
        )
        press("Control+Enter")
        expect(page.locator(".hierarchy > li").first).to_contain_text(
            re.compile(r"Grain\s+Wheat (assigned|filed)")
        )
        assert "wheat" in page.locator("mark.current").all_inner_texts()
        with page.expect_navigation():
            page.locator("[type=file]").set_input_files(
                {
                    "name": "a.html",
                    "mimeType": "text/html",
                    "buffer": b"<p>The crude oil tanker left the refinery.",
                }
            )
        expect(page.locator(".assigned .name")).to_contain_text("Crude oil")

        go("Import")
        page.locator("[type=file]").set_input_files([filed, backlog])
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.locator(".jobs .finished")).to_contain_text(
            re.compile(r"600 filed by people\s+4 to review")
        )

        go("Review")
        reviewed = page.locator("#document-id").inner_text()
        press("s")
        assert page.locator("#document-id").inner_text() != reviewed
        reviewed = page.locator("#document-id").inner_text()
        press("Enter")
        assert page.locator("#document-id").inner_text() != reviewed
        press("u")
        assert page.locator("#document-id").inner_text() == reviewed
        for digit, box in enumerate(page.locator(".choices input").all(), 1):
            if box.is_checked():
                page.keyboard.press(str(digit))
        page.keyboard.type("/finan\n")
        expect(page.locator("#ticked")).to_have_text("Finance")
        press("Enter")
        expect(page.locator("#last")).to_contain_text("under Finance")

        go("Library")
        page.locator(".facets").get_by_role("link", name="Finance").click()
        page.locator(".facets").get_by_role("link", name="Shares").click()
        shares = sum("shares" in each.labels for each in sample_corpus(600))
        expect(page.locator("#total")).to_have_text(f"{shares} documents")
        page.get_by_label("Search the full text").fill("dividends")
        press("Enter")
        expect(page.locator(".excerpt mark").first).to_have_text(re.compile("dividend", re.I))
        page.locator(".title").first.click()
        expect(page.get_by_text("% alike")).to_have_count(5)

        go("Models")
        page.get_by_role("button", name="Retrain").click()
        page.get_by_role("button", name="Use model 2").click()
        expect(page.locator("#in-use")).to_have_text("Model 2")
        page.get_by_role("button", name="Roll back to model 1").click()
        expect(page.locator("#in-use")).to_have_text("Model 1")

        go("Export")
        page.get_by_label("Format").select_option("jsonl")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download", exact=True).click()
        lines = {line["id"]: line for line in map(json.loads, download.value.path().read_text().splitlines())}
        assert len(lines) == 604
        assert [rubric["id"] for rubric in lines[reviewed]["rubrics"]] == ["finance"]

        page.set_viewport_size({"width": 360, "height": 740})
        for name in PAGES:
            go(name)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
