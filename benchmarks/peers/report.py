"""A corpus's measurements as Markdown."""

from benchmarks.common import print_table
from benchmarks.peers.targets import COMPILING_SECONDS, LARGE_CORPORA, QUALITY, RATIOS
from benchmarks.peers.tools import TOOLS

_FIGURES = {
    "training_seconds": ("training, s", ",.1f"),
    "rate": ("documents a second", ",.0f"),
    "cold_seconds": ("one document, cold, s", ".2f"),
    "peak_mb": ("peak MB", ",.0f"),
    "model_mb": ("model MB", ",.1f"),
    "load": ("machine's load", ".1f"),
}


def print_report(name, measurements):
    """Print each tool's scored measurement, then Rubrika against its targets."""
    print(f"## {name}\n")
    header = [
        "tool",
        "micro-F1 (95%)",
        "macro-F1 (95%)",
        "P@5",
        "nDCG@5",
        *(title for title, _ in _FIGURES.values()),
        "measured",
    ]
    print_table(header, [_tool_row(tool, measurement) for tool, measurement in measurements.items()])
    for tool, measurement in measurements.items():
        if "repeated_rate" in measurement:
            print(
                f"{TOOLS[tool].title}, on the test side repeated to {measurement['repeated_documents']:,} "
                f"documents: {measurement['repeated_rate']:,.0f} a second, and "
                f"{measurement['repeated_rate_one_thread']:,.0f} on one thread.\n"
            )
    if rows := [*_quality_rows(name, measurements), *_ratio_rows(name, measurements)]:
        print_table(["tool", "measure", "figure", "target", "measured"], rows)


def print_compiling(measurement):
    seconds = measurement["seconds"]
    verdict = _verdict(f"{COMPILING_SECONDS} s", seconds <= COMPILING_SECONDS)
    print("## First run\n")
    print_table(
        ["measure", "figure", "target", "measured"],
        [["compiling", f"{seconds:.0f} s", verdict, _when(measurement)]],
    )


def _tool_row(tool, measurement):
    qualities = [
        "{:.1f} ({:.1f} to {:.1f})".format(
            *(100 * value for value in (measurement[f"{average}_f1"], *measurement[f"{average}_interval"]))
        )
        for average in ("micro", "macro")
    ]
    qualities += [f"{100 * measurement[key]:.1f}" for key in ("p_at_5", "ndcg_at_5")]
    figures = [
        format(measurement[key], form) if key in measurement else None for key, (_, form) in _FIGURES.items()
    ]
    return [TOOLS[tool].title, *qualities, *figures, _when(measurement)]


def _quality_rows(name, measurements):
    if name in QUALITY and (ours := measurements.get("rubrika")):
        for average, target in zip(("micro", "macro"), QUALITY[name], strict=True):
            figure = 100 * ours[f"{average}_f1"]
            verdict = _verdict(target, figure >= target)
            yield [TOOLS["rubrika"].title, f"{average}-F1", f"{figure:.2f}", verdict, _when(ours)]


def _ratio_rows(name, measurements):
    for ratio in RATIOS:
        if times := ratio.of(measurements):
            target = dict(zip(LARGE_CORPORA, ratio.targets, strict=True)).get(name)
            verdict = target and _verdict(f"{target}x", times >= target)
            earlier = any(measurements[tool]["earlier"] for tool in (ratio.tool, ratio.peer))
            figure = f"{times:.2f}x as good as {TOOLS[ratio.peer].title}"
            yield [TOOLS[ratio.tool].title, ratio.title, figure, verdict, "earlier" if earlier else "now"]


def _verdict(target, reached):
    return f"{target}: {'met' if reached else 'short'}"


def _when(measurement):
    return f"earlier, {measurement['time'][:16].replace('T', ' ')} UTC" if measurement["earlier"] else "now"
