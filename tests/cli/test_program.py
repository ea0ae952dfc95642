"""The program as a process: how it starts and how it ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import sample_corpus, write_jsonl

SCHEME = Path(__file__).parents[2] / "examples" / "scheme.csv"


def rubrika(*arguments, **options):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": buffered} | options
    return subprocess.run(
        [sys.executable, "-m", "rubrika", *map(str, arguments)], encoding="utf-8", **options
    )


def test_help_imports_nothing_heavy():
    code = "import sys; from rubrika.cli.main import run; run(['--help']); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "classify" in words
    assert not words & {"numpy", "numba", "scipy", "polars", "fastapi", "matplotlib", "sklearn"}


def test_all_output_and_the_status_arrive(cli):
    ended = rubrika("scheme", SCHEME)
    assert (ended.returncode, ended.stdout) == (0, cli("scheme", SCHEME).out)
    assert rubrika("scheme", "nope.csv").returncode == 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_output_to_a_full_disk_is_one_message():
    with Path("/dev/full").open("w") as full:
        ended = rubrika("--version", stdout=full)
    assert (ended.returncode, ended.stderr) == (2, "Error: [Errno 28] No space left on device\n")


def test_a_command_leaves_the_desk_in_one_file(model_path, tmp_path):
    corpus = write_jsonl(sample_corpus(5), tmp_path / "filed.jsonl")
    assert rubrika("import", corpus, "--model", model_path, cwd=tmp_path).returncode == 0
    assert not list(tmp_path.glob("*-wal"))


def test_a_backup_that_finds_no_room_leaves_no_file(cli, tmp_path):
    resource = pytest.importorskip("resource")
    cli("account", "add", "opac", "--no-password", "--database", tmp_path / "rubrika.sqlite")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    ended = rubrika("backup", "copy.sqlite", cwd=tmp_path, preexec_fn=little_room)
    assert (ended.returncode, ended.stderr[:24]) == (2, "Error: The backup failed")
    assert not list(tmp_path.glob("*copy.sqlite*"))
