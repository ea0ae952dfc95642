import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.decoding import DamagedLine, decode, text_lines
from rubrika.inputs.opening import open_input, read_bytes, wrap_stream

SHORT = {
    "cp1250": ["Pšenice", "Úrokové sazby", "Žito a ječmen", "Dějiny českých zemí", "Příliš žluťoučký kůň"],
    "cp1251": ["Нефть", "Урожай зерна", "Цена на газ", "История России", "Съешь ещё этих булок"],
    "cp1252": ["Les élèves à la bibliothèque", "Straße und Brücke", "Läntinen käytävä", "It’s €5 – a “deal”"],
    "koi8-r": ["Урожай пшеницы в этом году вырос"],
    "iso-8859-2": ["Sklizeň pšenice a žita byla letos lepší"],
}


def lines_of(data, encoding=None):
    return list(text_lines(wrap_stream(io.BytesIO(data), "x.csv"), encoding))


@pytest.mark.parametrize(("encoding", "text"), [(key, text) for key in SHORT for text in SHORT[key]])
def test_a_short_file_in_a_code_page_reads_like_a_clean_one(encoding, text):
    clean = f"id,text,labels\n1,{text},a\n"
    assert "".join(lines_of(clean.encode(encoding))) == clean


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_unicode_forms_and_line_ends(encoding, end):
    data = f"id,text{end}1,Ж kůň{end}".encode(encoding)
    assert lines_of(data) == ["id,text\n", "1,Ж kůň\n"]
    assert decode(data, "x") == "id,text\n1,Ж kůň\n"


def test_an_accent_after_megabytes_of_ascii():
    data = ("plain text\n" * 200_000 + "Dějiny českých zemí\n").encode("cp1250")
    assert lines_of(data)[-1] == "Dějiny českých zemí\n"
    assert decode(data, "x").endswith("Dějiny českých zemí\n")


def test_one_damaged_byte_does_not_garble_utf8():
    first, second = lines_of("příliš žluťoučký\n".encode() + b"a\xe8b\n")
    assert (first, type(first), type(second)) == ("příliš žluťoučký\n", str, DamagedLine)


def test_a_given_encoding_wins():
    assert lines_of("Нефть".encode("cp866"), "cp866") == ["Нефть"]
    assert lines_of("id,kůň".encode("utf-16-be"), "UTF16") == ["id,kůň"]


@given(
    st.lists(st.text("abž Ж\u2028", min_size=1), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(1, 9),
)
def test_lines_do_not_depend_on_where_chunks_end(lines, end, encoding, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "MEGABYTE", chunk)
        found = lines_of("".join(line + end for line in lines).encode(encoding))
    assert found == [line + "\n" for line in lines]


def test_gzip_is_known_by_content_and_may_have_several_members(tmp_path):
    (tmp_path / "a.csv").write_bytes(gzip.compress(b"one ") + gzip.compress(b"two"))
    (tmp_path / "b.gz").write_bytes(b"unpacked by the browser")
    assert read_bytes(tmp_path / "a.csv") == b"one two"
    assert read_bytes(tmp_path / "b.gz") == b"unpacked by the browser"


def test_unpacked_size_is_refused_on_opening(tmp_path):
    part = gzip.compress(b"a line\n" * (1 << 20))
    (tmp_path / "big.gz").write_bytes(part * 100)
    with pytest.raises(InputError, match=r"big\.gz: unpacks to over 256 MB"), open_input(tmp_path / "big.gz"):
        pass
    (tmp_path / "small.gz").write_bytes(part)
    assert len(read_bytes(tmp_path / "small.gz")) == 7 << 20


def test_a_line_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", limits.MEGABYTE)
    with pytest.raises(InputError, match="limit of 1 MB for one document"):
        lines_of(b"a" * (3 * limits.MEGABYTE))
