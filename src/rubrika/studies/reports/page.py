"""Filling a template and saving the page."""

from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from rubrika._util.files import StrPath, atomic_path
from rubrika._util.wording import counted, some
from rubrika.studies.excerpts import excerpt, shorten


class Figure(NamedTuple):
    name: str
    value: str
    remark: str = ""


def interval(low: float, high: float) -> str:
    return f"95%: {low:.1%} to {high:.1%}"


def write_page(template: str, path: StrPath, **values: Any) -> None:
    """Every template takes `title`, `subtitle`, `figures`, `notes` and `quality`, which may be None."""
    page = render(template, **values)
    with atomic_path(path) as draft:
        draft.write_text(page, "utf-8", "replace")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent="{:.1%}".format,
        number="{:,}".format,
        counted=counted,
        some=some,
        excerpt=excerpt,
        shorten=shorten,
    )
    return environment
