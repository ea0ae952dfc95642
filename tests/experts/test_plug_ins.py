"""Experts and combiners from other packages, and experts under other keys."""

import subprocess
import sys

import pytest

import rubrika
from rubrika import Rubric, Scheme
from rubrika.experts.linear.rocchio import Rocchio
from rubrika.experts.registry import EXPERTS
from rubrika.testing import check_expert
from tests.samples import sample_corpus, sample_scheme, write_jsonl

MODULE = """
from rubrika.combiners.logistic import Logistic
from rubrika.experts.linear.rocchio import Rocchio

class Average(Rocchio): ...
class Blend(Logistic): ...
"""
ENTRY_POINTS = """
[rubrika.experts]
average = sample_methods:Average
broken = sample_methods:Absent
svm = sample_methods:Absent
[rubrika.combiners]
blend = sample_methods:Blend
"""


@pytest.fixture
def with_package(tmp_path):
    """Run the command where a package of plug-ins is installed."""
    (tmp_path / "sample_methods.py").write_text(MODULE)
    info = tmp_path / "sample_methods-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: sample-methods\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    write_jsonl(sample_corpus(80), tmp_path / "filed.jsonl")

    def run(*arguments):
        command = [sys.executable, "-m", "rubrika", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_plug_in_trains_and_classifies_and_is_named_where_it_is_missing(with_package, tmp_path):
    (tmp_path / "own.toml").write_text('[experts.average]\n[experts.svm]\n[combiner]\nmethod = "blend"\n')
    assert with_package("train", "filed.jsonl", "--recipe", "own.toml", "-o", "m.rubrika").returncode == 0
    assert "wheat" in with_package("classify", "m.rubrika", "--text", "The durum harvest of flour").stdout
    with pytest.raises(rubrika.RubrikaError, match="'average' from the package 'sample-methods'"):
        rubrika.load(tmp_path / "m.rubrika")


def test_a_broken_plug_in_is_named(with_package):
    outcome = with_package("train", "filed.jsonl", "--recipe", "broken", "-o", "m.rubrika")
    assert outcome.returncode == 2
    assert "Install sample-methods again" in outcome.stderr


def test_a_method_is_never_taken_for_an_import_path():
    with pytest.raises(rubrika.RubrikaError, match="unknown expert"):
        rubrika.train(sample_corpus(9), recipe={"experts": {"own": {"method": "linear.rocchio:Rocchio"}}})


class Sound(Rocchio): ...


class Leaking(Rocchio):
    def without_fold(self, training, fold):
        return self


def test_check_expert_passes_a_sound_expert_and_names_the_fault_of_another():
    names = list(EXPERTS)
    check_expert(Sound)
    with pytest.raises(
        AssertionError, match=r"checks: held out scores do not see the labels of their fold\.$"
    ):
        check_expert(Leaking)
    assert list(EXPERTS) == names


def test_the_names_expert_works_under_any_key():
    def score_of_added_rubric(key):
        recipe = {"experts": {"svm": {}, key: {"method": "names"}}}
        model = rubrika.train(sample_corpus(120), sample_scheme(), recipe=recipe, language="en")
        grown = model.with_scheme(
            Scheme([*model.scheme, Rubric("sun", {"en": "Solar power"})], keep_order=True)
        )
        (result,) = grown.classify("Solar power prices, the company said today", top=10)
        return next(one.score for one in result.rubrics if one.id == "sun")

    assert score_of_added_rubric("lexical") == pytest.approx(score_of_added_rubric("names"))
    assert score_of_added_rubric("lexical") > 0.15
