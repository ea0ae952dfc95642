"""Which stored document an imported one is."""

import random
from collections import Counter

import pytest

from rubrika import Document
from rubrika.desk.store.identity import likeness
from tests.desk.conftest import API

HARVEST = (
    "title,text\nSpring wheat,Flour mills expect a larger harvest\nCorn,Feed prices fall in the autumn\n"
)
FUELS = "title,text\nCrude,A barrel costs more today\nPipes,Gas flows west\nRates,Banks lend less\n"


def filings(client):
    """Return each stored text with the rubrics that people gave it."""
    return sorted(
        (each["text"], each["rubrics"] if each["status"] == "decided" else None)
        for each in client.stored().values()
    )


def test_overwriting_with_another_file_that_numbers_its_rows_changes_nothing_else(client):
    client.upload("week1.csv", "text,labels\nwheat flour,wheat\ncrude oil,oil\n")
    for name in ("week2.csv", "week1.csv"):
        client.upload(name, "text,labels\nnatural gas,\nbank lending,\n", overwrite="on")
    assert filings(client) == [
        ("bank lending", None),
        ("crude oil", ["oil"]),
        ("natural gas", None),
        ("wheat flour", ["wheat"]),
    ]
    assert sorted(client.stored()) == ["week1.csv:1", "week1.csv:2", "week2.csv:1", "week2.csv:2"]


@pytest.mark.parametrize("first_without_overwrite", [False, True])
def test_a_mended_file_under_another_name_changes_only_its_own_rows(client, first_without_overwrite):
    client.upload("jan.csv", HARVEST)
    client.upload("feb.csv", FUELS)
    client.decide("jan.csv:1", ["wheat"])
    client.decide("feb.csv:1", ["oil"])
    before = filings(client)
    mended = FUELS.replace("costs more", "costs much more").replace("text\n", "text\nNew,Shares rise\n")
    if first_without_overwrite:
        assert "import again with --overwrite" in " ".join(client.upload("feb-mended.csv", mended).notes)
        assert len(client.stored()) == 7
    client.upload("feb-mended.csv", mended, overwrite="on")
    expected = [(text.replace("costs more", "costs much more"), rubrics) for text, rubrics in before]
    assert filings(client) == sorted([*expected, ("Shares rise", None)])
    assert client.stored()["feb.csv:1"]["rubrics"] == ["oil"]


@pytest.mark.parametrize("start", [0, 1])
def test_a_column_that_only_counts_the_rows_is_no_id_across_files(client, start):
    for name, texts in (("a.csv", ["wheat flour", "crude oil"]), ("b.csv", ["natural gas", "bank lending"])):
        rows = "".join(f"{number},{text},maize\n" for number, text in enumerate(texts, start))
        job = client.upload(name, f"id,text,labels\n{rows}", overwrite="on")
    assert (len(filings(client)), "whose id another document has" in job.notes[-1]) == (4, True)
    client.upload(
        "a.csv", f"id,text\n{start},wheat flour mill\n{start + 1},crude oil price\n", overwrite="on"
    )
    assert (len(filings(client)), client.stored()[str(start)]["text"]) == (4, "wheat flour mill")


def test_files_that_overlap_may_come_in_one_upload(client):
    files = [("file", ("a.csv", FUELS)), ("file", ("b.csv", f"{FUELS}New,Shares rise\n"))]
    client.post(f"{API}/imports", files=files)
    assert (client.work().counts["present"], len(client.stored())) == (3, 4)


def test_rows_that_move_keep_their_decisions(client):
    rng, rows = random.Random(3), [f"Report number {number} on the price of wheat" for number in range(900)]
    client.upload("reports.csv", "\n".join(["text", *rows]))
    client.decide("reports.csv:401", ["maize"])
    rng.shuffle(rows)
    rows.insert(399, "Report number 900 on the price of wheat")
    job = client.upload("reports.csv", "\n".join(["text", *rows]), overwrite="on")
    assert (job.counts["present"], len(client.stored())) == (900, 901)
    assert [text for text, rubrics in filings(client) if rubrics] == [
        "Report number 400 on the price of wheat"
    ]


def test_an_id_that_now_names_another_text_does_not_take_the_decision_along(client):
    client.add([Document("1", "wheat flour mill"), Document("2", "crude oil barrel"), Document("3", "gas")])
    client.decide("1", ["wheat"])
    client.decide("2", ["oil"])
    again = [Document("1", "bank lending"), Document("2", "crude oil barrel price"), Document("3", "shares")]
    assert "stays with the text" in client.add(again, overwrite=True)["notes"][0]
    assert filings(client) == [
        ("bank lending", None),
        ("crude oil barrel price", ["oil"]),
        ("shares", None),
        ("wheat flour mill", ["wheat"]),
    ]
    assert client.stored()["1"]["text"] == "bank lending"


def test_a_changed_text_is_kept_beside_the_stored_one_until_told_to_overwrite(client):
    client.add([Document("a", "wheat flour")])
    receipts = [client.add([Document("a", "wheat bread")])["documents"][0] for _ in range(2)]
    assert receipts[0]["id"].startswith("a~")
    assert receipts[1] == {"id": receipts[0]["id"], "outcome": "present"}
    client.add([Document("a", "wheat bread")], overwrite=True)
    assert {id_: each["text"] for id_, each in client.stored().items()} == {"a": "wheat bread"}


@pytest.mark.parametrize("overwrite", ["", "on"])
def test_rows_with_one_id_are_one_document_only_if_they_have_one_text(client, overwrite):
    rows = (
        "id,text,labels\na,wheat flour,wheat\nb,crude oil,oil\na,wheat flour,maize\nb,,gas\nb,bank lending,\n"
    )
    for _ in range(2):
        client.upload("rows.csv", rows, overwrite=overwrite)
    assert filings(client) == [
        ("bank lending", None),
        ("crude oil", ["oil", "gas"]),
        ("wheat flour", ["wheat", "maize"]),
    ]
    assert len(client.call("/decisions")) == 2


def test_an_unreadable_row_is_stored_until_a_mended_file_comes(client):
    client.upload("jan.csv", HARVEST)
    rows = "id,title,text\nK1,Wheat,Flour\nK2,Oil, gas and coal,Fuels\nK3,Banks,Lending\n"
    job = client.upload("broken.csv", rows)
    (entry,) = client.stored(status="unreadable").values()
    assert (job.counts["unreadable"], "line 3" in entry["error"]) == (1, True)
    assert f"Unreadable: {entry['error']}" in job.notes
    assert client.upload("broken.csv", rows).counts == {"present": 2, "unreadable": 1}
    client.upload("other.csv", FUELS)
    client.upload("part.csv", "id,title,text\nK3,Banks,Lending\nK4,Corn,Feed\n")
    assert len(client.stored(status="unreadable")) == 1
    client.upload("fixed.csv", rows.replace("Oil, gas and coal", '"Oil, gas and coal"'))
    assert client.stored(status="unreadable") == {}
    assert (client.stored()["K2"]["text"], len(client.stored())) == ("Fuels", 9)


def test_the_same_file_with_other_columns_makes_no_duplicates(client):
    rows = "shelf mark,caption,text\nA 1,Spring wheat,Flour mills\nA 2,Crude,A barrel\n"
    client.upload("sheet.csv", rows)
    client.decide("sheet.csv:1", ["wheat"])
    assert client.upload("copy.csv", rows, title_column="caption").counts == {"updated": 2}
    assert client.upload("sheet.csv", rows, title_column="caption", id_column="1").counts == {"updated": 2}
    stored = client.stored()
    assert {id_: each["title"] for id_, each in stored.items()} == {"A 1": "Spring wheat", "A 2": "Crude"}
    assert (stored["A 1"]["status"], stored["A 1"]["rubrics"]) == ("decided", ["wheat"])


def test_a_document_under_another_name_comes_in_once(client):
    client.upload("report.txt", "wheat flour and bread")
    assert client.upload("report (1).txt", "wheat flour and bread").counts == {"present": 1}
    assert client.upload("saved again.txt", "wheat flour and bread".encode("utf-16")).counts == {"present": 1}
    client.upload("report.txt", "wheat flour and brown bread", overwrite="on")
    assert filings(client) == [("wheat flour and brown bread", None)]


@pytest.mark.parametrize("header", ["id,", ""])
def test_a_newer_import_corrects_an_older_one_but_no_decision_made_here(client, header):
    def upload(name, label):
        return client.upload(name, f"{header}text,labels\n{header and 'a,'}wheat flour,{label}\n").counts

    assert [upload("v1.csv", "oil"), upload("v2.csv", "maize")] == [{"decided": 1}] * 2
    ((id_, stored),) = client.stored().items()
    assert stored["rubrics"] == ["maize"]
    client.decide(id_, ["wheat"], replaces=stored["decision"])
    assert upload("v3.csv", "gas") == {"kept": 1}
    assert filings(client) == [("wheat flour", ["wheat"])]


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_without_ids_comes_in_once_however_it_is_named(cli, client, tmp_path, monkeypatch, order):
    (folder := tmp_path / "in").mkdir()
    (folder / "rows.csv").write_text("text\nwheat flour\ncrude oil\nwheat flour\n")
    (folder / "note.txt").write_text("natural gas")
    (tmp_path / "more.csv").write_text("text\nbank lending\n")
    monkeypatch.chdir(tmp_path)
    ways = [
        ["more.csv"],
        ["in/rows.csv"],
        ["in/rows.csv", "more.csv"],
        [folder / "rows.csv", folder / "note.txt"],
        ["in"],
        ["in", "more.csv", "--overwrite"],
        [f"../{tmp_path.name}/in/note.txt"],
    ]
    for paths in ways[::order]:
        assert cli("import", *paths, "--database", "desk.sqlite").status == 0
    assert client.upload("rows.csv", (folder / "rows.csv").read_bytes()).counts == {"present": 3}
    texts = [text for text, _ in filings(client)]
    assert texts == ["bank lending", "crude oil", "natural gas", "wheat flour", "wheat flour"]


def test_copies_of_a_file_in_two_folders_are_one_document_with_both_labels(
    cli, client, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for folder in ("wheat", "maize"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        (tmp_path / "in" / folder / "a.txt").write_text("Harvest")
        cli("import", "in", "--database", "desk.sqlite")
    assert filings(client) == [("Harvest", ["maize", "wheat"])]


def test_equal_texts_that_are_other_documents_are_kept(client):
    client.upload("own.csv", "id,text\n12,Judgment\n")
    client.upload("own.csv", "id,text\n2021/12,Judgment\nx:12,Judgment\n13,Judgment\n")
    client.upload("first.csv", "text,year\nAnnual report,2024\nAnnual report,2025\n")
    client.upload("second.csv", "text,year\nAnnual report,2025\nAnnual report,2026\n")
    assert Counter(text for text, _ in filings(client)) == {"Judgment": 4, "Annual report": 3}


def test_likeness_tells_a_corrected_text_from_another():
    long = " ".join(f"the word {number} of the first" for number in range(40))
    other = " ".join(f"first of {number} the word the" for number in range(40))
    assert likeness(long, long.replace("word 7", "ward 7")) > 0.9 > 0.5 > likeness(long, other)
    assert likeness("Spring wheat", "Spring wheat\nAn abstract that was added later") == 1
    assert likeness("小麦价格上涨", "小麦价格又上涨") == 1
    assert likeness("", "") == likeness("wheat", "oil") == 0
