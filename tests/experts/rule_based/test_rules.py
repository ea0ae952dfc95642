"""The query language, and the expert that runs it."""

import operator
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rubrika
from rubrika import Rubric, Scheme
from rubrika.errors import RecipeError
from rubrika.experts.queries.syntax import DEEPEST, LONGEST, QueryError, parse_rules, write_head, write_words
from rubrika.scheme.revision import revise
from tests.experts.training_sets import all_scores, new_expert, training_set
from tests.samples import sample_corpus, sample_scheme, write_jsonl


def degrees(query, texts):
    training = training_set(["something else"], [["r"]])
    expert = new_expert("rules", rules=f"r: {query}").fit(training)
    return all_scores(expert, training.documents.analyser.analyse(texts))[:, 0].tolist()


def from_rules(rules, scheme=None, language="en", **changes):
    changes = {"experts.rules.rules": rules, **changes}
    return rubrika.train([], scheme or sample_scheme(), recipe="rules", settings=changes, language=language)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("banks", {"The BANK.": 1, "banking": 1, "banker": 0, "": 0}),
        ('"crude oil"', {"Crude oils": 1, "oil crude": 0, "crude zyzzyva oil": 0}),
        ("“crude oil” OR «gas»", {"crude oil": 1, "gas": 1, "oil": 0}),
        ("e-mail", {"E-mail": 1, "mail e": 0}),
        ("a OR b AND c", {"a": 1, "b": 0, "c b": 1}),
        ("(a OR b) AND c", {"a": 0, "a c": 1}),
        ("oil NOT olive", {"oil": 1, "olive oil": 0, "tar": 0}),
        ("NOT oil", {"oil": 0, "tar": 1, "": 1}),
        ("ORE OR ANDES OR NOTE OR NEARLY OR or", {"ore": 1, "Andes": 1, "note": 1, "nearly": 1, "or": 1}),
        ("5G OR 1990", {"5g": 1, "in 1990": 1, "1991": 0}),
        ("a NEAR/2 b", {"a x b": 1, "b a": 1, "a x x b": 0}),
        ("a NEAR/2 b NEAR/2 c", {"c a b": 1, "a b x c": 0}),
        ('"a b" NEAR/1 (c OR d)', {"a b d": 1, "c a b": 1, "a b x c": 0}),
        ("(a NEAR/1 b) >= 2", {"a b b a": 1, "a b a": 0}),
        ("bank >= 2", {"bank banks": 1, "bank": 0}),
        ("bank<2", {"bank banks": 0, "bank": 1, "tar": 1}),
        ('("crude oil" OR oil) = 1', {"crude oil": 1, "oil, crude oil": 0}),
        ("bank~4", {"bank": 0.25, "bank " * 9: 1}),
        ("a~2 AND NOT b~4", {"a": 0.5, "a a b": 0.75}),
        ("a^0.3 OR (b~2)^0,8", {"a": 0.3, "a b": 0.4}),
        ("a  # why: reasons\n\n   OR b\nr: c", {"b": 1, "c": 1, "reasons": 0}),
    ],
)
def test_worked_examples(query, expected):
    assert degrees(query, list(expected)) == pytest.approx(list(expected.values()))


RELATIONS = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "=": operator.eq,
    "!=": operator.ne,
}
words = st.sampled_from("bcdf")
groups = st.lists(st.lists(words, min_size=1, max_size=2), min_size=1, max_size=2)


def written(group):
    return "(" + " OR ".join(f'"{" ".join(phrase)}"' for phrase in group) + ")"


def separate_matches(text, matches):
    """Count the shortest runs from the left in which `matches` finds something."""
    count = fresh = 0
    for end in range(1, len(text) + 1):
        if matches(text[fresh:end]):
            count, fresh = count + 1, end
    return count


@st.composite
def counted(draw):
    """Draw something that can be counted, as its text and a plain function that counts it."""
    if draw(st.booleans()):
        group = draw(groups)
        return written(group), lambda text: separate_matches(
            text, lambda run: any("".join(p) in run for p in group)
        )
    near, reach = draw(st.lists(st.sets(words, min_size=1), min_size=2, max_size=3)), draw(st.integers(1, 4))
    query = f" NEAR/{reach} ".join(written(sorted(choice)) for choice in near)
    return f"({query})", lambda text: separate_matches(
        text, lambda run: all(c & set(run[-reach - 1 :]) for c in near)
    )


@st.composite
def queries(draw, depth=3):
    kind = draw(st.sampled_from(["has", "count", "fuzzy", *["AND", "OR", "NOT", "^"] * (depth > 0)]))
    number = draw(st.integers(1, 3))
    if kind in ("has", "count", "fuzzy"):
        (query, count), relation = draw(counted()), draw(st.sampled_from(list(RELATIONS)))
        return {
            "has": (query, lambda text: count(text) > 0),
            "count": (f"{query} {relation} {number}", lambda text: RELATIONS[relation](count(text), number)),
            "fuzzy": (f"{query}~{number}", lambda text: min(1, count(text) / number)),
        }[kind]
    (left, first), (right, second) = draw(queries(depth - 1)), draw(queries(depth - 1))
    return {
        "AND": (f"({left}) AND\n({right})", lambda text: min(first(text), second(text))),
        "OR": (f"({left}) OR {right}", lambda text: max(first(text), second(text))),
        "NOT": (f"NOT ({left})", lambda text: 1 - first(text)),
        "^": (f"({left})^0.{number}", lambda text: first(text) * number / 10),
    }[kind]


TEXTS = ["".join(np.random.default_rng(n).choice(list("bcdfx"), n % 15)) for n in range(60)]


@settings(max_examples=100)
@given(queries())
def test_any_query_means_what_plain_python_says(drawn):
    query, meaning = drawn
    expected = [float(meaning(text)) for text in TEXTS]
    assert degrees(query, [" ".join(text) for text in TEXTS]) == pytest.approx(expected, abs=1e-6)


PIECES = [
    "r: ",
    "force ",
    "a",
    " ",
    "\n",
    "(",
    ")",
    '"',
    " AND ",
    " OR ",
    "NOT ",
    " NEAR/2 ",
    "NEAR",
    "~",
    "^",
    ">=",
    "2",
    "0.5",
    "#",
    ":",
]


@settings(max_examples=400)
@given(st.sampled_from(["", "r: ", "r: a"]), st.lists(st.sampled_from(PIECES) | st.characters(), max_size=10))
def test_any_text_is_parsed_or_refused_at_a_place_in_it(start, pieces):
    source = start + "".join(pieces)
    try:
        rules = parse_rules(source)
    except QueryError as error:
        assert 1 <= error.column <= len(source.split("\n")[error.line - 1]) + 1
    else:
        assert [rule.text for rule in parse_rules("\n".join(rule.text for rule in rules))] == [
            r.text for r in rules
        ]


@given(st.text(min_size=1).filter(str.strip), st.text(), st.sampled_from(["", "force", "forbid"]))
def test_any_rubric_and_phrase_can_be_written(rubric, phrase, order):
    (rule,) = parse_rules(f"{write_head(rubric, order)} {write_words(phrase)}")
    assert (rule.rubric, rule.order) == (" ".join(rubric.split()), order)
    assert "operands" not in rule.query._fields


@pytest.mark.parametrize(
    ("head", "rubric", "order"),
    [
        ("Interest rates :", "Interest rates", ""),
        ("  FORCE role::program:", "role::program", "force"),
        ("forbid http://example.org/a#b:", "http://example.org/a#b", "forbid"),
        ("gnd:4001-2:", "gnd:4001-2", ""),
        ('"force majeure":', "force majeure", ""),
        ("force:", "force", ""),
    ],
)
def test_rubrics_are_written_as_they_are(head, rubric, order):
    assert parse_rules(f"{head} word")[0][:2] == (rubric, order)


@pytest.mark.parametrize(
    ("rule", "column", "cause"),
    [
        ("oil: crude oil", 12, "an operator is missing"),
        ("oil: crude and oil", 12, "in capitals: AND"),
        ("oil: crude AND", 15, "a word, a phrase or a bracket is missing"),
        ("oil: crude AND OR tar", 16, "a word, a phrase or a bracket is missing"),
        ("oil:", 5, "a word, a phrase or a bracket is missing"),
        ("oil: (crude OR (tar)", 6, "never closed"),
        ("oil: crude)", 11, "never opened"),
        ('oil: "crude oil', 6, "no partner"),
        ("oil: petro*", 11, "no wildcards"),
        ("oil: crude, tar", 11, "write OR"),
        ("oil: a NEAR b", 8, "needs a distance"),
        ("oil: a NEAR/2 b NEAR/3 c", 17, "one distance"),
        ("oil: (a AND b) NEAR/3 c", 16, "not to AND"),
        ("oil: (NOT a) > 2", 14, "not to NOT"),
        ("oil: a >= many", 11, "a number is missing"),
        ("oil: a >= 1.5", 11, "whole number"),
        ("oil: a~0", 8, "1 or more"),
        ("oil: a^2", 8, "from 0 to 1"),
        ("oil: a~2^0.5", 9, "only one of"),
        ("oil crude", 1, "start a new rule with its rubric and a colon"),
        ("force oill: crude", 7, "no rubric 'oill'. Did you mean 'oil'"),
        ("oil: crude OR ---", 15, "no word here"),
        ("oil: " + "(" * (DEEPEST + 1) + "a" + ")" * (DEEPEST + 1), 6 + DEEPEST, "nest more than 40"),
    ],
)
def test_errors_point_at_the_place(rule, column, cause):
    training = training_set(["wheat", "oil"], [["wheat"], ["oil"]])
    with pytest.raises(QueryError, match=cause) as error:
        new_expert("rules", rules=f"# Grain\r\nwheat: durum\r\n{rule}\r\nwheat: flour").fit(training)
    message, excerpt, pointer = str(error.value).split("\n")
    assert message.startswith(f"Rules, line 3, column {column}: ")
    assert excerpt[pointer.index("^") :] == rule[column - 1 :][:50]


def test_limits():
    assert degrees("(NOT " * DEEPEST + "a" + " AND b OR c)" * DEEPEST, ["c"]) == [1]
    assert degrees(" OR ".join(f"w{n}" for n in range(3000)), ["w2999", "w3000"]) == [1, 0]
    with pytest.raises(QueryError, match="is the limit"):
        parse_rules(" " * (LONGEST + 1))


def test_ambiguous_rubrics_and_missing_rules_are_refused():
    scheme = Scheme(
        [Rubric("1", {"en": "Force majeure"}), Rubric("2", {"en": "Banks"}), Rubric("3", {"en": "Banks"})]
    )
    with pytest.raises(QueryError, match="is itself a rubric"):
        from_rules("Force majeure: flood", scheme)
    with pytest.raises(QueryError, match="fits several rubrics: 2, 3"):
        from_rules("banks: bank", scheme)
    with pytest.raises(RecipeError, match="has no rules"):
        from_rules("# nothing yet")


def test_rules_need_no_documents_and_explain_themselves(tmp_path):
    rules = "Crude oil: barrel~4  # fuzzy\nforce wheat: durum\nforbid wheat: pasta\nforce gas: methane~4"
    from_rules(rules).save(tmp_path / "m.rubrika")
    model = rubrika.load(tmp_path / "m.rubrika")
    texts = ["barrel", "two barrels, one barrel", "Durum", "durum pasta", "methane", "methane methane"]
    results = model.classify(texts, explain=True)
    assert [result.assigned for result in results] == [[], ["oil"], ["wheat"], [], [], ["gas"]]
    assert (results[2].status, results[2].rubrics[0].score) == ("filed", 1)
    (cue,) = results[1].rubrics[0].reason.rules
    assert (cue.text, cue.places) == ("Crude oil: barrel~4", [(4, 11), (17, 23)])
    grown = model.with_scheme(revise(model.scheme, Scheme([*model.scheme, Rubric("art", {"en": "Art"})])))
    assert [result.assigned for result in grown.classify(texts)] == [result.assigned for result in results]
    script = (
        "import sys, rubrika; rubrika.load(sys.argv[1]).classify('durum'); sys.exit('lark' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "m.rubrika"]).returncode == 0


def test_words_match_in_every_form_of_the_language():
    model = from_rules('wheat: "озимая пшеница"', language="ru")
    assert model.classify("Урожай озимой пшеницы")[0].assigned == ["wheat"]


def test_rules_leave_other_rubrics_to_the_other_experts():
    settings = {"experts.rules.rules": "oil: barrel"}
    model = rubrika.train([], sample_scheme(), settings=settings, language="en")
    assert [r.assigned for r in model.classify(["Wheat, wheat and more wheat", "A barrel"])] == [
        ["wheat"],
        ["oil"],
    ]


@pytest.mark.parametrize("single", [False, True])
def test_one_option_adds_rules_to_the_default_recipe(single, cli, tmp_path):
    (tmp_path / "house.rules").write_text("force art: zyzzyva\nforbid wheat: quokka\n", encoding="utf-16")
    ids = ["wheat", "maize", "oil", "gas", "rates", "shares", "art", *(f"spare{n}" for n in range(100))]
    (tmp_path / "scheme.csv").write_text("id,name\n" + "".join(f"{id_},{id_}\n" for id_ in ids))
    corpus = write_jsonl(sample_corpus(150, single=single), tmp_path / "filed.jsonl")
    options = ("--rules", tmp_path / "house.rules", "--scheme", tmp_path / "scheme.csv")
    assert cli("train", corpus, *options, "--language", "en", "-o", tmp_path / "m.rubrika").status == 0
    text = "Officials said the wheat harvest and flour milling were higher this week"
    texts = [
        text,
        f"{text} zyzzyva",
        f"{text} quokka",
        "Lorem ipsum dolor sit amet zyzzyva " + "qwertz asdfg " * 30,
    ]
    plain, forced, forbidden, foreign = rubrika.load(tmp_path / "m.rubrika").classify(texts)
    assert plain.assigned == ["wheat"]
    assert forced.assigned == (["art"] if single else ["art", "wheat"])
    assert "wheat" not in forbidden.assigned
    assert "art" in foreign.assigned
