import re

import pytest
from typer.main import get_command

from rubrika.cli.main import build_app, command_names


def commands(group=None, path=()):
    for name, command in (group or get_command(build_app(command_names()))).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield pytest.param((*path, name), command, id=" ".join((*path, name)))


@pytest.mark.parametrize(("path", "command"), list(commands()))
def test_help_shows_no_python_types_and_brackets_what_is_optional(cli, path, command):
    assert not re.search(r"<(list|str|path|int|float)\b|\{[A-Z]|\[\[", cli(*path, "--help").out)
    for argument in command.params:
        if argument.param_type_name == "argument":
            assert argument.help
            assert argument.metavar.startswith("[") != argument.required
            assert ("..." in argument.metavar) == (argument.nargs != 1)


def test_the_usage_line_reads_like_a_command(cli):
    assert cli("learn", "-h").out.startswith("Usage: rubrika learn [OPTIONS] MODEL CORRECTIONS...\n")


@pytest.mark.parametrize(
    ("variable", "value"),
    [("RUBRIKA_PORT", "http"), ("RUBRIKA_WORKERS", "0"), ("RUBRIKA_SUGGEST_ONLY", "perhaps")],
)
def test_a_bad_value_in_the_environment_names_its_variable(cli, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    ended = cli("serve")
    assert ended.status == 2
    assert f"Invalid value for {variable}:" in ended.err


def test_a_bad_option_is_named_though_its_variable_is_set(cli, monkeypatch):
    monkeypatch.setenv("RUBRIKA_PORT", "5000")
    assert "Invalid value for '--port':" in cli("serve", "--port", "http").err
