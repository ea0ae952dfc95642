"""Each command, and the library call behind it, on a tiny and a large corpus: python -m benchmarks.interfaces

The REST forms are timed by benchmarks.desk_rest and benchmarks.desk_pages.
"""

import shlex
import tempfile
import time
from pathlib import Path

import rubrika
from benchmarks.common import ROOT, RUBRIKA, corpus_folder, print_table, time_command

STEPS = {
    "--help": None,
    "train {filed} --scheme {scheme} -o m.rubrika": lambda d: rubrika.train(d["filed"], d["scheme"]),
    "info m.rubrika": lambda d: rubrika.load(d["path"]),
    "classify m.rubrika --text 'A history of bridges'": lambda d: d["model"].classify("A history of bridges"),
    "classify m.rubrika {test} --format jsonl": lambda d: d["model"].classify(d["test"]),
    "classify m.rubrika {test} --format jsonl --explain": lambda d: d["model"].classify(
        d["test"], explain=True
    ),
    "evaluate m.rubrika {test}": lambda d: rubrika.evaluate(d["model"], d["test"]),
    "policy m.rubrika --precision 0.8 -o strict.rubrika": lambda d: d["model"].with_promise(0.8),
    "select m.rubrika {test} --count 10": lambda d: rubrika.select(d["model"], d["test"], 10),
    "audit {filed} --scheme {scheme} --format jsonl": lambda d: rubrika.audit(d["filed"], d["scheme"]),
    "compare {filed} --scheme {scheme} --test {test}": None,
    "scheme show {scheme}": lambda d: rubrika.read_scheme(d["scheme_path"]),
    "rules {test}": lambda d: rubrika.mine_rules(d["test"]),
    "cluster {test} --clusters 8": lambda d: rubrika.find_clusters(d["test"], 8),
    "summarise {test}": lambda d: rubrika.summarise(d["test"]),
    "import {test} --model m.rubrika --database desk.sqlite": None,
    "export --database desk.sqlite -o out.jsonl": None,
    "backup copy.sqlite --database desk.sqlite": None,
    "learn m.rubrika {test} -o learnt.rubrika": lambda d: d["model"].learn(d["test"]),
}


def seconds_of(call, data):
    start = time.perf_counter()
    call(data)
    return f"{time.perf_counter() - start:.3f}"


def measure(filed, test, scheme):
    """Return the commands' seconds and the calls'. A call starts from files already read."""
    paths = {"filed": filed, "test": test, "scheme": scheme}
    with tempfile.TemporaryDirectory() as folder:
        lines = ([word.format(**paths) for word in shlex.split(step)] for step in STEPS)
        commands = [f"{time_command([*RUBRIKA, *line], cwd=folder).seconds:.2f}" for line in lines]
        data = {"filed": rubrika.read_corpus(filed), "test": rubrika.read_corpus(test), "scheme_path": scheme}
        data |= {"scheme": rubrika.read_scheme(scheme), "path": Path(folder) / "m.rubrika"}
        data["model"] = rubrika.load(data["path"])
        return commands, [call and seconds_of(call, data) for call in STEPS.values()]


if __name__ == "__main__":
    examples, large = ROOT / "examples", corpus_folder("tibsid-en-bk")
    tiny = examples / "catalogue.csv", examples / "test.jsonl", examples / "scheme.csv"
    columns = []
    for files in (tiny, (large / "train.jsonl.gz", large / "test.jsonl.gz", large / "rubrics.tsv")):
        measure(*files)  # compiles and imports; a large corpus needs kernels that a tiny one does not
        columns += measure(*files)
    names = [
        " ".join(w for w in step.split() if w in (step.split()[0], "--text", "--explain")) for step in STEPS
    ]
    header = ["seconds", "tiny: command", "tiny: Python", "large: command", "large: Python"]
    print_table(header, zip((f"`{name}`" for name in names), *columns, strict=True))
