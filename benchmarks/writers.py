"""Each writer of results, in documents a second, and beside another release if its Python is named.

python -m benchmarks.writers [--beside PYTHON] [--documents N] [--cpu]

Each document has three filed rubrics. The other release runs this same file, so it uses only public names.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import msgspec
from pymarc import Field, Indicators, Record, Subfield

from rubrika import Document, Result, Rubric, Scheme, write_results

FORMATS = ("table", "annif", "jsonl", "csv", "parquet", "xlsx", "marc", "marcxml")
TEXT = "A sentence of an abstract. " * 20


def catalogue_record(document):
    """Thirty fields, as a full record has."""
    record = Record(force_utf8=True)
    record.add_field(Field("001", data=document.id), Field("008", data="240325s2023    xr " + " " * 22))
    tags = ["020", "035", "040", "082", "100", "245", "264", "300", "336", "337", "338", "490", "500", "504"]
    for tag in [*tags, "520", "650", "650", "651", "655", *["700"] * 3, "830", "856", *["910"] * 4]:
        first = {"245": document.title, "520": TEXT}.get(tag, f"Údaj {tag} {int(document.id) % 5000}")
        record.add_field(Field(tag, Indicators(" ", "0"), [Subfield("a", first), Subfield("b", "second")]))
    return record.as_marc()


def prepare(folder, documents):
    (folder / "own.mrc").write_bytes(b"".join(map(catalogue_record, documents)))
    (folder / "own.csv").write_text("".join(["id,text\n", *(f"{each.id},{TEXT}\n" for each in documents)]))
    results = [Result(each.id, "review", []) for each in documents]
    write_results(results, folder / "own.xlsx", sources=folder / "own.csv", keep_columns=True)


def measure(folder, documents, clock):
    uris = [f"https://d-nb.info/gnd/{number}-1" for number in range(2000)]
    scheme = Scheme(Rubric(uri, {"de": f"Sachbegriff Nr. {n}"}, uri=uri) for n, uri in enumerate(uris))
    results = []
    for n, document in enumerate(documents):
        rubrics = [
            {
                "id": each.id,
                "name": each.name(),
                "score": (9999 - (7 * n + rank) % 4999) / 1e4,
                "assigned": True,
                "filed": True,
            }
            for rank, each in enumerate(scheme.rubrics[n % 1997 : n % 1997 + 3])
        ]
        results.append(msgspec.convert({"id": document.id, "status": "filed", "rubrics": rubrics}, Result))
    runs = {
        name: (name, {"documents": documents} if "marc" in name or name == "annif" else {})
        for name in FORMATS
    }
    runs |= {f"{name}, full records": (name, {"sources": folder / "own.mrc"}) for name in ("marc", "marcxml")}
    for name in "csv", "xlsx":
        runs[f"{name}, own table"] = name, {"sources": folder / f"own.{name}", "keep_columns": True}
    rates = {}
    for name, (format_, options) in runs.items():
        for _ in range(1 if "," in name else 2):
            start = clock()
            write_results(results, folder / "out", format_, scheme=scheme, **options)
            rates[name] = max(rates.get(name, 0), len(results) / (clock() - start))
    return rates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", metavar="PYTHON", help="the Python of another release")
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, as on a busy machine")
    parser.add_argument("--prepared", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    documents = [Document(str(n), TEXT, title=f"Title {n}") for n in range(arguments.documents)]
    clock = time.process_time if arguments.cpu else time.perf_counter
    if arguments.prepared:
        print(json.dumps(measure(arguments.prepared, documents, clock)))
        return
    from benchmarks.common import print_table

    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch), documents)
        rows = [[name, rate] for name, rate in measure(Path(scratch), documents, clock).items()]
        if arguments.beside:
            command = [
                arguments.beside,
                "-I",
                __file__,
                "--prepared",
                scratch,
                "--documents",
                str(len(documents)),
            ]
            theirs = json.loads(subprocess.check_output([*command, *["--cpu"] * arguments.cpu]))
            rows = [[name, rate, theirs[name], f"{rate / theirs[name]:.1f}x"] for name, rate in rows]
    header = ["documents a second", "this release", "the other", "ratio"][: len(rows[0])]
    print_table(
        header, [[f"{cell:,.0f}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    )


if __name__ == "__main__":
    main()
