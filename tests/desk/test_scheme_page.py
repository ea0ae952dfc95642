import pytest

import rubrika
from tests.desk.reviewing import Person
from tests.desk.test_library import found
from tests.samples import sample_corpus

CORPUS = sample_corpus(60)


def under(*ids):
    return sum(not set(ids).isdisjoint(each.labels) for each in CORPUS)


def changes(tab):
    return [
        [" ".join(cell.itertext()).split() for cell in row]
        for row in tab.html.xpath("//*[@id='changes']/tbody/tr")
    ]


def rows(tab):
    return [" | ".join(map(" ".join, row)) for row in changes(tab)]


def upload(client, content, seen=""):
    return client.submit("/p/news/scheme/upload", files={"file": ("new.csv", content)}, seen=seen)


@pytest.fixture
def editor(client):
    client.add(CORPUS, labelled=True)
    return Person(client)


def test_edits_gather_are_shown_in_full_and_come_into_use_together(editor, open_desk):
    editor.open("scheme", id="grain").press("Add", new_name="Rye, winter", notation="633.14")
    editor.open("scheme", id="wheat").press("Rename", name="Wheats")
    editor.open("scheme", id="shares").press("Move", parent="633.14")
    assert editor.open("scheme", id="maize").press("Merge", heir="wheats").texts("//h1") == ["Wheats"]
    assert editor.client.project.rubrics.name("wheat") == "Wheat"

    editor.client = client = open_desk()
    tab = editor.open("scheme/changes")
    assert rows(tab) == [
        "New | Rye, winter |  | under Grain | 0",
        f"Renamed | Wheats | Wheat | Wheats | {under('wheat')}",
        f"Moved | Shares | Finance | Grain › Rye, winter | {under('shares')}",
        f"Merged | Maize | Grain › Maize | Grain › Wheats | {under('maize')}",
        f"Edited | Wheats | no synonyms | synonyms (en): Wheat synonyms (en): Maize | {under('wheat')}",
    ]
    assert "is in use" in tab.press("Put to use").text()
    assert len(found(client, rubric="maize")) == len(found(client, rubric="wheat")) == under("wheat", "maize")
    assert len(found(client, rubric="grain")) == under("wheat", "maize", "shares")
    best = client.post("/v1/projects/news/suggest", data={"text": "wheat flour milling"}).json()["results"][0]
    assert best["label"] == "Wheats"


def test_a_project_of_bare_labels_is_renamed_and_matched_by_name(open_desk, tmp_path):
    rubrika.train(CORPUS, language="en", recipe="fast").save(tmp_path / "news.rubrika")
    editor = Person(open_desk([tmp_path / "news.rubrika"]))
    editor.client.add(CORPUS, labelled=True)
    editor.open("scheme", id="oil").press("Rename", name="Crude oil")
    tab = editor.open("scheme/changes")
    assert rows(tab) == [f"Renamed | Crude oil | oil | Crude oil | {under('oil')}"]
    tab.press("Discard")
    labels = sorted({label for each in CORPUS for label in each.labels})
    upload(editor.client, "id,name\n" + "".join(f"id-{label},{label.title()}\n" for label in labels))
    assert editor.open("scheme/changes").press("Put to use").status == 200
    assert len(found(editor.client, rubric="id-oil")) == under("oil")


def test_only_the_changes_on_the_screen_are_applied_or_discarded(editor):
    editor.open("scheme", id="wheat").press("Rename", name="Wheats")
    seen, stale_form = editor.open("scheme/changes"), editor.open("scheme", id="maize")
    Person(editor.client).open("scheme", id="maize").press("Merge", heir="wheat")
    assert [seen.press("Put to use").status, seen.press("Discard").status] == [409, 409]
    assert (
        stale_form.press("Rename", name="Corn").status == upload(editor.client, b"id\nx").status_code == 409
    )
    assert "discarded" in editor.open("scheme/changes").press("Discard").text()
    assert editor.open("scheme", id="wheat").texts("//h1") == ["Wheat"]


def test_a_mistake_is_named_beside_what_was_typed(editor):
    tab = editor.open("scheme", id="grain").press("Move", parent="Wheat")
    assert (tab.status, tab.html.xpath("//details[@open]//input[@name='parent']/@value")) == (400, ["Wheat"])
    assert "below it" in tab.text()
    assert "not a rubric" in editor.open("scheme", id="wheat").press("Merge", heir="Nope").text()
    refusal = upload(editor.client, b"id,parent\na,b\nb,a\n").text
    assert "new.csv: " in refusal and "transfer-" not in refusal
    assert editor.open("scheme/changes").address.endswith("/scheme")


@pytest.mark.parametrize("format_", ["csv", "xlsx"])
def test_the_downloaded_scheme_is_the_one_in_use(client, model, tmp_path, format_):
    content = client.get("/p/news/scheme/file", params={"format": format_}).content
    (path := tmp_path / f"scheme.{format_}").write_bytes(content)
    assert rubrika.read_scheme(path).rubrics == model.scheme.rubrics
    assert (
        "the same as the one in use"
        in client.submit("/p/news/scheme/upload", {"file": (path.name, content)}).text
    )


def test_every_change_of_an_upload_can_be_reached_and_a_wrong_file_needs_a_word(editor, model):
    upload(editor.client, "id,name\n" + "".join(f"n{number},Name {number}\n" for number in range(150)))
    pages = [editor.open("scheme/changes", page=number) for number in (1, 2)]
    assert sum(len(rows(tab)) for tab in pages) == 150 + len(model.scheme)
    assert f"Retired | Wheat | Grain › Wheat |  | {under('wheat')}" in rows(
        editor.open("scheme/changes", kind="retired")
    )
    assert [pages[0].press("Put to use", **more).status for more in ({}, {"confirmed": "on"})] == [409, 200]
