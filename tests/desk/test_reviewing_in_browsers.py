"""Reviewing with a keyboard and a pointer, in Chromium and, where browsers differ, in Firefox."""

import pytest
from playwright.sync_api import expect

from rubrika import Document
from rubrika.desk.store import decisions, documents, findings
from rubrika.desk.store.findings import Finding
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project
from tests.desk import browsing
from tests.desk.browsing import LAPTOP, PHONE, click, press
from tests.desk.reviewing import add_scheme, plant
from tests.desk.serving import running, wait_for

chromium, page = browsing.chromium, browsing.page
LONG = "The wheat harvest gave flour.\n" + "\n" * 60 + "A crude oil tanker took a barrel to the refinery."
TICKED = "return [...document.querySelectorAll('[name=rubric]:checked')].map((box) => box.value)"


@pytest.fixture(scope="module")
def served(model, model_path, tmp_path_factory):
    """The project `news` stands alone; `classes` and `subjects` share their documents."""
    folder = tmp_path_factory.mktemp("desk")
    for name in ("classes", "subjects"):
        model.save(folder / f"{name}.rubrika")
    news = Project.started_with(folder / "desk.sqlite", model_path, "editor")
    classes = Project.for_file(news.database, folder / "classes.rubrika", "editor", [])
    subjects = add_scheme(classes, folder / "subjects.rubrika")
    with running("serve", "--database", folder / "desk.sqlite") as server:
        yield server.address, news, classes, subjects


@pytest.fixture
def news(served):
    """The project, emptied."""
    project = served[1]
    documents.remove_many(project, [each.id for each in documents.select(project, "1", characters=0)])
    return project


@pytest.fixture
def base(served):
    return f"{served[0]}/p/news"


def ticked(page):
    return page.evaluate(f"() => {{ {TICKED} }}")


def in_view(page, selector):
    """Whether each such element is what one sees at its own middle."""
    script = """(elements) => elements.length > 0 && elements.every((each) => {
        const { x, y, width, height } = each.getClientRects()[0];
        return each.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    })"""
    return page.locator(selector).evaluate_all(script)


def file_first(project):
    Intake(project, "importer").take([Document("a", "Wheat flour, crude oil and gas.", ("wheat", "oil"))])


def test_back_after_save_in_chromium(page, base, news):
    file_first(news)
    page.goto(f"{base}/document?id=a")
    page.get_by_label("Wheat", exact=True).uncheck()
    page.keyboard.type("/shar\n")
    expect(page.locator("#ticked")).to_contain_text("Shares")
    click(page, "Save")
    page.go_back()
    assert ticked(page) == ["oil", "shares"]
    click(page, "Save")
    assert documents.find(news, "a").rubrics == ["oil", "shares"]


def test_back_after_save_and_after_try_in_firefox(base, news, tmp_path):
    file_first(news)
    with browsing.launched_firefox(tmp_path) as firefox:

        def find(selector):
            return firefox.find_element("css selector", selector)

        firefox.navigate(f"{base}/document?id=a")
        find("[name=rubric][value=wheat]").click()
        find("[name=typed]").send_keys("shar")
        find("[role=option]").click()
        find("#decision .primary").click()
        find("#last")
        firefox.go_back()
        find("#last")
        assert firefox.execute_script(TICKED) == ["oil", "shares"]
        find("#decision .primary").click()
        wait_for(lambda: "unchanged" in firefox.get_url())
        assert documents.find(news, "a").rubrics == ["oil", "shares"]

        firefox.navigate(f"{base}/try")
        find("textarea").send_keys("Wheat and flour")
        find(".primary").click()
        find(".hierarchy")
        firefox.go_back()
        assert find("textarea").get_property("value") == "Wheat and flour"


def test_back_on_try_keeps_each_text(page, base):
    page.goto(f"{base}/try")
    for text in ("Wheat and flour", "Crude oil"):
        page.get_by_label("Text", exact=True).fill(text)
        press(page, "Control+Enter")
    page.go_back()
    expect(page.locator("textarea")).to_have_value("Crude oil")
    page.go_back()
    expect(page.locator("textarea")).to_have_value("Wheat and flour")


def test_reading_a_document_changes_nothing(page, base, news):
    plant(news, "a", assigned=["wheat", "oil"], text=LONG)
    page.goto(f"{base}/document?id=a")
    page.keyboard.press("Enter")
    page.locator(".name", has_text="Crude oil").click()
    expect(page.locator(".current .why")).to_contain_text("refinery")
    assert (ticked(page), documents.find(news, "a").decision) == (["wheat", "oil"], None)
    page.get_by_label("Add a rubric").fill("Shares")
    click(page, "Save")
    assert documents.find(news, "a").rubrics == ["wheat", "oil", "shares"], "it was typed, and not picked"


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_what_enter_files_stays_in_view(page, base, news, size):
    plant(news, "first", assigned=["oil"])
    plant(
        news,
        "a",
        filed=["grain", "energy"],
        assigned=["wheat", "oil", "maize", "gas", "rates", "shares"],
        text=LONG,
    )
    page.set_viewport_size(size)
    page.goto(f"{base}/review")
    press(page, "Enter")
    expect(page.locator("#ticked .chip")).to_have_count(8)
    assert in_view(page, "#ticked .chip, .primary")
    page.keyboard.press("j")
    assert in_view(page, ".current input, #ticked .chip, .primary")
    assert in_view(page, "mark.current >> nth=0"), "the evidence is at the end of a long text"


def test_keys_work_on_russian_and_czech_layouts(page, base, news):
    for id_ in "ab":
        plant(news, id_, assigned=["oil"], others=["gas", "wheat"])
    page.goto(f"{base}/review")
    keyboard = page.context.new_cdp_session(page)

    def strike(key, code):
        keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "code": code})

    strike("о", "KeyJ")
    expect(page.locator("li.current")).to_contain_text("Natural gas")
    strike("š", "Digit3")
    assert ticked(page) == ["oil", "wheat"]
    strike("é", "Digit0")
    expect(page.locator("#ticked")).to_have_text("None applies")
    press(page, "Enter")
    for key, code, shown in (("г", "KeyU", "a"), ("ы", "KeyS", "b")):
        with page.expect_event("load"):
            strike(key, code)
        expect(page.locator("#document-id")).to_have_text(shown)
    strike(".", "Slash")
    expect(page.get_by_label("Add a rubric")).to_be_focused()


def test_a_broader_heading_gives_way_to_a_narrower_one(page, base, news):
    plant(news, "a", others=["oil"], broader=["energy"])
    page.goto(f"{base}/review")
    seen = [ticked(page)]
    for _ in range(2):
        page.keyboard.press("2")
        seen.append(ticked(page))
    assert seen == [["energy"], ["oil"], ["energy"]]
    page.keyboard.type("/natural\n")
    expect(page.locator("#ticked")).to_have_text("Natural gas")


def test_a_lost_connection_is_not_a_missing_rubric(page, base, news):
    plant(news, "a", assigned=["oil"])
    page.goto(f"{base}/review")
    page.keyboard.type("/zzz")
    expect(page.locator(".finder p")).to_have_text("No such rubric")
    page.context.set_offline(True)
    page.keyboard.type("z")
    expect(page.locator(".finder p")).to_contain_text("The desk does not answer")


def test_review_by_rubric(page, base, news):
    for id_ in "abc":
        plant(news, id_, assigned=["oil"])
    page.goto(f"{base}/by-rubric")
    with page.expect_event("load"):
        page.keyboard.type("/crude\n")
    for key in ("y", "a", "2", "Enter"):
        page.keyboard.press(key)
    assert decisions.history(news, documents.key_of(news, "a")) == []
    press(page, "y")
    expect(page.locator("#last")).to_contain_text("Accepted Crude oil for 2 documents")
    page.keyboard.press("1")
    press(page, "n")
    stored = [documents.find(news, id_) for id_ in "abc"]
    assert [(each.rubrics, each.rulings) for each in stored] == [
        (["oil"], {"oil": True}),
        ([], {"oil": False}),
        (["oil"], {"oil": True}),
    ]


def test_a_key_answers_only_a_finding_that_is_in_sight(page, base, news):
    file_first(news)
    findings.replace_open(news, [Finding(0, "a", "gas", "missing", 0.9, "")])
    page.set_viewport_size(PHONE)
    page.goto(f"{base}/quality")
    assert not in_view(page, "[data-key=y]")
    page.keyboard.press("y")
    assert in_view(page, "[data-key=y], #findings .title")
    assert documents.find(news, "a").rubrics == ["wheat", "oil"]
    press(page, "y")
    assert documents.find(news, "a").rubrics == ["wheat", "oil", "gas"]


def test_two_schemes_on_one_screen(page, served):
    address, _, classes, subjects = served
    plant(classes, "a", assigned=["oil"], others=["gas"], text=LONG)
    plant(subjects, "a", assigned=["wheat"], others=["maize"], text=LONG)
    page.goto(f"{address}/p/classes/review")
    assert in_view(page, ".choices input")
    page.keyboard.type("l2/shar\n")
    expect(page.locator("#ticked p").last).to_contain_text("Shares")
    assert browsing.accessibility_faults(page) == []
    press(page, "Enter")
    assert documents.find(classes, "a").rubrics == ["oil"]
    assert documents.find(subjects, "a").rubrics == ["wheat", "maize", "shares"]
