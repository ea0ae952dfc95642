"""MARC 21 authority and classification records, and UNIMARC's authority records."""

from collections import Counter
from collections.abc import Iterator

from rubrika._util.wording import counted
from rubrika.errors import InputError, SchemeError
from rubrika.inputs.marc.reading import records_of
from rubrika.inputs.marc.record import MarcRecord, indicators, subfields, values
from rubrika.inputs.opening import Input
from rubrika.scheme.findings import Findings
from rubrika.scheme.marc import unimarc
from rubrika.scheme.marc.headings import Heading, name_key, plain, split_headings
from rubrika.scheme.profile import LOCAL, Profile, profile_of_code, profile_of_identifiers, vocabulary_name
from rubrika.scheme.published.graph import CONCEPT, Graph

# The last two digits of a tag say what kind of heading it has, and so which subject field that goes in.
_MARC21_KINDS = {kind: f"6{kind}" for kind in ("00", "10", "11", "30", "47", "48", "50", "51", "55")}
_UNIMARC_KINDS = {"00": "600", "10": "601", "15": "607", "20": "602", "30": "605", "50": "606", "80": "608"}
_SYSTEMS = {"a": "lcsh", "b": "cyac", "c": "mesh", "d": "nal", "k": "cash", "v": "rvm"}
"""By position 11 of field 008."""
_MARC21_NOTES = {"680": "scope_note", "677": "definition", "679": "definition"}
_UNIMARC_NOTES = {"330": "scope_note", "300": "definition"}
_GND_BROADER = ("obal", "obge", "obin", "obpa", "obmo")


class Authorities:
    """Records may refer to those of a later file, so links wait until `finish`."""

    def __init__(self, graph: Graph, found: Findings) -> None:
        self.graph, self.found = graph, found
        self._vocabularies: Counter[str] = Counter()
        self._nodes: dict[str, str] = {}
        """By each number and name that a link may give."""
        self._links: list[tuple[str, str, list[str]]] = []

    def add(self, file: Input) -> None:
        taken = skipped = 0
        for number, record in enumerate(records_of(file, None), 1):
            if record is None:
                raise InputError(f"{file.name}, record {number}: damaged or cut off. Export it again.")
            added = self._add_class(record) if record.leader[6] == "w" else self._add_authority(record)
            taken, skipped = taken + added, skipped + (not added)
        if not taken:
            raise SchemeError(
                f"{file.name}: none of its records is an authority record with a heading. "
                "Give bibliographic records as the corpus, not as the scheme."
            )
        if skipped:
            records = counted(skipped, "record")
            self.found.notes.append(f"{file.name}: left out {records} without a heading of its own.")

    def finish(self) -> None:
        for name, node, keys in self._links:
            other = next((self._nodes[key] for key in keys if key in self._nodes), None)
            # A parent that is stated and missing is linked all the same, so that the graph reports it.
            if other != node and (other or name == "broader"):
                self.graph.link("broader" if name == "nearest" else name, node, other or keys[0])
        if self._vocabularies and (name := self._vocabularies.most_common(1)[0][0]) != LOCAL:
            self.found.vocabulary = name

    def _add_authority(self, record: MarcRecord) -> bool:
        is_unimarc = record.leader[6] == "x" and not record.contents("008", "852")
        if record.leader[6] != "z" and not is_unimarc:
            return False
        fields = list(_headings(record, is_unimarc))
        main = next((heading for tag, _, heading in fields if tag[0] == "12"[is_unimarc]), None)
        fixed = "".join(record.contents("008"))
        # These only refer the reader to other headings.
        if main is None or fixed[9:10] in ("b", "c"):
            return False
        numbers = _numbers(record)
        code = _first(record, "152", "b") if is_unimarc else _first(record, "040", "f")
        told = next(filter(None, (profile_of_identifiers([each]) for each in numbers)), None)
        profile = self._profile(code or (told.name if told else _SYSTEMS.get(fixed[11:12], LOCAL)))
        uris = [
            *map(profile.uri_of, numbers),
            *(each for each in numbers if "://" in each and not profile.uri),
        ]
        name = main.name(profile.subdivision)
        own = "".join(record.contents("001")).strip()
        node = next(filter(None, [*uris, own]), name)
        languages = {each: language for language, each in profile.language_codes.items()}
        graph, language = self.graph, languages.get(code, "")
        graph.link("type", node, CONCEPT)
        graph.say("name", node, name, language)
        graph.say(
            "heading", node, main._replace(identifiers=(("0", own),) if is_unimarc and own else ()).spelt()
        )
        for key in numbers:
            self._nodes[key] = node
        if record.is_deleted:
            graph.say("deprecated", node, "true")
        else:
            self._nodes.setdefault(name_key(main.name()), node)
        for tag, content, heading in fields:
            if tag[0] == "4":
                graph.say("synonym", node, heading.name(profile.subdivision), language)
            elif tag[0] == "5":
                keys = [*(value for _, value in heading.identifiers), name_key(heading.name())]
                self._links.append((_relation(content, is_unimarc), node, keys))
            elif tag[0] == "7" and heading.code in languages:
                graph.say("name", node, heading.name(profile.subdivision), languages[heading.code])
        for content in record.contents("682") if record.is_deleted else ():
            heirs = [[each] for each in values(content, "0")] + [
                [name_key(each)] for each in values(content, "a")
            ]
            self._links += [("replaced_by", node, keys) for keys in heirs]
        for content in record.contents("072") if profile.name == "mesh" else ():
            tree_number = "".join(values(content, "ax")).replace(" ", "").rstrip(".")
            graph.say("notation", node, tree_number)
            self._nodes[tree_number] = node
            self._links.append(("nearest", node, [tree_number.rpartition(".")[0]]))
        self._add_notes(record, node, _UNIMARC_NOTES if is_unimarc else _MARC21_NOTES, language)
        return True

    def _add_class(self, record: MarcRecord) -> bool:
        content = next(iter(record.contents("153")), "")
        # With $z, the number is from an auxiliary table.
        if not (node := "-".join(values(content, "ac"))) or values(content, "z"):
            return False
        profile, graph = self._profile(_first(record, "084", "a") or LOCAL), self.graph
        graph.link("type", node, CONCEPT)
        graph.say("notation", node, node)
        graph.say("name", node, plain(" ".join(values(content, "j"))))
        for term in record.contents("750", "753"):
            graph.say("synonym", node, plain(", ".join(values(term, "ab"))))
        self._nodes[node] = node
        above = ""
        for code, number in subfields(content):
            above = number if code == "e" else f"{above}-{number}" if code == "f" else above
        self._links.append(("broader", node, [above]) if above else ("nearest", node, profile.above(node)))
        self._add_notes(record, node, _MARC21_NOTES, "")
        return True

    def _add_notes(self, record: MarcRecord, node: str, kinds: dict[str, str], language: str) -> None:
        for tag, content in record.fields:
            if tag in kinds:
                self.graph.say(kinds[tag], node, plain(" ".join(values(content, "ait"))), language)

    def _profile(self, code: str) -> Profile:
        profile = profile_of_code(vocabulary_name(code) or LOCAL)
        self._vocabularies[profile.name] += 1
        return profile


def _headings(record: MarcRecord, is_unimarc: bool) -> Iterator[tuple[str, str, Heading]]:
    for tag, content in record.fields:
        kind = (_UNIMARC_KINDS if is_unimarc else _MARC21_KINDS).get(tag[1:])
        if kind and tag[0] in ("2457" if is_unimarc else "1457"):
            field = kind, indicators(content), subfields(content)
            subject, marks, parts = unimarc.to_marc21(*field) if is_unimarc else field
            # A title counts its non-sorting characters in the second indicator here, and in the first there.
            for heading in split_headings(subject, marks[::-1] if subject == "630" else marks, parts, kind)[
                :1
            ]:
                yield tag, content, heading


def _first(record: MarcRecord, tag: str, codes: str) -> str:
    return next((each.strip() for content in record.contents(tag) for each in values(content, codes)), "")


def _numbers(record: MarcRecord) -> list[str]:
    """Return all that a record may be referred to by, URIs first."""
    own, agency = ("".join(record.contents(tag)).strip() for tag in ("001", "003"))
    listed = [each.strip() for content in record.contents("024", "035") for each in values(content, "0a")]
    lccn = _first(record, "010", "a").replace(" ", "")
    more = [
        f"(DLC){lccn}" if lccn else "",
        agency if "://" in agency else f"({agency}){own}" if agency else "",
        own,
    ]
    return [each for each in (*listed, *more) if each]


def _relation(content: str, is_unimarc: bool) -> str:
    code = "".join(values(content, "5" if is_unimarc else "w"))[:1]
    said = values(content, "49")
    if code == "g" or any(each.removeprefix("4:") in _GND_BROADER or "#broaderTerm" in each for each in said):
        return "broader"
    return "narrower" if code == "h" else "related"
