"""Help and usage errors in the user's terms: no Python types, and a bad value named as it was given."""

from collections.abc import Iterator
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperOption


class Command(TyperCommand):
    """An argument's metavar is shown as it is written, so it has its own brackets and dots."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(name for name, _ in self.argument_rows())]

    def argument_rows(self) -> Iterator[tuple[str, str]]:
        for parameter in self.params:
            if isinstance(parameter, TyperArgument):
                variable = f"  [env var: {parameter.envvar}]" if parameter.envvar else ""
                yield str(parameter.metavar), f"{parameter.help}{variable}"

    def option_rows(self, ctx: Any) -> Iterator[tuple[str, str]]:
        for parameter in self.get_params(ctx):
            if isinstance(parameter, TyperOption) and (row := parameter.get_help_record(ctx)):
                yield row

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for title, rows in (("Arguments", [*self.argument_rows()]), ("Options", [*self.option_rows(ctx)])):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.BadParameter as error:
            if error.param and from_environment(ctx, error.param.name):
                error.param_hint = str(error.param.envvar)
            raise


def from_environment(context: typer.Context, parameter: str) -> bool:
    source = context.get_parameter_source(parameter)
    return source is not None and source.name == "ENVIRONMENT"
