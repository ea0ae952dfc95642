import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score
from sklearn.preprocessing import MultiLabelBinarizer

import rubrika
from rubrika.studies.winnow_thesis.config import read_config
from rubrika.studies.winnow_thesis.experiment import FIELDS, run_experiments
from rubrika.studies.winnow_thesis.plot import draw_sweep
from tests.samples import sample_corpus, write_jsonl

CONFIG = """\
; A comment
[train]
train.jsonl
[test]
test.jsonl ; another
[stoplist]
[variables]
minDocumentLength = 0
alfa = 1.2;1.3
verbose = false
"""


@pytest.fixture
def config(tmp_path):
    write_jsonl(sample_corpus(200), tmp_path / "train.jsonl")
    write_jsonl(sample_corpus(80, seed=1), tmp_path / "test.jsonl")
    (tmp_path / "stop.txt").write_text("the of\nand | a remark\nofficial\n")
    (tmp_path / "config.ini").write_text(CONFIG)
    return tmp_path / "config.ini"


def lines_of(outcome):
    assert outcome.status == 0, outcome.err
    return [dict(zip(FIELDS, line.split("\t"), strict=True)) for line in outcome.out.splitlines()]


def story(number, split, topics, words, seen="YES"):
    labels = "".join(f"<D>{topic}</D>" for topic in topics)
    return (
        f'<REUTERS TOPICS="{seen}" LEWISSPLIT="{split}" NEWID="{number}"><TOPICS>{labels}</TOPICS>'
        f"<TEXT><TITLE></TITLE><BODY>{words}</BODY></TEXT></REUTERS>\n"
    )


def test_prints_one_line_of_23_fields(cli, config):
    outcome = cli("experiment", config, "beta=0.8", "WEIGHTTYPE=Sqrt")
    (line,) = lines_of(outcome)
    assert len(FIELDS) == 23
    assert list(line.values())[2:15] == "200 80 6 none sqrt 1.2 0.8 1 90 none true 0 20".split()  # noqa: SIM905
    assert "Round" not in outcome.err


def test_figures_are_scikit_learns_for_the_same_model(cli, config):
    (line,) = lines_of(cli("experiment", config, "minDocuments=44"))
    settings = {"features": {"strength": "binary"}, "promotion": 1.2, "shuffle": False}
    train, test = sample_corpus(200), sample_corpus(80, seed=1)
    recipe = {"analyser": {"stemmer": "porter"}, "experts": {"winnow": settings}}
    results = rubrika.train(train, recipe=recipe, language="en").classify(test)
    binariser = MultiLabelBinarizer()
    large = binariser.fit_transform(doc.labels for doc in train).sum(0) >= 44
    assert 1 < large.sum() < len(large)
    truth, assigned = (
        binariser.transform(rows) for rows in ([d.labels for d in test], [r.assigned for r in results])
    )
    expected = [
        100 * measure(truth, assigned, average=average, labels=labels)
        for labels in (None, np.flatnonzero(large))
        for average in ("micro", "macro")
        for measure in (precision_score, recall_score)
    ]
    assert [float(value) for value in list(line.values())[15:]] == pytest.approx(expected, abs=1e-3)


def test_the_log_shows_each_round(cli, config):
    outcome = cli("experiment", config, "verbose=true", "maxRounds=2", "minPrecision=100")
    (line,) = lines_of(outcome)
    assert line["rounds"] == "2"
    assert f"Round 2: precision {line['trainingPrecision']}%" in outcome.err


def test_tries_config_ini_by_default(cli, config, monkeypatch):
    monkeypatch.chdir(config.parent)
    assert lines_of(cli("experiment", "alfa=1.4"))[0]["alfa"] == "1.4"
    config.unlink()
    assert "no config.ini" in cli("experiment").err


def test_other_section_names_are_taken_by_position(config):
    text = "[trénink]\r\nfile=tr*.jsonl\r\n[testy]\r\nfile = test.jsonl\r\n"
    text += "[stop]\r\nstop.txt\r\n[proměnné]\r\nalpha=1.5"
    config.write_bytes(text.encode("utf-8-sig"))
    (setup,) = read_config(config)
    assert [files[0].name for files in setup[:3]] == ["train.jsonl", "test.jsonl", "stop.txt"]
    assert setup.variables.alfa == 1.5


def test_length_is_measured_without_stop_words_and_non_letters(cli, config):
    texts = {"U.S. wheat exports": "a", "the wheat of officials 1987": "a", "crude oil barrel": "b"}
    corpus = [rubrika.Document(text, text, (label,)) for text, label in texts.items()]
    for name in ("train.jsonl", "test.jsonl"):
        write_jsonl(corpus, config.parent / name)
    stop_lists = f"stopList=none,{config.parent / 'stop.txt'}"
    lines = lines_of(cli("experiment", config, "minDocumentLength=3", stop_lists))
    assert [(line["stopList"], line["trainingDocuments"], line["testDocuments"]) for line in lines] == [
        ("none", "3", "3"),
        ("stop.txt", "2", "2"),
    ]
    assert lines_of(cli("experiment", config, "minDocumentLength=4"))[0]["trainingDocuments"] == "1"


def test_named_splits_draw_on_both_lists_and_untested_rubrics_count_as_zero(cli, tmp_path):
    first = [story(1, "TRAIN", ["wheat"], "wheat flour"), story(2, "TEST", ["wheat"], "wheat flour")]
    second = [story(3, "TRAIN", ["oil"], "crude oil"), story(4, "TRAIN", [], "no news", "NO")]
    (tmp_path / "reut2-000.xml").write_text("".join(first))
    (tmp_path / "reut2-001.xml").write_text("".join(second))
    (tmp_path / "c.ini").write_text("[train]\nreut2-000.xml\n[test]\nreut2-001.xml\n")
    lewis, apte, files = lines_of(
        cli("experiment", tmp_path / "c.ini", "splitUsed=lewis,apte,none", "minDocumentLength=0")
    )
    sizes = [(line["trainingDocuments"], line["testDocuments"]) for line in (lewis, apte, files)]
    assert sizes == [("3", "1"), ("2", "1"), ("2", "1")]
    assert (apte["microR"], apte["macroR"], apte["largeMacroR"]) == ("100.000", "50.000", "0.000")


def test_a_sweep_runs_every_combination_and_draws_it(cli, config):
    sweep = ["useBalanced=true,false", "alfa=1.3,1.1,1.2", "beta=2-alfa"]
    header, *lines = lines_of(
        cli("experiment", config, *sweep, "--header", "--plot", config.parent / "a.png")
    )
    assert tuple(header.values()) == FIELDS
    assert {(line["alfa"], line["beta"], line["useBalanced"]) for line in lines} == {
        (alfa, beta, balanced)
        for alfa, beta in (("1.1", "0.9"), ("1.2", "0.8"), ("1.3", "0.7"))
        for balanced in ("true", "false")
    }
    assert (config.parent / "a.png").read_bytes().startswith(b"\x89PNG")
    axes = draw_sweep(list(run_experiments(read_config(config, sweep)))).axes[0]
    balanced = sorted(
        (line for line in lines if line["useBalanced"] == "true"), key=lambda line: line["alfa"]
    )
    assert axes.get_xlabel() == "alfa"
    assert axes.lines[0].get_ydata() == pytest.approx(
        [(float(line["microP"]) + float(line["microR"])) / 2 for line in balanced], abs=1e-3
    )


@pytest.mark.parametrize("sweep", ["alfa=1.1", "weightType=binary,sqrt"])
def test_draws_one_run_or_named_values(cli, config, sweep):
    assert cli("experiment", config, sweep, "--plot", config.parent / "a.svg").status == 0
    assert "<svg" in (config.parent / "a.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["alfa=1,1"], "write decimals with a point"),
        (["alfa=nan"], "alfa cannot be 'nan'"),
        (["alfa=2.5", "beta=2-alfa"], "beta cannot be"),
        (["maxRound=3"], "Did you mean 'maxRounds'?"),
        (["weightType=sqr"], "Did you mean 'sqrt'?"),
        (["alfa"], "write key=value"),
        (["thetaMinus=2"], "between thetaMinus and thetaPlus"),
        (["stopList=absent.txt"], "absent.txt"),
        (["minDocumentLength=999"], "Lower minDocumentLength"),
        (["splitUsed=apte"], "only Reuters-21578 has splits"),
        (["--plot", "a.docx"], ".png"),
        ([f"{key}={','.join('1' * 30)}" for key in ("theta", "maxRounds", "minDocuments")], "27,000 runs"),
    ],
)
def test_names_what_is_wrong_with_an_argument(cli, config, arguments, message):
    outcome = cli("experiment", config, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train.jsonl", "line 1: this stands before any section"),
        ("[train]\ntrain.jsonl", "no file is listed under [test]"),
        ("[train]\nabsent.xml", "line 2: no file for [train] is called 'absent.xml'"),
        (CONFIG + "[more]", "line 11: [more] would be a second [variables]"),
        (CONFIG + "theta = high", "line 11: theta cannot be 'high'"),
    ],
)
def test_names_the_line_that_is_wrong(cli, config, text, message):
    config.write_text(text)
    outcome = cli("experiment", config)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.shared
def test_reaches_the_thesis_on_the_apte_split(cli, shared, tmp_path):
    files = shared / "corpora/reuters21578/reut2-*"
    (tmp_path / "c.ini").write_text(f"[train]\n{files}\n[test]\n{files}")
    variables = "splitUsed=apte", "minDocumentLength=0", "weightType=sqrt"
    (line,) = lines_of(cli("experiment", tmp_path / "c.ini", *variables))
    assert (line["trainingDocuments"], line["testDocuments"]) == ("9603", "3299")
    assert (float(line["microP"]) + float(line["microR"])) / 2 > 76.7
