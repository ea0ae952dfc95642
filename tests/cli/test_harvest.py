import os
import random
import re
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest

import rubrika
from rubrika.corpus.oai.harvesting import RETRIES
from rubrika.desk.library.browsing import Filter, Selection
from rubrika.desk.library.facets import FacetIndex
from rubrika.desk.store import decisions, documents, jobs
from rubrika.desk.store.database import Database
from rubrika.desk.store.project import Project
from rubrika.scheme.profile import find_profile
from tests.corpus.repository import FORMATS, MARC, serving_repository
from tests.desk.serving import wait_for


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving_repository() as repository:
        for number in range(7):
            repository.put(f"r{number}", f"Pšenice & wheat flour, report {number}")
        yield repository


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (waited := []).append)
    return waited


def held(repository):
    return {f"oai:test:{name}": text for name, (_, text) in repository.records.items() if text is not None}


def in_file():
    texts = [(each.id, each.text) for each in rubrika.read_corpus("feed.xml")]
    assert len(texts) == len(dict(texts))
    return dict(texts)


def in_desk():
    project = Project.named(Database("rubrika.sqlite"), None)
    return {each.id: each.text for each in documents.select(project, "status != 'removed'")}


def cut_off(body):
    return 200, {}, body[: body.rindex("<resumptionToken")]


@pytest.mark.parametrize("granularity", ["YYYY-MM-DD", "YYYY-MM-DDThh:mm:ssZ"])
def test_a_file_follows_the_repository_by_asking_only_for_changes(cli, repository, granularity):
    repository.granularity = granularity
    assert cli("harvest", repository.address, "-o", "feed.xml").out.split() == ["7", "new"]
    assert (in_file(), len(repository.asked)) == (held(repository), 3)
    assert "nothing new" in cli("harvest", repository.address, "-o", "feed.xml").err
    for name, text in {"r1": "Mended", "r2": None, "r9": "Added"}.items():
        repository.put(name, text)
    told = cli("harvest", repository.address, "-o", "feed.xml").out
    assert told.split() == ["1", "new", "1", "updated", "1", "deleted"]
    assert (in_file(), repository.asked[-1]["from"]) == (
        held(repository),
        "2020-01-15T12:00:00Z"[: len(granularity)],
    )


@pytest.mark.parametrize("prefix", ["oai_dc", "marc21"])
def test_a_desk_follows_the_repository(cli, repository, model_path, prefix):
    project = Project.started_with(Path("rubrika.sqlite"), model_path, "test")
    repository.put("r2", "The zyzzyva ate the wheat")
    assert cli("harvest", repository.address, "--metadata-prefix", prefix).status == 0
    assert in_desk() == held(repository)
    assert len(Selection(FacetIndex(project), Filter("zyzzyva"))) == 1
    for name, text in {"r1": "Crude oil barrel", "r2": None, "r9": "Added", "unknown": None}.items():
        repository.put(name, text)
    told = cli("harvest", f"{repository.address}?verb=ListRecords&metadataPrefix={prefix}").out
    assert "1  updated" in told and "1  deleted" in told
    assert (in_desk(), "from" in repository.asked[-2]) == (held(repository), True)
    assert not any(b"zyzzyva" in path.read_bytes() for path in project.database.files)


def test_a_reviewed_record_outlasts_its_deletion_in_the_repository(cli, repository, model_path):
    project = Project.started_with(Path("rubrika.sqlite"), model_path, "test")
    cli("harvest", repository.address)
    ids = {id_[-2:]: id_ for id_ in in_desk()}
    decisions.decide(project, ids["r1"], ["wheat"], "test")
    for name in ("r1", "r2"):
        repository.put(name, None)
    told = cli("harvest", repository.address)
    assert set(in_desk()) == set(ids.values()) - {ids["r2"]}
    assert documents.find(project, ids["r1"]).status == "decided"
    assert "1  deleted" in told.out and f"deleted {ids['r1']}. It was reviewed" in told.err


@pytest.mark.parametrize(
    ("headings", "decided"),
    [
        ({"stw": "Wheat", "gnd": "Gas"}, (["wheat"], ["gas"])),
        ({"gnd": "Gas"}, (None, ["gas"])),
        ({"stw": "Wheat"}, (["wheat"], None)),
    ],
)
def test_each_scheme_takes_only_its_own_headings(cli, repository, model, monkeypatch, headings, decided):
    projects = []
    for name in ("stw", "gnd"):
        model.save(path := Path(f"{name}.rubrika"))
        projects.append(
            Project.started_with(Path("rubrika.sqlite"), path, "test", beside="stw" if projects else None)
        )
        projects[-1].set_scheme(model.scheme.with_rubrics(model.scheme, find_profile(name)))
    fields = "".join(
        f'<datafield tag="650" ind1=" " ind2="7"><subfield code="a">{name}</subfield>'
        f'<subfield code="2">{code}</subfield></datafield>'
        for code, name in headings.items()
    )
    monkeypatch.setitem(FORMATS, "marc21", MARC.replace("</record>", f"{fields}</record>"))
    assert cli("harvest", repository.address, "--metadata-prefix", "marc21", "--project", "stw").status == 0
    stored = (documents.find(each, "oai:test:r0") for each in projects)
    assert tuple(each.rubrics if each.decision else None for each in stored) == decided
    assert len(jobs.listing(projects[1], "requeue")) == (decided[1] is None)


@pytest.mark.parametrize("output", [["-o", "feed.xml"], []])
def test_whatever_breaks_off_the_next_whole_harvest_mends(cli, repository, model_path, output):
    rng = random.Random(4)
    Project.started_with(Path("rubrika.sqlite"), model_path, "test")
    repository.records, repository.day = {}, 1
    for turn in range(3):
        for _ in range(5):
            repository.put(
                f"r{rng.randrange(9)}", rng.choice([None, f"wheat {rng.random()}", f"oil {rng.random()}"])
            )
        repository.faults[len(repository.asked) + 2] = cut_off
        cli("harvest", repository.address, *output)
        if turn == 1:
            repository.tokens.clear()
        repository.faults.clear()
        assert cli("harvest", repository.address, *output).status == 0
        assert (in_file() if output else in_desk()) == held(repository)


def test_an_unreadable_record_stops_nothing_but_an_unreadable_format_does(cli, repository, model_path):
    Project.started_with(Path("rubrika.sqlite"), model_path, "test")
    refusal = cli("harvest", repository.address, "--metadata-prefix", "odd").err
    assert ("can be read. oai:test:r0: " in refusal, in_desk()) == (True, {})
    repository.put("r6", "")
    assert "1  unreadable" in cli("harvest", repository.address).out
    assert in_desk() == held(repository)


def test_an_interrupted_harvest_keeps_its_pages_and_goes_on(cli, repository, caplog):
    repository.faults[2] = cut_off
    broken = cli("harvest", repository.address, "-o", "feed.xml")
    assert (broken.status, "cut off" in broken.err, len(in_file())) == (2, True, 3)
    repository.put("r0", "Changed meanwhile")
    assert cli("harvest", repository.address, "-o", "feed.xml").out.split() == ["4", "new"]
    assert cli("harvest", repository.address, "-o", "feed.xml").out.split() == ["1", "updated"]
    assert (in_file(), caplog.messages) == (held(repository), [])


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_sigterm_keeps_the_pages_too(cli, repository):
    repository.faults[3] = lambda _: (503, {"retry-after": "600"}, "Busy")
    command = [sys.executable, "-m", "rubrika", "harvest", repository.address, "-o", "feed.xml"]
    with subprocess.Popen(command) as process:
        wait_for(lambda: len(repository.asked) == 3 or process.poll() is not None)
        process.terminate()
    assert (process.returncode, len(in_file())) == (143, 6)
    assert cli("harvest", repository.address, "-o", "feed.xml").out.split() == ["1", "new"]


def test_it_waits_as_long_as_it_is_told(cli, repository, waits):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=600), usegmt=True)
    for number, (status, after) in {1: (503, "7"), 3: (429, "11"), 4: (503, soon), 6: (502, "soon")}.items():
        repository.faults[number] = lambda _, status=status, after=after: (
            status,
            {"retry-after": after},
            "Busy",
        )
    assert cli("harvest", repository.address.replace("oai", "moved"), "-o", "feed.xml").status == 0
    assert (waits, in_file()) == ([7, 11, pytest.approx(570, abs=31), 2], held(repository))
    repository.faults = dict.fromkeys(range(100), lambda _: (503, {"retry-after": "1"}, ""))
    assert "is busy" in cli("harvest", repository.address, "-o", "other.xml").err
    assert len(waits) == 4 + RETRIES


def test_a_wait_is_told_with_the_status_that_came(cli, repository, waits, caplog):
    repository.faults[2] = lambda _: (429, {"retry-after": "3"}, "")
    cli("harvest", repository.address, "-o", "feed.xml")
    assert caplog.messages == [
        f"{repository.address}: the repository is busy (status 429). Trying again in 3 seconds."
    ]


@pytest.mark.parametrize("output", [["-o", "feed.xml"], []])
@pytest.mark.parametrize("damage", ["<b>", "</b>", "R & D", "&nbsp;", "<!--", "1 < 2"])
def test_a_broken_record_is_named_and_costs_no_other(cli, repository, model_path, output, damage):
    Project.started_with(Path("rubrika.sqlite"), model_path, "test")
    repository.faults[1] = lambda body: (200, {}, body.replace("report 0", damage))
    repository.faults[2] = lambda body: (200, {}, body.replace("report 5", damage))
    told = cli("harvest", repository.address, "--metadata-prefix", "marc21", *output)
    assert (told.status, told.out.split()[0], told.out.split()[-2:]) == (
        1,
        "5",
        ["2", "unreadable"],
    )
    assert re.findall(r"Left out oai:test:(r\d)", told.err) == ["r0", "r5"]
    sound = [text for id_, text in held(repository).items() if id_[-1] not in "05"]
    assert list((in_file() if output else in_desk()).values()) == sound


def test_control_characters_and_noise_around_a_reply_lose_nothing(cli, repository):
    repository.faults[1] = lambda body: (
        200,
        {},
        "\n" + body.replace("wheat flour", "wheat\fflour") + "0.2 s",
    )
    assert (cli("harvest", repository.address, "-o", "feed.xml").status, in_file()) == (0, held(repository))


def test_a_page_that_is_broken_outside_its_records_is_asked_for_again(cli, repository):
    repository.faults[2] = lambda body: (200, {}, body.replace("&amp;+", "&+"))
    assert "broken XML" in cli("harvest", repository.address, "-o", "feed.xml").err
    assert cli("harvest", repository.address, "-o", "feed.xml").out.split() == ["4", "new"]


@pytest.mark.parametrize(
    ("stated", "asked"),
    [
        ("12:00:00.123+01:00", "2020-01-15T11:00:00Z"),
        ("00:30:00+0100", "2020-01-14T23:30:00Z"),
        ("12:00:00", "2020-01-15T12:00:00Z"),
        ("noon", None),
    ],
)
def test_it_asks_from_a_time_in_the_form_of_the_protocol(cli, repository, stated, asked):
    repository.time = stated
    cli("harvest", repository.address, "-o", "feed.xml")
    assert cli("harvest", repository.address, "-o", "feed.xml").status == 0
    assert repository.asked[3].get("from") == asked


@pytest.mark.parametrize("refusal", ["badArgument", "noRecordsMatch", 400, 404, 500])
def test_however_a_stale_token_is_refused_the_harvest_starts_over(cli, repository, waits, refusal):
    def refuse(body):
        if isinstance(refusal, int):
            return refusal, {}, "No such token"
        return 200, {}, re.sub("<ListRecords>.*</ListRecords>", f'<error code="{refusal}"/>', body)

    repository.faults[2] = cut_off
    cli("harvest", repository.address, "-o", "feed.xml")
    repository.faults = dict.fromkeys(range(3, 4 + RETRIES * (refusal == 500)), refuse)
    assert (cli("harvest", repository.address, "-o", "feed.xml").status, in_file()) == (0, held(repository))


def test_sets_and_dates(cli, repository):
    repository.put("s1", "In the set")
    cli("harvest", repository.address, "--set", "s", "-o", "set.xml")
    assert [each.id for each in rubrika.read_corpus("set.xml")] == ["oai:test:s1"]
    for day, count in (("2020-01-12", 3), ("2020-01-10", 4)):
        cli("harvest", repository.address, "--from", day, "-o", "feed.xml")
        assert len(in_file()) == count
    repository.put("r9", "Not to be missed")
    cli("harvest", repository.address, "--from", "2020-01-30", "-o", "feed.xml")
    assert "oai:test:r9" in in_file()


def test_mistakes_are_named_and_lose_nothing(cli, repository, tmp_path):
    (tmp_path / "mine.xml").write_text("<mine/>")
    cli("harvest", repository.address.replace("//", "//anna:secret@"), "-o", "feed.xml")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert b"secret" not in before[tmp_path / "feed.xml"]
    for arguments, message in [
        ([repository.address, "-o", "mine.xml"], "is no harvest"),
        ([repository.address, "-o", "feed.xml", "--set", "s"], "holds the harvest of"),
        ([repository.address, "-o", "new.csv"], "kept as XML"),
        ([repository.address, "-o", "new.xml", "--metadata-prefix", "mods"], "It has: oai_dc, marc21"),
        ([repository.address + "x", "-o", "new.xml"], "(status 404) is not OAI-PMH"),
        (["feed.xml", "-o", "new.xml"], "not a repository's address"),
        ([repository.address], "no such desk"),
    ]:
        assert message in cli("harvest", *arguments).err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
