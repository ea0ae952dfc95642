"""The benchmarks' own arithmetic. No peer is installed or timed here."""

import gzip
import json
import sys
from math import log2

import pytest

from benchmarks.common import BenchmarkError, time_command
from benchmarks.peers import __main__ as program
from benchmarks.peers import corpora
from benchmarks.peers.scoring import score
from benchmarks.peers.tools import TOOLS, Tool

LABELS = [["a"], ["b", "unseen"]]
RANKINGS = [[("a", 0.9), ("b", 0.2)], [("b", 0.3), ("c", 0.1)]]


def test_the_scorer_finds_the_best_cut_and_keeps_unseen_rubrics():
    best = score(LABELS, RANKINGS)
    assert (best["cut"], best["micro_f1"], best["macro_f1"]) == pytest.approx((0.3, 4 / 5, 2 / 3))
    assert score(LABELS, RANKINGS, cut=0.5)["micro_f1"] == pytest.approx(1 / 2)
    own = score(LABELS, RANKINGS, assigned=[["a", "b"], []])
    assert (own["micro_f1"], own["ndcg_at_5"]) == pytest.approx((2 / 5, (1 + 1 / (1 + 1 / log2(3))) / 2))


def test_a_command_gets_its_input_and_its_failure_is_reported(tmp_path):
    time_command([sys.executable, "-c", "print(input()[::-1])"], stdin=b"abc", output=tmp_path / "out")
    assert (tmp_path / "out").read_text() == "cba\n"
    with pytest.raises(BenchmarkError, match="exited with 1:\nbroken"):
        time_command([sys.executable, "-c", "raise SystemExit('broken')"])


def test_ratios_come_from_saved_measurements_and_say_so(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "debtags-en"
    folder.mkdir()
    rows = "".join(json.dumps({"text": "x", "labels": labels}) + "\n" for labels in LABELS)
    for side in ("train", "test"):
        (folder / f"{side}.jsonl.gz").write_bytes(gzip.compress(rows.encode()))
    for module in (corpora, program):
        monkeypatch.setattr(module, "WORK", tmp_path / "work")
    repeated = {"repeated_documents": 10, "repeated_rate": 1200, "repeated_rate_one_thread": 600}
    for name, figures in {
        "omikuji": {"training_seconds": 30, "rate": 100},
        "napkinxc": {"training_seconds": 8, "rate": 200},
        "rubrika": {"training_seconds": 5, "rate": 300, **repeated},
    }.items():
        monkeypatch.setitem(TOOLS, name, Tool(name, lambda corpus, figures=figures: (figures, RANKINGS)))

    assert program.main([str(folder), "--tools", "omikuji", "napkinxc"]) == 0
    assert "earlier" not in capsys.readouterr().out
    assert program.main([str(folder), "--tools", "rubrika", "--reuse"]) == 0
    printed = capsys.readouterr().out
    assert "| training | 6.00x as good as omikuji | 2x: met | earlier |" in printed
    assert "| training | 1.60x as good as napkinxc | 2x: short | earlier |" in printed
    assert "| classifying in bulk | 6.00x as good as napkinxc | 8x: short |" in printed
    assert "| micro-F1 | 80.00 | 70: met | now |" in printed
