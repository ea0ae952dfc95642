"""HTML, reduced to its main text."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.values import as_date, as_text
from rubrika.inputs import limits
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input

_UNSEEN = {"script", "style", "noscript", "template", "svg", "iframe", "object", "head", "-comment"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark"),
    *("q", "s", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
}
_FURNITURE = {"nav", "aside", "footer", "button", "select", "dialog", "menu"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog"}
_FURNITURE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|left|right|social)[-_]?)?"
    r"(?:nav|navbar|navigation|menu|sidebar|footer|breadcrumbs?|cookies?|comments|related|share|ads?|advert)"
    r"(?:[-_](?:bar|banner|notice|consent|links|posts|articles|buttons|menu))?(?:\s|$)",
    re.IGNORECASE,
)
# The elements that the parser does not close by itself; its time grows with the square of their depth.
_NESTING_TAG = re.compile(
    r"<(/?)(?:div\b|(?!(?:p|li|d[dt]|t[dhr]|a|[bh]r|wbr|img|input|meta|link|option|col|area|source|param)\b)"
    r"[a-z][^<>]*+(?<!/)>)",
    re.IGNORECASE,
)
_TAG = re.compile(r"</[a-z][a-z\d:]*>|<(?:p|br|img)\b[^<>]*>", re.IGNORECASE)
_META = {
    "keywords": "keywords",
    "author": "author",
    "citation_author": "author",
    "date": "date",
    "article:published_time": "date",
    "citation_publication_date": "date",
    "citation_journal_title": "journal",
    "citation_publisher": "publisher",
}
_MOSTLY_LINKS = 0.8


def read_html(file: Input, reading: ReadContext) -> Iterator[Document]:
    markup = decode(file.read_document(), file.name, reading.options.encoding)
    page = parse_page(markup, file.name)
    title = page.css_first("head > title")
    yield Document(
        reading.file_id(file.name),
        page_text(page, keep_all=reading.options.keep_all_html),
        title=as_text(" ".join(title.text().split())) if title else "",
        metadata=_metadata(page),
    )


def parse_page(markup: str, name: str) -> LexborHTMLParser:
    steps = (-1 if closing else 1 for closing in _NESTING_TAG.findall(markup))
    if any(depth > limits.HTML_NESTING for depth in accumulate(steps, lambda a, b: max(a + b, 0))):
        raise limits.too_deep(name, limits.HTML_NESTING)
    return LexborHTMLParser(markup)


def markup_text(text: str, name: str) -> str:
    """Return the visible text of a piece of HTML, such as a post's body. Plain text stays as it is."""
    return page_text(parse_page(text, name), keep_all=True) if _TAG.search(text) else text


def page_text(page: LexborHTMLParser, *, keep_all: bool) -> str:
    """Return the visible text, a paragraph a line; without menus and footers unless they are all there is."""
    paragraphs: list[str] = []
    if not keep_all:
        articles = page.css("article")
        main = page.css_first("main, [role=main]") or (articles[0] if len(articles) == 1 else None)
        paragraphs = list(_paragraphs(main, keep_all=False)) or list(_paragraphs(page.body, keep_all=False))
    return as_text(paragraphs or list(_paragraphs(page.body, keep_all=True)))


def _paragraphs(root: Any, *, keep_all: bool) -> Iterator[str]:
    pieces: list[str] = []
    linked = 0
    # None ends a paragraph. Each node comes with whether it stands in a link.
    stack: list[tuple[Any, bool]] = [(None, False), (root, False)]
    while stack:
        node, in_link = stack.pop()
        if node is None:
            text = " ".join("".join(pieces).split())
            if text and (keep_all or linked < _MOSTLY_LINKS * len(text)):
                yield text
            pieces, linked = [], 0
        elif (tag := node.tag) == "-text":
            pieces.append(node.text_content)
            linked += len(pieces[-1].strip()) if in_link else 0
        elif tag not in _UNSEEN and (keep_all or node is root or not _is_furniture(node)):
            in_link = in_link or (tag == "a" and "href" in node.attributes and node.parent.tag != "h1")
            children = [(child, in_link) for child in node.iter(include_text=True)][::-1]
            stack += children if tag in _INLINE else [(None, False), *children, (None, False)]


def _is_furniture(node: Any) -> bool:
    if node.tag in _FURNITURE or (node.tag == "header" and node.parent.tag == "body"):
        return True
    if not (attributes := node.attributes):
        return False
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}"
    return (
        "hidden" in attributes
        or attributes.get("role") in _FURNITURE_ROLES
        or bool(_FURNITURE_NAME.search(names))
    )


def _metadata(page: LexborHTMLParser) -> dict[str, str]:
    found = {"language": page.root.attributes.get("lang") if page.root else None}
    for meta in page.css("meta[content]"):
        name = meta.attributes.get("name") or meta.attributes.get("property") or ""
        if key := _META.get(name.lower()):
            found.setdefault(key, meta.attributes["content"])
    return {key: as_date(text) if key == "date" else as_text(text) for key, text in found.items() if text}
