"""The example notebook runs in a real kernel, and shows what it says it does."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SLOW_WORK = """
import time
from rubrika.progress import track
for step in track(range(3), "Slow <work>", 3):
    time.sleep(0.3)
"""


class WatchingClient(NotebookClient):
    """Keeps every display, also those that a later one replaces."""

    def process_message(self, message, cell, index):
        if html := message["content"].get("data", {}).get("text/html"):
            cell.metadata.setdefault("shown", []).append(html)
        return super().process_message(message, cell, index)


@pytest.fixture(scope="module")
def cells():
    notebook = nbformat.read(EXAMPLES / "notebook.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(SLOW_WORK))
    WatchingClient(notebook, resources={"metadata": {"path": EXAMPLES}}).execute()
    return {cell.source.splitlines()[-1]: cell for cell in notebook.cells if cell.cell_type == "code"}


@pytest.mark.parametrize(
    ("last_line", "expected"),
    [
        ("model", "Learnt from 120 documents"),
        ("results", "telescope</mark>"),
        ("results[1]", "</mark>"),
        ("evaluation", "Evaluation of 25 documents"),
        ("audit", "b003"),
    ],
)
def test_what_the_cells_show(cells, last_line, expected):
    assert expected in cells[last_line].outputs[-1].data["text/html"]


def test_long_work_shows_its_progress_and_then_clears_it(cells):
    cell = cells["    time.sleep(0.3)"]
    assert "</progress> Slow &lt;work&gt;: " in cell.metadata["shown"][0]
    assert [output.data["text/html"] for output in cell.outputs] == [""]
