"""`mine_rules`, `mine_itemsets` and the command."""

import csv
import io
import json
import re

import pandas as pd
import polars as pl
import pytest
from mlxtend import frequent_patterns

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.errors import RubrikaError
from rubrika.mining.apriori import TooManyError
from rubrika.studies.rules.mining import mine_itemsets, mine_rules
from tests.experts.training_sets import all_scores
from tests.samples import sample_corpus, sample_scheme, write_jsonl

CORPUS = sample_corpus(300)
MONEY = Scheme(
    [
        Rubric("currency"),
        Rubric("dollar", parents=("currency",)),
        Rubric("yen", parents=("currency",)),
        Rubric("chf", {"en": "Swiss franc"}, ("currency",)),
    ]
)


def corpus_of(*rows):
    rows = [(row, None) if isinstance(row, str) else row for row in rows]
    return Corpus([Document(str(number), *row) for number, row in enumerate(rows)])


def mined(corpus, scheme=None, mine=mine_rules, **options):
    return {record.text: record for record in mine(corpus, scheme, language="en", **options)}


def test_the_measures_of_a_worked_example():
    corpus = corpus_of("Taxes rising", "taxes rising", "tax rising", "taxes", "rising", "rising", "x", "y")
    rule = mined(corpus)["taxes => rising"]
    assert (rule.antecedent, rule.consequent, rule.documents) == (("taxes",), ("rising",), 3)
    measures = rule.support, rule.confidence, rule.lift, rule.leverage, rule.all_confidence, rule.bond
    assert measures == pytest.approx((3 / 8, 3 / 4, 6 / 5, 1 / 16, 3 / 5, 3 / 6))


@pytest.mark.parametrize("among", ["terms", "rubrics", "terms-to-rubrics"])
def test_rules_equal_mlxtends(among):
    corpus = Corpus(
        [Document(d.id, d.text, tuple(f"#{x}" for x in d.labels)) for d in CORPUS.documents[:150]]
    )
    words = [set(re.findall(r"\w+", d.text.lower())[-7:]) for d in corpus]
    corpus = corpus_of(*((" ".join(sorted(own)), d.labels) for own, d in zip(words, corpus, strict=True)))
    bags = [
        {*(own if among != "rubrics" else ()), *(d.labels if among != "terms" else ())}
        for own, d in zip(words, corpus, strict=True)
    ]
    table = pd.DataFrame({item: [item in bag for bag in bags] for item in set().union(*bags)})
    itemsets = frequent_patterns.fpgrowth(table, 0.019, use_colnames=True, max_len=3)
    expected = {
        (row.antecedents, row.consequents): pytest.approx((row.support, row.confidence, row.lift))
        for row in frequent_patterns.association_rules(itemsets, min_threshold=0.101).itertuples()
        if among != "terms-to-rubrics"
        or (
            [item[0] for item in row.consequents] == ["#"] and all(item[0] != "#" for item in row.antecedents)
        )
    }
    rules = mined(corpus, among=among, min_support=0.019, min_confidence=0.101, max_share=1).values()
    found = {
        (frozenset(r.antecedent), frozenset(r.consequent)): (r.support, r.confidence, r.lift) for r in rules
    }
    assert found == expected
    assert len(found) > 5


def test_common_words_numbers_and_stop_words_are_left_out_but_keep_their_places():
    corpus = corpus_of(*["bank of 1694 old England"] * 10, *["of"] * 50)
    found = mine_itemsets(corpus, language="en", stop_words=["olds"], window=5)
    assert {one.text for one in found} == {"bank", "england", "bank, england"}
    assert any("over 25%" in note and ": of." in note for note in found.notes)
    assert not mined(corpus, mine=mine_itemsets, stop_words=["old"], window=4, min_size=2)
    assert {"1694", "of"} < mined(corpus, mine=mine_itemsets, numbers=True, max_share=1).keys()


def test_a_taxonomy_lifts_words_and_phrases_but_never_beside_their_ancestor():
    corpus = corpus_of("dollars fell", "the yen fell", "Swiss francs fell", "franc swiss", "rain", "snow")
    assert mined(corpus, taxonomy=MONEY).keys() == {"fell => [currency]", "[currency] => fell"}
    found = mined(corpus, mine=mine_itemsets, taxonomy=MONEY, min_support=0.1)
    assert found["[Swiss franc]"].documents == 1
    for itemset in found.values():
        assert "[currency]" not in itemset.items or not {"dollars", "swiss", "[Swiss franc]"} & set(
            itemset.items
        )
    higher = mined(corpus, mine=mine_itemsets, taxonomy=MONEY, min_support=0.1, level_factor=6)
    assert "yen" in higher and "[currency]" not in higher


def test_multi_level_rules_over_the_scheme():
    pairs = [("wheat", "oil"), ("maize", "gas"), ("wheat", "gas"), ("rates",)]
    corpus = corpus_of(*(("harvest" if len(labels) > 1 else "bank", labels) for labels in pairs))
    assert not mined(corpus, sample_scheme(), among="rubrics")
    rules = mined(corpus, sample_scheme(), among="rubrics", multi_level=True)
    assert rules.keys() == {"Grain => Energy", "Energy => Grain"}
    assert rules["Grain => Energy"].consequent == ("energy",)
    rules = mined(corpus, sample_scheme(), among="terms-to-rubrics", multi_level=True)
    assert rules.keys() == {"harvest => Grain", "harvest => Energy"}


def test_support_may_be_a_share_of_each_rubric():
    corpus = corpus_of(*[("gold", ("metal",))] * 3, *[("wheat", ("grain",))] * 40)
    options = {"among": "terms-to-rubrics", "min_support": 0.5}
    assert mined(corpus, **options).keys() == {"wheat => grain"}
    assert mined(corpus, per_rubric=True, **options).keys() == {"wheat => grain", "gold => metal"}


def test_negative_rules_and_how_they_are_saved():
    corpus = corpus_of(*[("olive", ("food",))] * 5, *[("crude", ("fuel",))] * 4, ("crude", ("food",)))
    assert mined(corpus, negative=True)["olive => not crude"].lift == 0
    assert list(mined(corpus, negative=True, among="rubrics")) == ["food => not fuel", "fuel => not food"]
    rules = mine_rules(corpus, language="en", negative=True, among="terms-to-rubrics")
    assert {rule.text: rule.confidence for rule in rules} == {
        "olive => not fuel": 1,
        "crude => not food": 0.8,
    }
    assert "\nforbid fuel: olive  # 5 of 5" in rules.queries()
    assert "\n# forbid food: crude  # 4 of 5" in rules.queries()
    assert mined(corpus, negative=True, among="terms-to-rubrics", min_lift=4).keys() == {"olive => not fuel"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"window": 6},
        {"window": 20, "occurrences": 2},
        {"taxonomy": Scheme([Rubric("x", {"en": "crude oil"}, synonyms={"en": ("opec", "flour")})])},
    ],
)
def test_each_saved_rule_fires_on_just_the_documents_that_it_was_counted_in(options):
    rules = mine_rules(CORPUS, language="en", among="terms-to-rubrics", min_confidence=0.4, **options)
    saved = re.findall(r"^(\w+): (.*)  # (\d+) of (\d+) documents", rules.queries(), re.MULTILINE)
    assert any(" AND " in query or " NEAR/" in query for _, query, *_ in saved)
    text = "\n".join(f"{number:04}: {query}" for number, (_, query, *_) in enumerate(saved))
    scheme = Scheme(Rubric(f"{number:04}") for number in range(len(saved)))
    model = rubrika.train([], scheme, recipe="rules", settings={"experts.rules.rules": text}, language="en")
    documents = model.pipeline.analyser.analyse([document.text for document in CORPUS])
    for fired, (rubric, _, right, total) in zip(
        all_scores(model.pipeline.experts["rules"], documents).T, saved, strict=True
    ):
        filed = [rubric in document.labels for document in CORPUS]
        assert ((fired[filed] > 0).sum(), (fired > 0).sum()) == (int(right), int(total))
        assert fired.max() == pytest.approx(int(right) / int(total), abs=0.001)


def test_an_explosive_support_is_refused_with_one_that_works():
    options = {"language": "en", "max_share": 1, "max_size": 0, "limit": 5000}
    with pytest.raises(TooManyError, match=r"A support of 0\.001 would give more than 5,000") as refusal:
        mine_rules(CORPUS, min_support=0.001, **options)
    assert f"A min-support of {refusal.value.support:g} works" in str(refusal.value)
    assert len(mine_rules(CORPUS, min_support=refusal.value.support, **options))
    assert any("It was raised" in note for note in mine_rules(CORPUS, **options).notes)
    with pytest.raises(TooManyError, match="No support helps"):
        mine_rules(corpus_of(*[" ".join(f"w{n}" for n in range(40))] * 3), **options)


def test_the_result_does_not_depend_on_the_threads():
    one, two = (list(mine_rules(CORPUS, language="en", among="terms-to-rubrics", threads=n)) for n in (1, 2))
    assert one == two
    assert [rule.bond for rule in one] == sorted((rule.bond for rule in one), reverse=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"among": "rubric"}, "Did you mean 'rubrics'"),
        ({"min_suport": 0.1}, "Did you mean 'min_support'"),
        ({"min_support": 5}, "min_support: Expected `float` <= 1"),
        ({"among": "rubrics"}, "No document has a label"),
        ({"among": "rubrics", "window": 3}, "rubrics have no place"),
        ({"occurrences": 2}, "give a window"),
        ({"multi_level": True}, "give a taxonomy"),
        ({"per_rubric": True}, "terms-to-rubrics"),
        ({"max_size": 1}, "at least 2"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(RubrikaError, match=cause):
        mined(corpus_of("a b"), **options)


@pytest.mark.parametrize("options", [{}, {"negative": True}, {"window": 3}, {"per_rubric": True}])
def test_finding_nothing_is_no_error(options):
    rules = mine_rules(corpus_of(("a b", ("x",))), language="en", among="terms-to-rubrics", **options)
    assert (list(rules), rules[:3], rules.queries()) == ([], [], "")


@pytest.fixture
def filed(tmp_path):
    return write_jsonl(CORPUS, tmp_path / "filed.jsonl")


def test_the_command_gives_the_librarys_rules_in_every_format(cli, filed, tmp_path):
    expected = [rule.text for rule in mine_rules(CORPUS, language="en", window=25)]
    command = "rules", filed, "--language", "en", "--window", 25
    table = cli(*command, "--top", 2)
    assert [line.split("  ")[0] for line in table.out.splitlines()] == ["rule", *expected[:2]]
    assert f"Found {len(expected):,} rules" in table.err
    assert [
        json.loads(line)["text"] for line in cli(*command, "--format", "jsonl").out.splitlines()
    ] == expected
    assert [
        row["text"] for row in csv.DictReader(io.StringIO(cli(*command, "--format", "csv").out))
    ] == expected
    for name, read in (
        ("r.xlsx", lambda path: pl.read_excel(path, engine="openpyxl")),
        ("r.parquet", pl.read_parquet),
    ):
        assert cli(*command, "-o", tmp_path / name).status == 0
        assert read(tmp_path / name)["text"].to_list() == expected


def test_saved_rules_file_unseen_documents(cli, filed, tmp_path):
    rules = tmp_path / "mined.rules"
    cli("rules", filed, "--language", "en", "--among", "terms-to-rubrics", "-o", rules)
    settings = {"experts.rules.rules_file": str(rules)}
    model = rubrika.train([], sample_scheme(), recipe="rules", settings=settings, language="en")
    assert rubrika.evaluate(model, sample_corpus(200, seed=1)).micro_f1 > 0.75


def test_the_command_reads_stop_words_and_keeps_names_as_text(cli, tmp_path):
    filed = write_jsonl(corpus_of(*[("red wine", ("=1+1",))] * 3), tmp_path / "filed.jsonl")
    (tmp_path / "stop.txt").write_text("wines # drinks\n")
    options = "--language", "en", "--among", "terms-to-rubrics", "--stop-words", tmp_path / "stop.txt"
    (row,) = csv.DictReader(io.StringIO(cli("rules", filed, *options, "--format", "csv").out))
    assert (row["antecedent"], row["consequent"]) == ("red", "'=1+1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "rules"], "lead to a rubric"),
        (["--format", "xlsx"], "needs a file"),
        (["-o", "rules.doc"], "implies no format"),
        (["--itemsets", "--negative"], "Only rules can be negative"),
        (["--among", "rubrics", "--multi-level"], "rubrics have parents"),
    ],
)
def test_the_command_refuses(cli, filed, options, cause):
    outcome = cli("rules", filed, "--language", "en", *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_the_command_never_overwrites_its_input(cli, filed):
    assert "would be overwritten" in cli("rules", filed, "-o", filed).err


def test_labels_that_differ_only_in_case_are_one_rubric_as_in_training():
    corpus = corpus_of(*[("a", ("wheat", "grain"))] * 3, ("a", ("Wheat", "grain")))
    rules = mined(corpus, among="rubrics", min_support=0.1)
    assert {text: rule.documents for text, rule in rules.items()} == {
        "wheat => grain": 4,
        "grain => wheat": 4,
    }
