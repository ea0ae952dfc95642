"""Each scheme reader at one and ten times its input, and STW beside Annif.

python -m benchmarks.schemes [readers] [annif]
"""

import argparse
import tempfile
import time
from pathlib import Path

from pyoxigraph import RdfFormat, parse, serialize

from benchmarks.common import RUBRIKA, SHARED, print_table, time_command
from benchmarks.peers.installing import install
from rubrika import Rubric, Scheme, read_scheme
from rubrika.scheme.labels import resolve_labels
from rubrika.scheme.writing import write_scheme

RUBRICS = 3_000
STW = SHARED / "vocabularies" / "stw-skos.ttl"


def best_of(runs, function, *arguments, **options):
    def once():
        start = time.perf_counter()
        function(*arguments, **options)
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def print_growth(header, timings):
    """`timings` holds the seconds of each step, for the small input and then the large one."""
    small, large = timings
    rows = [
        (step, f"{small[step]:.3f}", f"{large[step]:.3f}", f"{large[step] / small[step]:.1f}x")
        for step in small
    ]
    print_table([*header, "growth"], rows)


def synthetic_scheme(size):
    """A tree with eight children to a rubric, each with a name and two synonyms."""
    uris = [f"http://example.org/{number}" for number in range(size)]
    return Scheme(
        Rubric(
            uri,
            {"en": f"Subject {n}"},
            (uris[(n - 1) // 8],) if n else (),
            {"en": (f"A{n}", f"B{n}")},
            uri=uri,
        )
        for n, uri in enumerate(uris)
    )


def as_turtle(scheme):
    yield "@prefix : <http://www.w3.org/2004/02/skos/core#> ."
    for rubric in scheme:
        synonyms = ", ".join(f'"{synonym}"@en' for synonym in rubric.synonyms["en"])
        parents = "".join(f"; :broader <{parent}>" for parent in rubric.parents)
        yield f'<{rubric.id}> a :Concept; :prefLabel "{rubric.name()}"@en; :altLabel {synonyms}{parents} .'


def time_readers(folder, size):
    scheme = synthetic_scheme(size)
    turtle = "\n".join(as_turtle(scheme))
    paths = (" > ".join(scheme[id_].name() for id_ in [*scheme.ancestors(r.id)[::-1], r.id]) for r in scheme)
    texts = {
        "Turtle": ("s.ttl", turtle),
        "RDF/XML": ("s.rdf", serialize(parse(turtle, RdfFormat.TURTLE), format=RdfFormat.RDF_XML).decode()),
        "N-Triples": (
            "s.nt",
            serialize(parse(turtle, RdfFormat.TURTLE), format=RdfFormat.N_TRIPLES).decode(),
        ),
        "Annif's TSV": ("annif.tsv", "".join(f"<{rubric.id}>\t{rubric.name()}\n" for rubric in scheme)),
        "paths": ("paths.csv", "\n".join(["path", *paths])),
    }
    seconds = {}
    for kind, (name, text) in texts.items():
        (folder / name).write_text(text)
        seconds[f"read {kind}"] = best_of(3, read_scheme, folder / name)
    for suffix in "csv", "xlsx", "parquet":
        seconds[f"write {suffix}"] = best_of(2, write_scheme, scheme, folder / f"s.{suffix}")
        seconds[f"read {suffix}"] = best_of(3, read_scheme, folder / f"s.{suffix}")
    seconds["resolve every id"] = best_of(3, resolve_labels, scheme, scheme.ids)
    seconds["resolve every name"] = best_of(3, resolve_labels, scheme, [rubric.name() for rubric in scheme])
    return seconds


def stw_beside_annif(folder):
    """Whole commands, the best of two runs."""
    (folder / "projects.cfg").write_text("[stw]\nlanguage = en\nbackend = dummy\nvocab = stw\n")
    commands = {
        "rubrika scheme": [*RUBRIKA, "scheme", STW],
        "annif load-vocab": [install("annif") / "annif", "load-vocab", "--force", "stw", STW],
    }
    best = {
        name: min(time_command(command, cwd=folder) for _ in range(2)) for name, command in commands.items()
    }
    ours = best["rubrika scheme"].seconds
    print_table(
        ["STW", "seconds", "peak MB", "against Rubrika"],
        [
            (name, f"{run.seconds:.2f}", f"{run.peak_mb:.0f}", f"{run.seconds / ours:.1f}x")
            for name, run in best.items()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["readers", "annif"])
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "readers" in parts:
            sizes = RUBRICS, 10 * RUBRICS
            header = ["seconds", *(f"{each:,} rubrics" for each in sizes)]
            print_growth(header, [time_readers(folder, each) for each in sizes])
        if "annif" in parts and STW.is_file():
            stw_beside_annif(folder)
        elif "annif" in parts:
            print(f"Left out the comparison with Annif: {STW} is absent.")


if __name__ == "__main__":
    main()
