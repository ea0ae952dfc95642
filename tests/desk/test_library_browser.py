"""The Library, the Scheme page and signing in, in Chromium."""

import httpx
import pytest
from playwright.sync_api import expect

from rubrika.desk.store import accounts
from rubrika.desk.store.database import Database
from tests.desk import browsing
from tests.desk.browsing import PHONE, accessibility_faults, click, press
from tests.desk.conftest import API
from tests.desk.serving import running
from tests.samples import sample_corpus

chromium, page = browsing.chromium, browsing.page

CORPUS, PASSWORD = sample_corpus(80), "a long enough password"


def under(*ids):
    return f"{sum(not set(ids).isdisjoint(each.labels) for each in CORPUS)} documents"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("desk") / "desk.sqlite")
    accounts.add(database, "Šárka", "editor", PASSWORD)
    return database


@pytest.fixture(scope="module")
def server(model_path, database):
    with running("serve", model_path, "--database", database.path) as server:
        rows = [{"id": each.id, "text": each.text, "labels": each.labels} for each in CORPUS]
        token = "", accounts.issue_token(database, "Šárka")
        httpx.post(
            f"{server.address}{API}/documents",
            json={"documents": rows},
            auth=token,
            timeout=120,
            trust_env=False,
        )
        yield server


def sign_in(page, address=None):
    if address:
        page.goto(address)
    page.get_by_label("Name").fill("ŠÁRKA")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Enter")


def find(page, name):
    with page.expect_navigation():
        page.get_by_label("Find a rubric").press_sequentially(f"{name}\n")


def test_two_tabs_sign_in_and_a_form_outlives_its_sign_in(page, server, database):
    other = page.context.new_page()
    page.goto(f"{server.address}/p/news/scheme?id=shares")
    sign_in(other, f"{server.address}/docs")
    sign_in(page)
    assert (other.title(), page.title()) == ("API · Rubrika", "Shares · Rubrika")
    database.run("DELETE FROM tokens WHERE expires IS NOT NULL")
    page.locator("summary", has_text="Rename").click()
    page.get_by_label("New name").fill("Akcie & podíly")
    press(page, "Enter")
    expect(page.get_by_role("status")).to_contain_text("is kept")
    assert accessibility_faults(page) == []
    sign_in(page)
    expect(page.locator("h1")).to_have_text("Akcie & podíly")
    click(page, "Review the changes", "link")
    click(page, "Discard")


def test_a_parent_widens_the_list_and_back_restores_the_box(page, server):
    sign_in(page, f"{server.address}/p/news/library")
    for name, count in (("wheat", under("wheat")), ("grain", under("wheat", "maize"))):
        find(page, name)
        expect(page.locator("#total")).to_have_text(count)
    box = page.get_by_label("Search the full text")
    for words in ("flour", "harvests"):
        box.fill(words)
        press(page, "Enter")
    for words in ("flour", ""):
        page.go_back()
        expect(box).to_have_value(words)


def test_a_rubric_is_added_and_another_merged_into_it(page, server):
    sign_in(page, f"{server.address}/p/news/scheme")
    click(page, "Energy", "link")
    page.get_by_text("Add a rubric below").click()
    page.get_by_label("Name", exact=True).fill("Fuels, fossil")
    click(page, "Add")
    find(page, "crude")
    page.get_by_text("Merge into another").click()
    page.get_by_label("Merge into").press_sequentially("fossil\n")
    expect(page.get_by_label("Merge into")).to_have_value("Fuels, fossil")
    assert accessibility_faults(page) == []
    click(page, "Merge")
    page.set_viewport_size(PHONE)
    click(page, "Review the changes", "link")
    assert (accessibility_faults(page), page.evaluate("document.documentElement.scrollWidth")) == ([], 360)
    click(page, "Put to use")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "Fuels, fossil" in download.value.path().read_text("utf-8")
    page.goto(f"{server.address}/p/news/library?rubric=oil")
    expect(page.locator(".chosen")).to_contain_text("Fuels, fossil")
    expect(page.locator("#total")).to_have_text(under("oil"))
