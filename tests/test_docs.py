"""Every page's `sh` and `python` blocks run, in order, in a folder that holds a copy of examples/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("benchmarks/README.md")])
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"^```text\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def shapes_of(output):
    """Return the lines without their figures, which another processor may round differently."""
    return {re.sub(r"[\d\s]+", "", line) for line in output.splitlines()}


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=name_of)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = ["import subprocess"] + [
        code if language == "python" else f"subprocess.run(['bash', '-ec', {code!r}], check=True)"
        for language, code in BLOCK.findall(text_of(page))
    ]
    (tmp_path / "page.py").write_text("\n".join(script), encoding="utf-8")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, input="", capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    if page.name == "tutorial.md":
        shown = "".join(OUTPUT.findall(text_of(page)))
        assert shapes_of(shown) <= shapes_of(run.stdout + run.stderr)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files(page):
    prose = re.sub(r"^```.*?^```", "", text_of(page), flags=re.MULTILINE | re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_stays_short():
    pages = [ROOT / "README.md", ROOT / "benchmarks" / "RESULTS.md", *ROOT.glob("docs/**/*.md")]
    assert sum(len(text_of(page).split()) for page in pages if page.parent.name != "reference") <= 22_000
