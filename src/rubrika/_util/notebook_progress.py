"""Progress in a notebook: one line in the cell's output, which appears only if the work takes a while."""

import sys
import threading
import time
from typing import Any

_SECONDS_BEFORE, _SECONDS_BETWEEN = 0.5, 0.2


class NotebookProgress:
    """A watcher of one stage. Stages within it have their own lines."""

    def __init__(self) -> None:
        self.due = time.monotonic() + _SECONDS_BEFORE
        self.line: Any = None

    @classmethod
    def if_in_notebook(cls) -> "NotebookProgress | None":
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        in_cell = hasattr(shell, "kernel") and threading.current_thread() is threading.main_thread()
        return cls() if in_cell else None

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if done == total:
            if self.line:
                self.line.update({"text/html": "", "text/plain": ""}, raw=True)
        elif time.monotonic() >= self.due:
            from IPython.display import display
            from markupsafe import Markup

            self.due = time.monotonic() + _SECONDS_BETWEEN
            extent = Markup('value="{}" max="{}"').format(done, total) if total else ""
            words = f"{stage}: {done / total:.0%}" if total else f"{stage}: step {done:,}"
            html = Markup("<progress {}></progress> {}").format(extent, words)
            shown = {"text/html": str(html), "text/plain": words}
            if self.line:
                self.line.update(shown, raw=True)
            else:
                self.line = display(shown, raw=True, display_id=True)
