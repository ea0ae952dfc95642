"""Gives the site the page of results, which lies beside the benchmarks."""

from pathlib import Path

from mkdocs.structure.files import File

RESULTS = Path(__file__).parents[1] / "benchmarks" / "RESULTS.md"


def on_files(files, config):
    files.append(File.generated(config, "results.md", abs_src_path=str(RESULTS)))
    return files


def on_page_markdown(markdown, **_):
    return markdown.replace("../benchmarks/RESULTS.md", "results.md")
