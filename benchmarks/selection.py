"""Active learning against random choice: quality on the test side as more documents are labelled.

python -m benchmarks.selection curve|cost [CORPUS] [--seeds N] [--plot FILE.png]
"""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rubrika
from benchmarks import common
from rubrika.studies.selection import select

SIZES = (200, 400, 600, 800, 1000, 1500, 2000)
COLOURS = {"rubrika select": "#a8322a", "random": "#69635a"}


def learning_curve(pool, test, seed, chooses):
    """Yield micro- and macro-F1 at each size. Both ways start from the same random documents."""
    order = random.Random(seed).sample(range(len(pool)), len(pool))
    labelled, model = set(), None
    for size in SIZES:
        rest = [row for row in order if row not in labelled]
        if chooses and model:
            backlog = (rubrika.Document(str(row), pool[row].full_text) for row in rest)
            labelled.update(
                int(choice.document.id) for choice in select(model, backlog, size - len(labelled))
            )
        else:
            labelled.update(rest[: size - len(labelled)])
        model = rubrika.train(pool.take(sorted(labelled)))
        evaluation = rubrika.evaluate(model, test)
        yield evaluation.micro_f1, evaluation.macro_f1


def plot(curves, title, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.suptitle(title)
    for axes, column, measure in zip(figure.subplots(1, 2), (1, 0), ("Macro-F1", "Micro-F1"), strict=True):
        for name, runs in curves.items():
            values = 100 * runs[..., column]
            axes.fill_between(
                SIZES, values.min(0), values.max(0), color=COLOURS[name], alpha=0.15, linewidth=0
            )
            axes.plot(SIZES, values.mean(0), "o-", color=COLOURS[name], markersize=4, label=name)
        axes.axhline(100 * curves["random"][:, -1, column].mean(), color=COLOURS["random"], ls=":", lw=1)
        axes.set(xlabel="Documents labelled", ylabel=f"{measure} on the test side, %")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def measure_curves(folder, seeds, plot_path):
    pool, test = (rubrika.read_corpus(folder / f"{side}.jsonl.gz") for side in ("train", "test"))
    curves = {
        name: np.array([list(learning_curve(pool, test, seed, name != "random")) for seed in range(seeds)])
        for name in COLOURS
    }
    common.print_table(
        ["labelled", *(f"{name}: micro / macro-F1" for name in curves)],
        [
            [
                f"{size:,}",
                *("{:.1f} / {:.1f}".format(*100 * runs[:, step].mean(0)) for runs in curves.values()),
            ]
            for step, size in enumerate(SIZES)
        ],
    )
    if plot_path:
        plot(curves, f"{folder.name}: mean and range of {seeds} runs", plot_path)


def measure_cost(folder):
    rows, table = common.read_rows(folder / "train.jsonl.gz"), []
    with TemporaryDirectory() as scratch:
        model = Path(scratch, "model.rubrika")
        rubrika.train(rows[:1000]).save(model)
        for copies in (1, 10):
            texts = (f"{row['text']} {copy}" for copy in range(copies) for row in rows[1000:])
            backlog = common.write_rows(Path(scratch, "backlog.jsonl"), ({"text": text} for text in texts))
            commands = [("classify", model, backlog), ("select", model, backlog, "--count", 200)]
            timings = [
                common.time_command([*common.RUBRIKA, *command, "--format", "jsonl"]) for command in commands
            ]
            cells = (f"{timing.seconds:.1f} s, {timing.peak_mb:.0f} MB" for timing in timings)
            table.append([f"{copies * len(rows[1000:]):,}", *cells])
    common.print_table(["backlog", "classify", "select --count 200"], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["curve", "cost"])
    parser.add_argument("corpus", nargs="?", default="r90")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    if options.measure == "curve":
        measure_curves(common.corpus_folder(options.corpus), options.seeds, options.plot)
    else:
        measure_cost(common.corpus_folder(options.corpus))


if __name__ == "__main__":
    main()
