"""What the columns of a scheme table hold, going by their usual names in English, Czech and Russian."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rubrika.inputs.tables import column_key

# Within a role, an earlier name wins over a later one.
_USUAL_NAMES = {
    "id": "id, rubric id, concept id, category id, subject id, term id, label id, identifier, key, "
    "identifikátor, идентификатор",
    "uri": "uri, url, iri, concept uri",
    "notation": "notation, code, notace, kód, znak, код, индекс, шифр",
    "other_notation": "other notations",
    "name": "name, pref label, preferred label, label, preferred term, term, heading, caption, title, "
    "rubric, category, subject, topic, název, jméno, heslo, termín, rubrika, kategorie, название, "
    "наименование, имя, рубрика, термин, категория",
    "parent": "parent, parents, parent id, parent ids, parent uri, parent code, parent name, "
    "parent category, broader, broader id, broader term, broader uri, bt, rodič, id rodiče, nadřazený, "
    "nadřazená, nadřazené, nadřazená rubrika, nadřazený termín, родитель, код родителя, "
    "родительская рубрика, вышестоящая рубрика",
    "path": "path, full path, hierarchy, breadcrumb, cesta, hierarchie, путь, иерархия",
    "synonym": "synonym, synonyms, alt label, alt labels, alternative label, alternative labels, "
    "hidden label, hidden labels, alias, aliases, used for, uf, synonymum, synonyma, синоним, синонимы",
    "scope_note": "scope note, scope notes",
    "definition": "definition, description, popis, definice, описание, определение",
    "heading": "marc, marc heading, marc tag",
    "note": "note, notes, comment, poznámka, примечание",
    "related": "related, related ids, related term, rt, see also, příbuzné, viz též, см. также",
    "retired": "retired, deprecated, obsolete, zrušeno, vyřazeno, устарела, исключена",
    "replaced_by": "replaced by, is replaced by, replacement, successor, merged into, use instead, "
    "nahrazeno, заменена на, замена",
    "collection": "collections",
    "vocabulary": "marc vocabulary",
    "language": "language, lang, jazyk, язык",
}
_ROLES = {
    column_key(name): (role, rank)
    for role, names in _USUAL_NAMES.items()
    for rank, name in enumerate(names.split(", "))
}
COLUMN_NAMES = frozenset([*_ROLES, "level1", "uroven1", "уровень1"])
_PREFIX = re.compile(r"^(skos|dcterms|dct|owl):")
_IN_A_LANGUAGE = ("name", "synonym", "scope_note", "definition", "note")
_TAGGED = re.compile(r"(.+?)[ _@.:(\[-]+([a-z]{2,3}(?:[-_][a-z0-9]{2,4})?)[)\]]?")
_NOT_LANGUAGES = {"alt", "key", "len", "new", "old", "raw", "uri", "url"}
_LONGEST_HEADING = 100
_LEVEL = re.compile(r"(?:level|tier|uroven|уровень)(\d+)")


class Column(NamedTuple):
    position: int
    role: str
    language: str = ""


def understand(header: Sequence[str]) -> list[Column]:
    """Return the columns that have a role, the likeliest first."""
    ranked = []
    for position, typed in enumerate(header):
        heading = _PREFIX.sub("", typed.strip().casefold()[:_LONGEST_HEADING])
        tagged = _TAGGED.fullmatch(heading)
        if known := _ROLES.get(column_key(heading)):
            ranked.append((known[1], Column(position, known[0])))
        elif level := _LEVEL.fullmatch(column_key(heading)):
            ranked.append((int(level[1]), Column(position, "level")))
        elif tagged and tagged[2] not in _NOT_LANGUAGES:
            role, rank = _ROLES.get(column_key(tagged[1]), ("", 0))
            if role in _IN_A_LANGUAGE:
                ranked.append((rank, Column(position, role, tagged[2].replace("_", "-"))))
    chosen: dict[tuple[str, str, int], Column] = {}
    for _, column in sorted(ranked):
        repeats = column.role in ("synonym", "definition", "level", "parent")
        chosen.setdefault((column.role, column.language, column.position if repeats else 0), column)
    # Beside a definition, a note is more likely an editor's than a reader's.
    described = any(column.role in ("scope_note", "definition") for column in chosen.values())
    return [column for column in chosen.values() if column.role != "note" or not described]
