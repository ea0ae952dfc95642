"""Each peer's own virtual environment, with the versions pinned in requirements/."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.common import PEERS, peer_environment, time_command

NLTK_DATA = Path(os.environ.get("NLTK_DATA", PEERS / "nltk_data"))

_CONVERT_PUNKT = """
import pickle, sys
from nltk.tokenize.punkt import save_punkt_params
with open(sys.argv[1], "rb") as file:
    save_punkt_params(pickle.load(file)._params, sys.argv[2])
"""


def install(name):
    """Install the environment unless it is up to date, and return the folder of its programs."""
    folder = peer_environment(name)
    requirements = Path(__file__).with_name("requirements") / f"{name}.txt"
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        print(f"Installing {name} in {folder}", file=sys.stderr)
        if shutil.which("uv"):
            time_command(["uv", "venv", "--allow-existing", "--python", sys.executable, folder])
            time_command(["uv", "pip", "install", "--python", python, "-r", requirements])
        else:
            time_command([sys.executable, "-m", "venv", folder])
            time_command([python, "-m", "pip", "install", "-r", requirements])
        shutil.copyfile(requirements, installed)
    if name == "annif":
        _install_punkt(python)
    return python.parent


def _install_punkt(python):
    """Give Annif its sentence splitter: from conda-forge where micromamba is at hand, else from NLTK."""
    english = NLTK_DATA / "tokenizers" / "punkt_tab" / "english"
    if (english / "ortho_context.tab").exists():
        return
    english.parent.mkdir(parents=True, exist_ok=True)
    if not shutil.which("micromamba"):
        time_command([python, "-m", "nltk.downloader", "--exit-on-error", "-d", NLTK_DATA, "punkt_tab"])
        return
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "data"
        time_command(
            ["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "--no-deps", "nltk_data"]
        )
        pickled = next(prefix.rglob("punkt/PY3/english.pickle"))
        time_command([python, "-c", _CONVERT_PUNKT, pickled, english], env={"NLTK_DATA": str(NLTK_DATA)})
