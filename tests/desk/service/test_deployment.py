"""What can be checked of the Dockerfile and the systemd unit without running Docker or systemd."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from rubrika.cli.main import build_app
from tests.desk.serving import running

ROOT = Path(__file__).parents[3]
DOCKERFILE, UNIT = ((ROOT / name).read_text() for name in ("Dockerfile", "deploy/rubrika.service"))


def test_every_option_has_a_variable_and_those_in_use_exist():
    parameters = typer.main.get_command(build_app(["serve"])).commands["serve"].params
    variables = {each.envvar for each in parameters}
    assert None not in variables
    listed = set(re.findall(r"RUBRIKA_[A-Z_]+", (ROOT / "docs/reference/serving.md").read_text()))
    assert listed == variables | {"RUBRIKA_TOKENS"}
    assert set(re.findall(r"RUBRIKA_[A-Z_]+", DOCKERFILE + UNIT)) <= variables


def test_the_images_files_exist_and_its_commands_run(cli, tmp_path, monkeypatch):
    allowed = (ROOT / ".dockerignore").read_text().split()
    for source in " ".join(re.findall(r"(?m)^COPY (?!--from)(.+) \S+$", DOCKERFILE)).split():
        assert (ROOT / source).exists() and f"!{source}" in allowed
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"(?:RUN|&&) rubrika (.+) \\", DOCKERFILE)
    assert [cli(*(word.replace("/opt", str(ROOT)) for word in each.split())).status for each in commands] == [
        0,
        0,
    ]

    _, *check = json.loads(re.search(r"HEALTHCHECK .* CMD (.+)", DOCKERFILE)[1])
    with running("serve", env={"RUBRIKA_DATABASE": "empty.sqlite", "RUBRIKA_PATH_PREFIX": "/desk"}) as server:
        monkeypatch.setenv("RUBRIKA_PORT", server.address.rpartition(":")[2])
        assert subprocess.run([sys.executable, *check]).returncode == 0
        assert f"Started a new desk in {tmp_path / 'empty.sqlite'}." in server.said()
    assert (tmp_path / "empty.sqlite").exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit(tmp_path):
    (unit := tmp_path / "rubrika.service").write_text(
        UNIT.replace("/opt/rubrika/bin/rubrika", sys.executable)
    )
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0 and "rubrika.service" not in checked.stderr, checked.stderr
