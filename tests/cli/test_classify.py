import csv
import io
import json
import signal
import subprocess
import sys
import time

import msgspec
import pymarc
import pytest

from rubrika import Scheme
from tests.samples import sample_corpus, write_jsonl
from tests.scheme.catalogues import lines_in, save

WHEAT = "The market report said wheat flour and the durum harvest were higher this year."
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def start(*arguments, **options):
    command = [sys.executable, "-m", "rubrika", "classify", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


@pytest.fixture(scope="module")
def backlog(tmp_path_factory):
    return write_jsonl(sample_corpus(30, seed=1), tmp_path_factory.mktemp("backlog") / "backlog.jsonl")


@pytest.fixture(scope="module")
def long_backlog(tmp_path_factory):
    return write_jsonl(sample_corpus(20_000, seed=2), tmp_path_factory.mktemp("backlog") / "long.jsonl")


def test_json_lines_are_the_models_results(cli, model, model_path, backlog):
    status, out, err = cli("classify", model_path, backlog, "--format", "jsonl", "--top", 3, "--threads", 1)
    assert status == 0 and "30 documents: " in err
    assert lines_of(out) == msgspec.to_builtins(model.classify(sample_corpus(30, seed=1).documents, top=3))


def test_typed_texts_give_a_table_with_reasons(cli, model_path):
    status, out, _ = cli("classify", model_path, "--text", WHEAT, "--text", "?!", "--explain")
    _, first, reason, *_, last = out.splitlines()
    assert status == 0
    assert first.split()[-3:] == ["yes", "wheat", "Wheat"] and "for: " in reason
    assert last.split() == ["2", "out_of_domain"]


@pytest.mark.parametrize("arguments", [["-"], []])
def test_standard_input(cli, model_path, monkeypatch, arguments):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WHEAT.encode())))
    [line] = lines_of(cli("classify", model_path, *arguments, "--format", "jsonl").out)
    assert line["rubrics"][0]["id"] == "wheat"


def test_names_come_in_the_language_asked_for(cli, model, tmp_path):
    named = (
        msgspec.structs.replace(each, names=each.names | {"cs": f"cs {each.id}"}) for each in model.scheme
    )
    model.with_scheme(Scheme(named, keep_order=True)).save(path := tmp_path / "m.rubrika")
    assert "cs wheat" in cli("classify", path, "--text", WHEAT, "--language", "cs").out
    _, out, err = cli("classify", path, "--text", WHEAT, "--language", "fi")
    assert "Wheat" in out and "no names in 'fi'" in err


def test_a_promise_is_applied(cli, model, model_path, backlog):
    out = cli("classify", model_path, backlog, "--format", "jsonl", "--precision", 0.9999).out
    expected = model.with_promise(precision=0.9999).classify(sample_corpus(30, seed=1).documents)
    assert lines_of(out) == msgspec.to_builtins(expected)
    assert "filed" not in {result.status for result in expected}


def test_an_unreadable_document_keeps_its_place(cli, model_path, tmp_path):
    good = json.dumps({"text": WHEAT})
    (tmp_path / "in.jsonl").write_text(f'{good}\n{{"text": broken\n{good}\n')
    status, _, err = cli("classify", model_path, tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl")
    lines = lines_of((tmp_path / "out.jsonl").read_text())
    assert status == 1 and "in.jsonl, line 2" in err and "1 unreadable" in err
    assert [line["status"] == "unreadable" for line in lines] == [False, True, False]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_own_table_comes_back_with_columns(cli, model_path, tmp_path):
    (tmp_path / "in.csv").write_text(f"shelf,story\n007,{WHEAT}\n")
    out = cli("classify", model_path, tmp_path / "in.csv", "--text-column", "story", "--keep-columns").out
    [row] = csv.DictReader(io.StringIO(out))
    assert (row["shelf"], row["story"], row["rubrika_rubrics"]) == ("007", WHEAT, "wheat")


def test_marc_in_marc_out(cli, model_path, tmp_path):
    record = pymarc.Record(force_utf8=True)
    record.add_field(pymarc.Field("520", [" ", " "], [pymarc.Subfield("a", WHEAT)]))
    (tmp_path / "in.mrc").write_bytes(record.as_marc())
    assert (
        cli(
            "classify",
            model_path,
            tmp_path / "in.mrc",
            "-o",
            tmp_path / "o.mrc",
            "--marc-source",
            "x",
            "--suggestions",
        ).status
        == 0
    )
    [found] = pymarc.MARCReader((tmp_path / "o.mrc").read_bytes())
    assert (found["520"]["a"], found["650"]["a"], found["650"]["2"]) == (WHEAT, "Wheat", "x")


def test_annif_files_beside_the_documents(cli, model_path, tmp_path):
    (tmp_path / "a.txt").write_text(WHEAT)
    for _ in range(2):
        assert cli("classify", model_path, tmp_path, "--format", "annif", "-o", tmp_path).status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.annif", "a.txt"]
    assert (tmp_path / "a.annif").read_text().startswith("<wheat>\tWheat\t")


def test_bad_input_exits_with_2_and_writes_nothing(cli, model_path, backlog, tmp_path):
    before = backlog.read_bytes(), model_path.read_bytes()
    (empty := tmp_path / "empty.csv").touch()
    for arguments, words in [
        ([backlog, "-o", backlog], "among the inputs"),
        ([backlog, "-o", model_path, "--format", "csv"], "among the inputs"),
        ([backlog, "-o", tmp_path / "no/folder/out.csv"], "out.csv"),
        ([backlog, "--format", "cvs"], "Did you mean 'csv'"),
        ([backlog, "--text", "both"], "--text"),
        ([tmp_path / "missing.csv", "--format", "csv"], "missing.csv"),
        ([empty, "--format", "csv"], "empty"),
        ([empty, "-o", tmp_path / "out.csv"], "empty"),
    ]:
        status, out, err = cli("classify", model_path, *arguments)
        assert (status, out) == (2, "") and words in err and len(err.splitlines()) == 1, arguments
    assert (backlog.read_bytes(), model_path.read_bytes()) == before and list(tmp_path.iterdir()) == [empty]


def test_one_text_imports_nothing_needless(model_path):
    code = "import sys; from rubrika.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "classify", model_path, "--text", WHEAT]
    words = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "Wheat" in words
    assert not words & {"polars", "sklearn", "pymarc", "filelock", "xlsxwriter", "pyoxigraph"}


@posix_only
def test_a_closed_pipe_gives_no_traceback(model_path, long_backlog):
    with start(model_path, long_backlog, "--format", "csv") as process:
        assert process.stdout.readline().startswith(b"id,status")
        process.stdout.close()
        assert process.stderr.read() in (b"", b"Compiling for this machine; later runs skip this.\n")


@posix_only
def test_an_interrupted_backlog_resumes(cli, model_path, long_backlog, tmp_path):
    def journal_size():
        return sum(path.stat().st_size for path in tmp_path.glob("*.partial"))

    output = tmp_path / "out.jsonl"
    cli("classify", model_path, "--text", WHEAT, "-o", output)
    old = output.read_text()
    for stop, status in (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL):
        size = journal_size()
        # A background job inherits an ignored SIGINT.
        heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with start(model_path, long_backlog, "-o", output, "--threads", 1, preexec_fn=heed) as process:
            while journal_size() <= size and process.poll() is None:
                time.sleep(0.002)
            process.send_signal(stop)
            assert b"Traceback" not in process.stderr.read()
        assert (process.returncode, output.read_text()) == (status, old)
    finished = cli("classify", model_path, long_backlog, "-o", output)
    assert finished.status == 0 and "Resuming after" in finished.err and "20,000 documents" in finished.err
    assert output.read_text() == cli("classify", model_path, long_backlog, "--format", "jsonl").out
    assert list(tmp_path.iterdir()) == [output]


def test_the_options_of_one_run(cli, model, model_path, backlog):
    options = ["--max-rubrics", 1, "--never-suggest", "wheat", "--limit", 2]
    narrowed = model.with_options(max_rubrics=1, never_suggest=["wheat"], limit=2)
    expected = msgspec.to_builtins(narrowed.classify(sample_corpus(30, seed=1).documents))
    assert lines_of(cli("classify", model_path, backlog, "--format", "jsonl", *options).out) == expected
    assert expected != msgspec.to_builtins(model.classify(sample_corpus(30, seed=1).documents))


def test_a_record_gets_its_class_and_its_headings_in_one_pass(cli, tmp_path):
    subjects = [
        ("herons nests feathers eggs", "598.2/9", "650 _0 $aBirds$xNests."),
        ("paris bastille revolution guillotine", "944/.04", "651 _0 $aFrance$xHistory."),
    ]
    filed = (
        [f"001 {number}-{n}", f"082 00 $a{number}{n}$222", f"245 00 $a{words} vol{n}.", heading]
        for words, number, heading in subjects
        for n in range(1, 31)
    )
    catalogue, classes, headings = (
        save(tmp_path / "filed.mrc", *filed),
        tmp_path / "ddc.rubrika",
        tmp_path / "lcsh.rubrika",
    )
    quick = ["--recipe", "fast", "--language", "en"]
    assert cli("train", catalogue, "--vocabulary", "ddc", "--depth", 3, "-o", classes, *quick).status == 0
    assert cli("train", catalogue, "-o", headings, *quick).status == 0
    assert "100" in cli("evaluate", classes, catalogue).out
    new = save(tmp_path / "new.xml", ["001 n", "245 00 $aParis, the bastille, revolution and guillotine."])
    assert cli("classify", classes, headings, new, "--suggestions", "-o", tmp_path / "out.mrc").status == 0
    assert [line for line in lines_in(tmp_path / "out.mrc")[0] if line[:3] not in ("001", "245", "883")] == [
        "082 04 $81\\p$a944$222",
        "651 _0 $82\\p$aFrance$xHistory.",
    ]
    out = cli("classify", classes, headings, new, "--keep-columns", "--within", "500").out
    [row] = csv.DictReader(io.StringIO(out))
    assert (row["rubrika_ddc_rubrics"], row["rubrika_lcsh_rubrics"]) == ("", "France--History")
    assert "None of the models" in cli("classify", classes, headings, new, "--within", "nowhere").err
    assert "same name" in cli("classify", classes, classes, new).err


def test_a_model_is_given_its_place_in_the_record(cli, model_path, tmp_path):
    assert (
        cli("scheme", "apply", model_path, "--vocabulary", "lcsh", "-o", tmp_path / "m.rubrika").status == 0
    )
    out = cli("classify", tmp_path / "m.rubrika", "--text", WHEAT, "--format", "marcxml", "--suggestions").out
    assert '<datafield tag="650" ind1=" " ind2="0">' in out


def test_labels_are_read_where_the_format_repeats_them(cli, model_path, tmp_path):
    (path := tmp_path / "filed.jsonl").write_text('{"text": "wheat flour", "labels": ["sample"]}\n')
    line = json.loads(cli("classify", model_path, path, "--format", "annif").out)
    assert line["subjects"] == [{"label": "sample"}]
