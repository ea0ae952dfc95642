"""Saving a Matplotlib figure."""

from pathlib import Path
from typing import TYPE_CHECKING

from rubrika._util.files import StrPath, atomic_path
from rubrika.errors import InputError, import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = (".png", ".svg", ".pdf")


def check_plot_path(path: StrPath) -> None:
    """Refuse, before the work is done, a picture that could not be saved."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: not a name for a picture. End it in one of: {', '.join(_FORMATS)}.")
    import_extra("matplotlib", "plots")


def save_plot(figure: "Figure", path: StrPath) -> None:
    check_plot_path(path)
    with atomic_path(path) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:].lower(), dpi=120)
