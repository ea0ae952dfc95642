from collections import Counter

import pytest

from rubrika.cli.demo_corpus import AREAS, read_standard_library
from rubrika.errors import InputError


def test_every_module_has_distinct_docstrings_under_its_area():
    corpus = read_standard_library()
    sizes = Counter(corpus.labels())
    assert set(sizes) == {module for modules in AREAS.values() for module in modules}
    assert min(sizes.values()) >= 15
    assert len({doc.id for doc in corpus}) == len({doc.text for doc in corpus}) == len(corpus)
    assert corpus.scheme["random"].parents == ("numbers-and-dates",)


def test_source_is_read_but_never_run(tmp_path):
    functions = "".join(
        f'def f{n}():\n    """Return the letter {chr(0x4E00 + n)}\n    to the caller."""\n'
        for n in range(100)
    )
    (tmp_path / "_pydatetime.py").write_text(f"raise SystemExit\n{functions}", encoding="utf-8")
    (tmp_path / "unittest" / "test").mkdir(parents=True)
    (tmp_path / "unittest" / "test" / "bad.py").write_text("not Python at all")
    corpus = read_standard_library(tmp_path)
    assert len(corpus) == 100
    assert (corpus[0].id, corpus[0].text) == ("_pydatetime.py:3", "Return the letter 一 to the caller.")
    assert set(corpus.labels()) == {"datetime"}


def test_a_python_without_source_is_explained(tmp_path):
    with pytest.raises(InputError, match="no source"):
        read_standard_library(tmp_path)
