"""What an install gets."""

import ast
import re
import sys
import tomllib
import zipfile
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from rubrika.errors import MissingExtraError, import_extra

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src"


def names_of(requirements):
    return {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", each)[0].lower()) for each in requirements}


@pytest.fixture(scope="module")
def project():
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for path in SOURCE.glob("rubrika/**/*.*") if "__pycache__" not in path.parts)
    assert packed == {path.relative_to(SOURCE).as_posix() for path in files if not path.name.startswith(".")}
    assert {".html", ".css", ".js", ".sql", ".toml", ".typed"} <= {Path(name).suffix for name in packed}


def test_every_imported_library_is_a_dependency(project):
    modules = set()
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    # Those of the extras are imported by `import_extra`, and named elsewhere only as types.
    extras = "distributed matplotlib onnxruntime openai sentence_transformers tokenizers torch transformers"
    exempt = {"rubrika", "IPython", *extras.split(), *sys.stdlib_module_names}
    libraries = {module.partition(".")[0] for module in modules} - exempt
    declared, providers = names_of(project["dependencies"]), packages_distributions()
    assert {name for name in libraries if not names_of(providers[name]) & declared} == set()


def test_every_dependency_is_pinned(project):
    pinned = names_of((ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines())
    for requirements in project["dependencies"], *project["optional-dependencies"].values():
        assert names_of(requirements) - pinned == set()


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"pip install '\.\[cluster\]'"):
        import_extra("distributed", "cluster")


def test_no_folder_has_more_than_twenty_public_modules():
    counts = Counter(path.parent for path in SOURCE.rglob("[!_]*.py"))
    assert {folder: count for folder, count in counts.items() if count > 20} == {}
