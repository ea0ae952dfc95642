import lzma
import tempfile

import platformdirs
import py3langid
import pytest

from rubrika.text import identifier

TEXTS = ["Vláda včera přijala nový zákon.", "The cabinet passed a new law today.", "Пшеница", ""]


@pytest.fixture(scope="module")
def expected():
    return list(map(py3langid.rank, TEXTS))


@pytest.fixture
def rank_anew(tmp_path, monkeypatch):
    """Rank the texts as a new process would, with its cache in `tmp_path` and no temporary folder."""
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    monkeypatch.setattr(identifier, "_tables", identifier._tables.__wrapped__)
    return lambda: list(map(identifier.language_identifier.__wrapped__().rank, TEXTS))


def test_it_is_the_librarys_and_is_unpacked_once(expected, rank_anew, monkeypatch):
    assert rank_anew() == expected
    monkeypatch.delattr(lzma, "decompress")
    assert rank_anew() == expected


@pytest.mark.parametrize("left", [0, 50, 5000])
def test_a_table_that_was_cut_short_is_made_again(expected, rank_anew, tmp_path, left):
    rank_anew()
    (table,) = tmp_path.rglob("nextmove.npy")
    whole = table.read_bytes()
    table.write_bytes(whole[:left])
    assert rank_anew() == expected
    assert table.read_bytes() == whole


def test_it_works_where_nothing_can_be_written(expected, rank_anew, tmp_path):
    (tmp_path / "cache").touch()
    assert rank_anew() == expected


def test_it_works_for_a_user_without_a_home(expected, rank_anew, monkeypatch):
    def homeless(*_, **__):
        raise RuntimeError("could not determine the home directory")

    monkeypatch.setattr(platformdirs, "user_cache_path", homeless)
    assert rank_anew() == expected
