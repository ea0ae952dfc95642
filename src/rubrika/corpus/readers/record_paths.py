"""Where the known formats of XML and JSON records keep their fields. A new format is one entry here."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from rubrika.corpus.nested import Fields, dig
from rubrika.corpus.values import as_text

Paths = Mapping[str, Sequence[str]]
"""For each field, the paths to try in turn. In XML they are XPath without namespaces."""


class XmlFormat(NamedTuple):
    name: str
    sign: str
    """The XPath by which the start of a file is known."""
    record: tuple[str, ...]
    """The names of a record's element. If none, it is the parent of what `sign` finds."""
    paths: Paths
    keep: str = "true()"
    """The XPath that a record must satisfy to be a document."""
    names_are_whole: bool = False
    """Whether each label has an element to itself. Elsewhere people type several into one."""
    escaped: tuple[str, ...] = ()
    """The fields that are written as in HTML, with `&amp;`, even where XML needs no escapes."""


def _paths(**fields: str | tuple[str, ...]) -> Paths:
    return {field: (paths,) if isinstance(paths, str) else paths for field, paths in fields.items()}


def _named(names: str, prefix: str = "") -> str:
    return " or ".join(f"name()='{prefix}{name}'" for name in names.split())


_RSS = _paths(
    id=("post_id", "guid", "link"),
    title="title[1]",
    # The content and its excerpt differ only in their namespaces.
    text=("encoded[string-length() >= string-length(../encoded[2])][1]", "description[1]"),
    categories="category[not(@domain) or @domain='category' or contains(@domain, '/')]"
    "[not(@nicename='uncategorized')]",
    tags="category[@domain='post_tag']",
    author=("creator", "author"),
    date=("post_date", "pubDate", "date"),
)
_NITF_TITLE, _NITF_TEXT = ".//hedline/hl1", ".//hedline/hl2 | .//body.head/abstract | .//body.content"
# Its subjects may also be people, places and organisations.
_G2_SUBJECT = "contentMeta/subject[not(@type) or contains(@type, 'abstract')]"
_DSPACE = "*[@element='{}'][not(@qualifier) or @qualifier='none' or @qualifier='{}']"

XML_FORMATS = (
    XmlFormat(
        "PubMed",
        "//PubmedArticle | //PubmedBookArticle",
        ("PubmedArticle", "PubmedBookArticle"),
        _paths(
            id="*/PMID",
            title=(
                "*/Article/ArticleTitle | */ArticleTitle",
                "*/Book/BookTitle",
                "*/Article/VernacularTitle",
            ),
            text=(
                "*/Article/Abstract/AbstractText | */Abstract/AbstractText",
                "*/OtherAbstract/AbstractText",
            ),
            subjects="*/MeshHeadingList/MeshHeading/DescriptorName",
            keywords="*/KeywordList/Keyword",
            author="*/Article/AuthorList/Author/LastName",
            journal="*/Article/Journal/Title",
            date=("*/Article/Journal/JournalIssue/PubDate/Year", "*/Article/ArticleDate/Year"),
            language="*/Article/Language[1]",
        ),
        names_are_whole=True,
    ),
    XmlFormat(
        "WordPress or RSS",
        "/rss | /RDF/channel",
        ("item",),
        _RSS,
        "not(post_type) or (post_type='post' or post_type='page' or category[@domain='category'])"
        " and not(status='trash' or status='auto-draft')",
        names_are_whole=True,
        escaped=("title", "categories", "tags"),
    ),
    XmlFormat(
        "Atom",
        "/feed/entry",
        ("entry",),
        _paths(
            id="id",
            title="title",
            text=("content", "summary"),
            categories="category[not(contains(@scheme, '#kind'))]/@term",
            author="author/name",
            date=("published", "updated"),
        ),
    ),
    XmlFormat(
        "NewsML-G2",
        "//newsItem | /newsMessage",
        ("newsItem",),
        _paths(
            id="@guid",
            title=("contentMeta/headline[1]", _NITF_TITLE),
            text=(
                _NITF_TEXT,
                "contentSet/inlineXML[1]//body",
                "contentSet/inlineXML[1] | contentSet/inlineData[1]",
                "contentMeta/description",
            ),
            subjects=f"{_G2_SUBJECT}/name[1] | {_G2_SUBJECT}[not(name)]/@*[{_named('qcode uri literal')}]",
            keywords="contentMeta/keyword",
            author=("contentMeta/by", "contentMeta/creator/name"),
            date=("contentMeta/contentCreated", "itemMeta/versionCreated"),
            language=("contentMeta/language/@tag", "@lang"),
        ),
        names_are_whole=True,
    ),
    XmlFormat(
        "NITF",
        "//nitf",
        ("nitf",),
        _paths(
            id="head/docdata/doc-id/@id-string",
            title=(_NITF_TITLE, "head/title"),
            text=_NITF_TEXT,
            subjects=(
                f"head/tobject/tobject.subject/@*[{_named('type matter detail', 'tobject.subject.')}]",
                "head/tobject/tobject.subject/@tobject.subject.refnum",
                "head/docdata/identified-content/classifier[@type='descriptor']",
                "head/docdata/identified-content/classifier",
            ),
            keywords="head/docdata/key-list/keyword/@key",
            author="body/body.head/byline[1]",
            date=("head/docdata/date.issue/@norm", "head/pubdata/@date.publication"),
        ),
    ),
    XmlFormat(
        "MODS",
        "//mods",
        ("mods",),
        _paths(
            id=("recordInfo/recordIdentifier", "identifier"),
            title="titleInfo[1]/*",
            text="abstract | tableOfContents",
            subjects="subject/topic[1]",
            classes="classification",
            author="name/namePart[1]",
            date="originInfo/dateIssued",
        ),
    ),
    XmlFormat(
        "EndNote",
        "//records/record/titles",
        ("record",),
        _paths(
            id=("accession-num", "rec-number"),
            title="titles/title",
            text="abstract",
            subjects="keywords/keyword",
            author="contributors/authors/author",
            journal="periodical/full-title",
            date="dates/year",
        ),
    ),
    XmlFormat(
        "Stack Exchange",
        "/posts/row",
        ("row",),
        _paths(id="@Id", title="@Title", text="@Body", tags="@Tags", date="@CreationDate"),
        "not(@PostTypeId) or @PostTypeId='1'",
    ),
    XmlFormat(
        "DSpace",
        "//dublin_core/dcvalue | //dim/field",
        ("dublin_core", "dim"),
        _paths(
            id=_DSPACE.format("identifier", "uri"),
            title=_DSPACE.format("title", "none"),
            text=_DSPACE.format("description", "abstract"),
            subjects="*[@element='subject']",
            author="*[@element='creator' or @qualifier='author']",
            date=_DSPACE.format("date", "issued"),
        ),
    ),
)
DUBLIN_CORE = XmlFormat(
    "Dublin Core",
    "//*[starts-with(namespace-uri(), 'http://purl.org/dc/')]"
    "[local-name()='title' or local-name()='description']",
    (),
    _paths(
        id=("@about", "identifier"),
        title="title",
        text="abstract | description | tableOfContents",
        subjects="subject[normalize-space()] | subject[not(normalize-space())]/@resource",
        author="creator",
        publisher="publisher",
        date=("issued", "date", "created"),
        language="language[1]",
    ),
    "title or description or abstract",
)

# Version 1 has a key for each rendition of a text, and later ones a list.
_NINJS = _paths(
    id="uri",
    title=("headline", "headlines.0.value", "title"),
    text=(
        *("body_text", "body_html", "body_xhtml", "body_nitf", "bodies.0.value"),
        *("description_text", "description_html", "descriptions.value"),
    ),
    subjects=("subjects.name|uri|code|literal", "subject.name|uri|code"),
    author=("by", "byline"),
    date=("firstcreated", "firstCreated", "versioncreated", "versionCreated"),
)
_NINJS_SIGNS = {
    "headlines",
    "bodies",
    "body_html",
    "body_xhtml",
    "body_nitf",
    "description_html",
    "description_text",
}
_NINJS_KEYS = {path.partition(".")[0] for paths in _NINJS.values() for path in paths}


def fields_at(paths: Paths, select: Callable[[str], list[Any]]) -> Fields:
    """Return each field from the first of its paths at which there is anything."""
    fields: Fields = {"title": "", "text": ""}
    for field, choices in paths.items():
        if found := next(filter(None, map(select, choices)), None):
            fields[field] = found[0] if field in ("id", "date") else found
    if "<" in (text := as_text(fields["text"])):
        from rubrika.corpus.readers.html import markup_text

        fields["text"] = markup_text(text, "a record's text")
    fields["title"] = " ".join(as_text(fields["title"]).split())
    return fields


def is_ninjs(record: Mapping[str, Any]) -> bool:
    if "uri" not in record:
        return False
    is_plain = "headline" in record and ("body_text" in record or _is_nested(record.get("subject")))
    return (is_plain and "text" not in record) or not _NINJS_SIGNS.isdisjoint(record)


def ninjs_fields(record: Fields, own_paths: Sequence[str]) -> Fields:
    """Return an IPTC news item's fields, with the user's own paths and whatever else is simple."""
    if isinstance(headlines := record.get("headlines"), list):
        main = [one for one in headlines if isinstance(one, dict) and str(one.get("role")).endswith("main")]
        record = record | {"headlines": main or headlines}
    fields = fields_at(_NINJS, lambda path: list(filter(None, dig(record, path))))
    rest = {key: value for key, value in record.items() if key not in _NINJS_KEYS and not _is_nested(value)}
    return rest | fields | {path: found for path in own_paths if (found := dig(record, path))}


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and dict in map(type, value))
