"""From a spreadsheet to an export, on a desk that starts empty."""

import pytest
from playwright.sync_api import expect

from tests.desk import browsing
from tests.desk.browsing import PHONE, accessibility_faults, click
from tests.desk.serving import running
from tests.desk.test_starting import sheet
from tests.samples import sample_corpus

chromium, page = browsing.chromium, browsing.page


@pytest.fixture
def server(tmp_path):
    with running("serve", "--database", tmp_path / "desk.sqlite") as server:
        yield server


def send(page, name, content):
    page.locator("input[name=file]").set_input_files(
        {"name": name, "mimeType": "", "buffer": content.encode()}
    )


def check(page):
    """The page is accessible, and on a phone nothing runs off its side."""
    assert accessibility_faults(page) == []
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size(size)


def test_a_librarian_needs_no_terminal(page, server):
    page.goto(server.address)
    check(page)
    page.get_by_label("Name").fill("Knihy 2026")
    rows = sheet(sample_corpus(80), ("mark", "jotting", "filed under", "shelf")) + "x,too,many,cells,here\n"
    send(page, "filed.csv", rows)
    click(page, "Continue")
    expect(page.get_by_role("alert")).to_contain_text("Set “Text”")
    expect(page.get_by_role("button", name="Import and train")).to_be_disabled()
    page.get_by_role("group", name="Text").get_by_label("jotting").check()
    expect(page.get_by_role("alert")).to_contain_text("no labels")
    page.get_by_role("group", name="Labels").get_by_label("filed under").check()
    expect(page.locator("#rows")).to_contain_text("80 of the first 80 documents")
    page.get_by_role("combobox", name="Id", exact=True).select_option("mark")
    expect(page.locator(".read dd").first).to_have_text(sample_corpus(1)[0].id)
    expect(page.locator("#rows")).to_contain_text("filed.csv, line 82")
    page.reload()
    expect(page.get_by_role("group", name="Text").get_by_label("jotting")).to_be_checked()
    check(page)

    click(page, "Import and train")
    expect(page.get_by_role("heading", level=1)).to_have_text("Knihy 2026 is ready")
    check(page)
    click(page, "Import documents to be filed", "link")
    send(page, "backlog.csv", "title,text\nSpring wheat,flour bread harvest\n")
    click(page, "Preview")
    expect(page.locator("#rows")).to_contain_text("not yet filed")
    click(page, "Import")
    expect(page.locator(".jobs > li").first).to_contain_text("Finished")

    click(page, "Models", "link")
    page.get_by_role("combobox", name="Never suggest").fill("maize")
    page.get_by_role("option").filter(has_text="maize").click()
    click(page, "Never suggest this rubric")
    expect(page.get_by_role("button", name="Take maize off this list")).to_be_visible()
    check(page)

    click(page, "Export", "link")
    expect(page.locator("#total")).to_have_text("82 documents")
    page.get_by_label("Changed since").fill("2999-01-01")
    expect(page.locator("#total")).to_have_text("0 documents")
    page.get_by_label("Changed since").fill("")
    page.get_by_label("Format").select_option("csv")
    page.get_by_label("Decided").uncheck()
    expect(page.locator("#total")).to_have_text("2 documents")
    check(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    assert "Spring wheat" in download.value.path().read_text(encoding="utf-8")
