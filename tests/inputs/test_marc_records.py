import random

import pymarc
import pytest

from rubrika import RubrikaError, read_documents
from rubrika.inputs.marc.reading import marc_records
from rubrika.inputs.marc.record import MarcRecord
from tests.scheme.catalogues import record, save

BOOK = record(
    "001 7",
    "008 240325s2023    xr            000 0 cze d",
    "082 04 $a598/.2$223",
    "245 10 $6880-01$aŽito /$cJan Novák.",
    "650 _7 $81\\p$0(DE-588)1-1$aBank$gMöbel$2gnd",
    "880 10 $6245-01$aРожь",
    "883 1_ $81\\p$aA program",
)


def test_a_record_is_what_pymarc_makes_of_it(tmp_path):
    [found] = marc_records(path := save(tmp_path / "a.mrc", BOOK))
    [theirs] = pymarc.MARCReader(path.read_bytes())
    assert found.as_marc() == path.read_bytes()
    # Older desks stored pymarc's JSON.
    assert found.as_dict() == theirs.as_dict() and MarcRecord.from_dict(theirs.as_dict()) == found


def test_a_directory_in_another_order_than_the_fields(tmp_path):
    data = BOOK.as_marc()
    (path := tmp_path / "a.mrc").write_bytes(data[:24] + data[36:48] + data[24:36] + data[48:])
    [found] = marc_records(path)
    assert [(tag, content[:6]) for tag, content in found.fields[:2]] == [("008", "240325"), ("001", "7")]


def test_marc8_keeps_its_marks_and_starts_each_subfield_in_latin(tmp_path):
    title = b"\x88The \x89\x1b(Nrov\x1fbx"
    data = (
        record("245 00 $a" + "~" * len(title), "500 __ $aplain").as_marc().replace(b"~" * len(title), title)
    )
    (path := tmp_path / "a.mrc").write_bytes(data[:9] + b" " + data[10:])
    [found] = marc_records(path)
    assert found.fields == [("245", "00\x1fa\x98The \x9cРОЖ\x1fbx"), ("500", "  \x1faplain")]


@pytest.mark.parametrize("suffix", ["mrc", "xml"])
def test_any_damage_gives_documents_or_a_message(tmp_path, suffix):
    rng, path = random.Random(1), save(tmp_path / f"a.{suffix}", BOOK, BOOK)
    sound, outcomes = path.read_bytes(), set()
    for _ in range(400):
        data = bytearray(sound)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 3)] = rng.choice(
                [b"", b"\x1f", b"\x1e", b"\x1b", b" ", b"0", b"a", b"."]
            )
        path.write_bytes(data)
        try:
            documents = list(read_documents(path, keep_records=True))
        except RubrikaError:
            continue
        for document in documents:
            outcomes.add(document.error is None)
            if document.record:
                data = document.record.as_marc()
                assert (int(data[:5]), data.count(b"\x1e")) == (len(data), len(document.record.fields) + 1)
    assert outcomes == {True, False}
