from datetime import date

import pymarc
import pytest
from pymarc import Field, Record, Subfield

from rubrika import Result, RubrikaError, read_corpus, read_documents, write_results
from rubrika.policy.results import Suggestion
from tests.export.samples import DOCUMENTS, RESULTS, SCHEME, TRAP_RESULTS
from tests.scheme.catalogues import save

URI = SCHEME["wheat"].uri


def field(tag, indicators, *subfields):
    return Field(tag, list(indicators), [Subfield(each[0], each[1:]) for each in subfields])


def record(id_, *fields):
    made = Record(force_utf8=True)
    made.add_field(Field("001", data=id_), field("245", "00", "aŽně"), *fields)
    return made


def fields_in(path):
    if path.suffix == ".xml":
        records = pymarc.parse_xml_to_array(str(path), strict=True)
    else:
        records = pymarc.MARCReader(path.read_bytes())
    return [
        [str(each).replace(f"{date.today():%Y%m%d}", "TODAY") for each in found.fields] for found in records
    ]


@pytest.mark.parametrize("source", ["in.mrc", "in.xml"])
@pytest.mark.parametrize("output", ["out.mrc", "out.xml"])
def test_headings_are_added_beside_a_persons(tmp_path, source, output):
    own = [
        field("650", " 4", "83\\c", "aFarming"),
        field("700", "1 ", "aNovák"),
        field("910", "  ", "aLocal"),
    ]
    path = save(tmp_path / source, record("1", *own), record("2"), record("3"))
    write_results(RESULTS[:3], tmp_path / output, sources=path, scheme=SCHEME, suggestions=True)
    first, second, third = fields_in(tmp_path / output)
    assert first == [
        "=001  1",
        "=245  00$aŽně",
        r"=650  \4$83\c$aFarming",
        rf"=650  \7$84\p$aPšenice$0{URI}$2stw",
        r"=700  1\$aNovák",
        r"=883  0\$84\p$aRubrika$c0.9700$dTODAY",
        r"=910  \\$aLocal",
    ]
    assert second[2:] == [
        r"=650  \7$81\p$aOil, gas$2local",
        r"=883  0\$81\p$aRubrika, to review$c0.5000$dTODAY",
    ]
    assert third == fields_in(path)[2]
    assert [document.labels for document in read_corpus(tmp_path / output)] == [("Farming",), None, None]
    write_results(RESULTS[:3], tmp_path / f"again-{output}", sources=tmp_path / output, scheme=SCHEME)
    assert fields_in(tmp_path / f"again-{output}") == [first, second, third]


@pytest.mark.parametrize(
    ("heading", "added"),
    [
        (field("650", " 7", "aAnother wording", f"0(uri){URI}"), False),
        (field("650", " 7", "awheat.", "2stw"), False),
        (field("651", " 4", "aPšenice"), False),
        (field("650", " 0", "aWheat"), True),
        (field("650", " 7", "aWheat", "xHistory", "2stw"), True),
    ],
)
def test_a_heading_that_the_record_has_is_not_repeated(tmp_path, heading, added):
    path = save(tmp_path / "in.mrc", record("1", heading))
    write_results(RESULTS[:1], tmp_path / "out.mrc", sources=path, scheme=SCHEME)
    [fields] = fields_in(tmp_path / "out.mrc")
    assert (fields[2], len(fields)) == (str(heading), 5 if added else 3)


def test_records_are_made_for_documents_without_a_source(tmp_path):
    write_results(RESULTS, tmp_path / "out.mrc", documents=DOCUMENTS, scheme=SCHEME, marc_source="lcsh")
    records = fields_in(tmp_path / "out.mrc")
    assert records[0][:3] == ["=001  1", "=245  00$aCrops.", rf"=650  \0$81\p$aPšenice$0{URI}"]
    assert [fields[0] for fields in records] == ["=001  1", "=001  2", "=001  3"]


def test_a_damaged_record_does_not_shift_the_others(tmp_path):
    path = tmp_path / "in.mrc"
    path.write_bytes(record("1").as_marc() + b"00042broken\x1d" + record("2").as_marc())
    write_results([RESULTS[2], RESULTS[3], RESULTS[1]], tmp_path / "out.mrc", sources=path, suggestions=True)
    assert [(fields[0], len(fields)) for fields in fields_in(tmp_path / "out.mrc")] == [
        ("=001  1", 2),
        ("=001  2", 4),
    ]


@pytest.mark.parametrize("output", ["out.mrc", "out.xml"])
def test_a_name_cannot_break_out_of_its_subfield(tmp_path, output):
    write_results(
        [*TRAP_RESULTS, Result("1", "filed", [Suggestion("a", "x\x1fzy\x1e\x1d", 1, True)])],
        tmp_path / output,
    )
    records = fields_in(tmp_path / output)
    assert {len(fields) for fields in records} == {4}
    assert "$ax zy$2local" in records[-1][2] and '$a"<script>' in records[-3][2]


def test_what_marc_21_cannot_hold_is_refused(tmp_path):
    path = save(tmp_path / "in.xml", record("1", field("520", "  ", "a" + "word " * 3000)))
    with pytest.raises(RubrikaError, match="Write MARCXML"):
        write_results(RESULTS[:1], tmp_path / "out.mrc", sources=path)


def test_a_full_record_never_comes_back_as_a_brief_one(tmp_path):
    (tmp_path / "in").mkdir()
    path = save(tmp_path / "in/a.mrc", record("1"))
    (tmp_path / "b.txt").write_text("Some text")
    for sources in ["-"], [tmp_path / "in"], [path, tmp_path / "b.txt"]:
        with pytest.raises(RubrikaError, match="MARC"):
            write_results(RESULTS[:1], tmp_path / "out.mrc", sources=sources)


def test_a_persons_headings_are_not_marked_as_a_machines(tmp_path):
    output = tmp_path / "out.mrc"
    write_results(
        RESULTS[:2], output, documents=DOCUMENTS[:2], scheme=SCHEME, decided={"1"}, suggestions=True
    )
    first, second = fields_in(output)
    assert first[2:] == [rf"=650  \7$aPšenice$0{URI}$2stw"]
    assert second[-1].startswith("=883")
    assert [document.labels for document in read_documents(output)] == [(URI,), None]


def test_a_kept_record_is_written_whole_and_left_as_it_was(tmp_path):
    source = save(tmp_path / "in.mrc", record("1", field("500", "  ", "aA note")))
    [document] = read_documents(source, keep_records=True)
    before = document.record.as_marc()
    results = [Result("1", "filed", [Suggestion("wheat", "Wheat", 0.9, True)])]
    write_results(results, output := tmp_path / "out.mrc", documents=[document])
    assert b"A note" in output.read_bytes()
    assert b"Wheat" in output.read_bytes()
    assert document.record.as_marc() == before
    assert next(read_documents(source)).record is None
