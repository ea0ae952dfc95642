"""Random records go through reading, decisions and writing. Each generated field knows which rubric it is."""

import random
import re
import subprocess
from collections import Counter

import pytest

from rubrika import Document, Result, Rubric, Scheme, read_documents, write_results
from rubrika.desk.headings import apply_decision
from rubrika.desk.rubrics import Rubrics
from rubrika.inputs.marc.record import MarcRecord
from rubrika.policy.results import Suggestion
from rubrika.scheme.profile import find_profile, shipped_profiles
from tests.programs import needed_program
from tests.scheme.catalogues import lines_in, save

LC, GND = "http://id.loc.gov/authorities/subjects/", "https://d-nb.info/gnd/"
# For each rubric: the field that is written for it, and then other ways in which records spell it.
VOCABULARIES = {
    "lcsh": [
        (
            Rubric(LC + "sh1", {"en": "Birds"}, uri=LC + "sh1"),
            [
                f"650 _0 $aBirds$0{LC}sh1",
                "650 _0 $aBirds.",
                "650 _0 $aAves$0(DLC)sh 1",
            ],
        ),
        (
            Rubric(LC + "sh2", {"en": "Birds--China--Maps"}, uri=LC + "sh2"),
            [
                f"650 _0 $aBirds$zChina$vMaps$0{LC}sh2",
                "650 _0 $aBirds$zChina$vMaps.",
            ],
        ),
        (
            Rubric(LC + "sh3", {"en": "China"}, uri=LC + "sh3", heading="651"),
            [
                f"651 _0 $aChina$0{LC}sh3",
                "651 _0 $aChina.",
            ],
        ),
    ],
    "gnd": [
        (
            Rubric("gnd:1-1", {"de": "Bank"}),
            [
                f"650 _7 $aBank$0{GND}1-1$0(DE-588)1-1$2gnd",
                "650 _7 $0(DE-101)9$0(DE-588)1-1$aKreditinstitut$2gnd",
            ],
        ),
        (
            Rubric("gnd:2-2", {"de": "Bank (Möbel)"}),
            [
                f"650 _7 $aBank$gMöbel$0{GND}2-2$0(DE-588)2-2$2gnd",
                "650 _7 $aBank$gMo\u0308bel$2gnd",
                "689 00 $0(uri)http://d-nb.info/gnd/2-2$Ds$aBank$gMöbel",
            ],
        ),
        (
            Rubric("gnd:3", {"de": "Goethe, Johann, 1749-1832"}, heading="600"),
            [
                f"600 17 $aGoethe, Johann,$d1749-1832$0{GND}3$0(DE-588)3$2gnd",
                "600 17 $aGoethe, Johann$d1749-1832$2gnd",
            ],
        ),
    ],
    "ddc": [
        (Rubric("823.7"), ["082 04 $a823.7$223", "082 00 $a823/.7$221", "083 0_ $a823'.7"]),
        (Rubric("005"), ["082 04 $a005$223"]),
    ],
    "bk": [
        (Rubric("54.72"), ["084 __ $a54.72$2bcl", "084 __ $a54.72$2bkl"]),
        (Rubric("06.00"), ["084 __ $a06.00$2bcl"]),
    ],
}
OF_NO_SCHEME = [
    "FMT BK",
    "008 240325s2023    xr            000 0 cze d",
    "082 04 $a[Fic]",
    "083 0_ $z2$a005",
    "084 __ $a54.72$2other",
    '100 1_ $aNovák, Jan <1970>, & "son"',
    "092 __ $a005$bKNU",
    "500 __ $a  Two spaces, and Ж  $5XX",
    "650 _0 $aBirds$xDiseases$zChina.",
    f"650 _0 $aBirds$0{LC}sh1$xFood.",
    "650 _0 $aBank.",
    "650 _2 $aBirds",
    "650 _7 $aBank$0(DE-588)9-9$2gnd",
    "650 _7 $aBank$2stw",
    "650 _7 $87\\p$aChina$2fast",
    "653 __ $aBirds",
    "880 10 $6245-01$a鳥",
    "883 0_ $87\\p$aAnother program",
    "CAT __ $aBATCH$c2020",
]


def random_case(rng, number, name):
    spellings = {line: rubric.id for each in VOCABULARIES.values() for rubric, its in each for line in its}
    lines = rng.sample([*spellings, *OF_NO_SCHEME], rng.randrange(12))
    if rng.random() < 0.7:
        lines.sort()
    ids = [rubric.id for rubric, _ in VOCABULARIES[name]]
    fates = {id_: rng.choice(["accepted", "rejected", "filed", "suggested", None]) for id_ in ids}
    lines = [f"001 {number}", f"245 10 $aTitle {number}.", *lines]
    return lines, {line: fates.get(spellings.get(line)) for line in lines}, spellings, fates


def decided_and_written(tmp_path, name, suffixes, count):
    rng = random.Random(f"{name} {suffixes}")
    cases = [random_case(rng, number, name) for number in range(count)]
    source = save(tmp_path / f"in.{suffixes[0]}", *(case[0] for case in cases))
    rubrics = Rubrics(Scheme([rubric for rubric, _ in VOCABULARIES[name]], profile=find_profile(name)), "en")
    documents, results = list(read_documents(source, keep_records=True, scheme=rubrics.scheme)), []
    for document, (*_, fates) in zip(documents, cases, strict=True):
        accepted, rejected = (
            [id_ for id_ in fates if fates[id_] == fate] for fate in ("accepted", "rejected")
        )
        document.record = MarcRecord.from_dict(document.record.as_dict())
        apply_decision(document.record, rubrics, accepted, rejected)
        machine = [
            Suggestion(id_, rubrics.name(id_), 0.5, True, filed=fate == "filed")
            for id_, fate in fates.items()
            if fate in ("filed", "suggested")
        ]
        results.append(Result(document.id, "review", machine))
    write_results(
        results, output := tmp_path / f"out.{suffixes[1]}", documents=documents, scheme=rubrics.scheme
    )
    return cases, source, output


@pytest.mark.parametrize("suffixes", [("mrc", "xml"), ("xml", "mrc")])
@pytest.mark.parametrize("name", VOCABULARIES)
def test_only_the_decided_headings_change(tmp_path, name, suffixes):
    cases, _, output = decided_and_written(tmp_path, name, suffixes, 150)
    written_as = {rubric.id: lines[0] for rubric, lines in VOCABULARIES[name]}
    for (lines, fate_of, spellings, fates), after in zip(cases, lines_in(output), strict=True):
        kept = [line for line in lines if fate_of[line] != "rejected"]
        assert [line for line in after if line in lines and line in kept] == kept
        new = [id_ for id_ in fates if id_ not in map(spellings.get, lines)]
        expected = [written_as[id_] for id_ in new if fates[id_] == "accepted"]
        for id_ in (id_ for id_ in new if fates[id_] == "filed"):
            expected += [f"{written_as[id_][:7]}$8N{written_as[id_][7:]}", "883 0_ $8N$aRubrika$c0.5000$dDAY"]
        added = [line for line in after if line not in kept]
        assert sorted(re.sub(r"\$8\d+\\p", "$8N", line) for line in added) == sorted(expected)
        links = Counter(link for line in added for link in re.findall(r"\$8\d+", line))
        assert set(links.values()) <= {2} and not any(link in line for link in links for line in kept)


def warnings_in(path):
    """For each title, what marclint says of its record."""
    said = subprocess.run(
        [needed_program("marclint"), "--quiet", "--nostats", path], capture_output=True, check=True
    )
    blocks = (
        block.splitlines() for block in said.stdout.decode(errors="replace").split("\n\n") if block.strip()
    )
    return Counter((title, warning) for title, *warnings in blocks for warning in warnings)


@pytest.mark.parametrize("name", VOCABULARIES)
def test_marclint_finds_nothing_that_the_input_did_not_have(tmp_path, name):
    _, source, output = decided_and_written(tmp_path, name, ("mrc", "mrc"), 60)
    assert not warnings_in(output) - warnings_in(source)


def test_marclint_accepts_every_profile_and_kind_of_heading(tmp_path):
    numbers = ["598.2", "821.111-31", "QA76.73.P98", "54.72", "ST 250", "06.81.23"]
    headings = [
        Rubric(f"{tag} x", {"": "Doe, J. (Old)--Law--1900"}, heading=tag) for tag in ("600", "610", "611")
    ]
    headings += [
        Rubric(f"{tag} x", {"": f"N{tag} (Q)"}, heading=tag) for tag in ("630", "647", "648", "651", "655")
    ]
    rubrics = [*map(Rubric, numbers), *headings]
    result = Result("1", "filed", [Suggestion(each.id, each.name(), 0.9, True) for each in rubrics])
    names = [*shipped_profiles(), "local"]
    write_results(
        {name: [result] * 3 for name in names},
        output := tmp_path / "out.mrc",
        documents=[Document("1", "", title=title) for title in ("The heron", "Why?", "")],
        scheme={name: Scheme(rubrics, profile=find_profile(name)) for name in names},
    )
    tags = {line[:3] for line in lines_in(output)[0]}
    assert tags >= {"050", "080", "082", "084", "600", "610", "611", "630", "647", "648", "650", "651", "655"}
    assert not warnings_in(output)
    assert warnings_in(save(tmp_path / "bad.mrc", ["245 10 $aA.", "082 04 $a598$0x"]))
