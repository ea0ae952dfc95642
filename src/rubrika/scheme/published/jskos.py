"""JSKOS, and IPTC's JSON, which is much like it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input
from rubrika.scheme.published.graph import CONCEPT, Graph

_TEXTS = {
    "prefLabel": "name",
    "altLabel": "synonym",
    "hiddenLabel": "synonym",
    "scopeNote": "scope_note",
    "definition": "definition",
}
_LINKS = {
    "broader": "broader",
    "narrower": "narrower",
    "related": "related",
    "replacedBy": "replaced_by",
    "topConcepts": "has_top",
}
_HOLDERS = ("concepts", "conceptSet", "@graph")


def read_json(file: Input) -> Any:
    """Return a file's one value, or the list of those on its lines."""
    text, decoder = decode(file.stream.read(), file.name), msgspec.json.Decoder(float_hook=str)
    try:
        found = (
            decoder.decode_lines(text)
            if file.suffix in (".ndjson", ".jsonl", ".jskos")
            else [decoder.decode(text)]
        )
    except RecursionError:
        raise limits.too_deep(file.name) from None
    except msgspec.DecodeError as error:
        raise InputError(f"{file.name}: broken JSON ({error}). Mend it, or export it again.") from None
    is_whole = len(found) == 1 and (file.suffix not in (".ndjson", ".jsonl") or isinstance(found[0], list))
    return found[0] if is_whole else found


def is_jskos(value: Any) -> bool:
    return any(
        "prefLabel" in item or isinstance(item.get("notation"), list)
        for item in _items(value)
        if "uri" in item
    )


def add_jskos(graph: Graph, value: Any) -> None:
    for item in _items(value):
        notations = [str(each) for each in _listed(item.get("notation"))]
        if not (node := _id(item)):
            continue
        types = [str(each) for each in _listed(item.get("type"))]
        is_scheme = any(key in item for key in ("topConcepts", *_HOLDERS)) or "ConceptScheme" in "".join(
            types
        )
        if not is_scheme and ("prefLabel" in item or notations or types):
            graph.link("type", node, CONCEPT)
            for key, name in _TEXTS.items():
                for language, text in _tagged(item.get(key)):
                    graph.say(name, node, text, language)
            for position, notation in enumerate(notations):
                graph.say("notation" if position else "first_notation", node, notation)
            if item.get("deprecated") or item.get("retired"):
                graph.say("deprecated", node, "true")
        links = {name: _listed(item.get(key)) for key, name in _LINKS.items()}
        links["broader"] = links["broader"] or _listed(item.get("ancestors"))[:1]
        for name, others in links.items():
            for other in filter(None, map(_id, others)):
                graph.link(name, node, other)


def _items(value: Any) -> Iterator[dict[str, Any]]:
    """Yield the objects, with those that are written out inside others."""
    queue = list(_listed(value))
    for item in queue:
        if isinstance(item, dict):
            yield item
            queue += (each for key in (*_HOLDERS, *_LINKS, "ancestors") for each in _listed(item.get(key)))


def _id(item: Any) -> str:
    """A null in a list says that there are more, which the file does not give."""
    if not isinstance(item, dict):
        return item if isinstance(item, str) else ""
    return str(item.get("uri") or next(iter(_listed(item.get("notation"))), ""))


def _listed(value: Any) -> list[Any]:
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def _tagged(value: Any) -> Iterator[tuple[str, str]]:
    """A tag that ends in a hyphen stands for languages that the file does not give."""
    for language, texts in (value if isinstance(value, dict) else {"": value}).items():
        if not language.endswith("-"):
            yield from (("" if language == "und" else language, str(text)) for text in _listed(texts))
