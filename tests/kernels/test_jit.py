"""Kernels are cached, and a stale, damaged or unwritable cache costs only time."""

import ast
import os
import shutil
import subprocess
import sys

import pytest

from rubrika.kernels.cache import PACKAGE, kernel_sources

CALLER = """
from rubrika._callee import answer
from rubrika.kernels.jit import kernel

@kernel
def ask():
    return answer()
"""
CALLEE = """
from rubrika.kernels.jit import subroutine

@subroutine
def answer():
    return {}
"""
SCRIPT = "from rubrika._caller import ask; print(ask(), 'loaded' if ask.stats.cache_hits else 'compiled')"


@pytest.fixture
def package(tmp_path):
    """A copy of the kernels' machinery, with one kernel whose callee is in another file."""
    package = tmp_path / "rubrika"
    shutil.copytree(PACKAGE / "kernels", package / "kernels", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "_caller.py").write_text(CALLER)
    (package / "_callee.py").write_text(CALLEE.format(1))
    return package


def run(package, before="", **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", before + SCRIPT]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()


def test_an_upgrade_of_a_callee_is_noticed(package):
    assert [run(package), run(package)] == ["1 compiled", "1 loaded"]
    (package / "_callee.py").write_text(CALLEE.format(2))
    assert run(package) == "2 compiled"
    assert len(list(package.rglob("*.nbc"))) == 1


def test_a_damaged_cache_is_compiled_anew(package):
    run(package)
    for pattern, damage in (
        ("*.nbi", lambda content: content[:20]),
        ("*.nbc", lambda content: content[:300] + bytes(400) + content[700:]),
    ):
        (path,) = package.rglob(pattern)
        path.write_bytes(damage(path.read_bytes()))
        assert run(package) == "1 compiled"
    assert run(package) == "1 loaded"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
def test_a_full_disk_stops_nothing(package):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); "
    assert [run(package, full), run(package)] == ["1 compiled", "1 compiled"]


def test_it_runs_where_nothing_can_be_written(package):
    (blocked := package / "__pycache__").touch()
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(blocked))
    assert run(package, **places) == "1 compiled"


READ_ONLY = """
import os, sys
def refuse(event, arguments):
    writes = event in ("os.mkdir", "os.remove", "shutil.rmtree") or (event == "open" and arguments[2] & 3)
    if writes and "writable" not in str(arguments[0]):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
"""


def test_a_read_only_cache_is_used_unless_it_is_damaged(package, capfd):
    run(package)
    assert "later runs skip this" in capfd.readouterr().err
    assert run(package, READ_ONLY) == "1 loaded"
    elsewhere = package.parent / "writable"
    assert run(package, READ_ONLY, HOME=str(elsewhere), XDG_CACHE_HOME=str(elsewhere)) == "1 loaded"
    (path,) = package.rglob("*.nbc")
    path.write_bytes(path.read_bytes()[:300])
    assert run(package, READ_ONLY) == "1 compiled"
    assert "name a writable folder" in capfd.readouterr().err


def test_numba_can_start_without_scipy_and_use_it_later(package):
    before = (
        "import sys, numba, numpy; from rubrika.kernels.jit import start_without_blas; start_without_blas(); "
        "print('scipy.linalg' in sys.modules, numba.njit(lambda row: row @ row)(numpy.ones(3))); "
    )
    assert run(package, before).splitlines()[0] == "False 3.0"


def test_compiled_code_comes_only_from_the_files_that_name_the_cache():
    sources = set(kernel_sources())
    for path in PACKAGE.rglob("*.py"):
        imports = [
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)
        ]
        modules = {node.module for node in imports if node.module.startswith("rubrika.")}
        taken = {each.name for node in imports if node.module == "rubrika.kernels.jit" for each in node.names}
        assert path in sources or taken <= {"start_without_blas"}, path
        if path in sources and path.parent.name != "kernels":
            assert {PACKAGE.parent / f"{module.replace('.', '/')}.py" for module in modules} <= sources, path
