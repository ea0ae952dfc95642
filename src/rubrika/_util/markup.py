"""Pieces of HTML for a notebook. Whatever is not `Markup` is escaped, and colours suit light and dark."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

_CELL = Markup('<{0} style="text-align:{1};vertical-align:top;padding:.2em .7em">{2}</{0}>')
_BAR = Markup(
    '<span style="display:inline-block;height:.7em;width:{:.2f}em;'
    'background:#3b82c4;margin-right:.4em"></span>'
)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    def line(tag: str, cells: Sequence[object]) -> Markup:
        made = (
            _CELL.format(tag, "right", f"{cell:,}")
            if isinstance(cell, int)
            else _CELL.format(tag, "left", cell)
            for cell in cells
        )
        return Markup("<tr>{}</tr>").format(Markup().join(made))

    body = Markup().join(line("td", row) for row in rows)
    return Markup("<table><thead>{}</thead><tbody>{}</tbody></table>").format(line("th", header), body)


def share(value: float) -> Markup:
    """Show a figure from 0 to 1 with a bar."""
    return Markup('<span style="white-space:nowrap">{}{:.1%}</span>').format(_BAR.format(5 * value), value)


def marked(text: str, *, against: bool = False, title: str = "") -> Markup:
    colour = "rgba(220,70,60,.3)" if against else "rgba(250,200,40,.45)"
    return Markup('<mark style="background:{};color:inherit" title="{}">{}</mark>').format(
        colour, title, text
    )


def panel(heading: str, *parts: str) -> str:
    """Put a heading above sentences and pieces of markup."""
    blocks = (part if isinstance(part, Markup) else Markup("<p>{}</p>").format(part) for part in parts)
    # The classes keep a notebook from reading what stands between two dollar signs as a formula.
    return str(
        Markup('<div class="tex2jax_ignore mathjax_ignore"><p><b>{}</b></p>{}</div>').format(
            heading, Markup().join(blocks)
        )
    )


def more(shown: int, total: int) -> list[str]:
    return (
        [f"These are the first {shown:,} of {total:,}. to_frame() gives them all."] if total > shown else []
    )
