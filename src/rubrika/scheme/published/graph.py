"""Statements about concepts, in the terms of SKOS, and the rubrics that they make."""

from collections import defaultdict
from collections.abc import Iterable

from rubrika._util.wording import counted, some
from rubrika.scheme.findings import Findings
from rubrika.scheme.merging import by_language, described, in_order, joined_notes, tidy
from rubrika.scheme.scheme import Collection, Rubric, base_language

BLANK = "_:"
SKOS = "http://www.w3.org/2004/02/skos/core#"
CONCEPT = SKOS + "Concept"
ISO = "http://purl.org/iso25964/skos-thes#"
XL = "http://www.w3.org/2008/05/skos-xl#"
_COLLECTIONS = {SKOS + "Collection", SKOS + "OrderedCollection", ISO + "ConceptGroup", ISO + "ThesaurusArray"}
_NOT_CONCEPTS = {*_COLLECTIONS, SKOS + "ConceptScheme", XL + "Label"}
_INVERSES = (("broader", "narrower"), ("replaced_by", "replaces"), ("member", "member_of"))


class Graph:
    """The statements that matter to a scheme, by property and subject, as plain strings."""

    def __init__(self) -> None:
        self.links: dict[str, dict[str, list[str]]] = defaultdict(dict)
        self.texts: dict[str, dict[str, list[tuple[str, str]]]] = defaultdict(dict)

    def link(self, name: str, subject: str, other: str) -> None:
        self.links[name].setdefault(subject, []).append(other)

    def say(self, name: str, subject: str, text: str, language: str = "") -> None:
        if text := tidy(text):
            self.texts[name].setdefault(subject, []).append((language.lower(), text))

    def rubrics(self, language: str, found: Findings) -> list[Rubric]:
        """Return the concepts. Text with no language tag is taken to be in `language`."""
        self._infer()
        concepts = self._concepts()
        if outside := in_order(
            f"{concept} (under {parent})"
            for concept, parents in self.links["broader"].items()
            for parent in parents
            if concept in concepts and parent not in concepts
        ):
            links = counted(len(outside), "link")
            found.notes.append(f"Left out {links} to a missing parent: {some(outside, 3)}.")
        if cut := self._break_cycles(concepts):
            where = some(f"{self._called(child)} from under {self._called(parent)}" for child, parent in cut)
            found.notes.append(f"Broke {counted(len(cut), 'cycle')} in the hierarchy, by taking {where}.")
        found.collections += self._collections(concepts, language)
        return [self._rubric(concept, concepts, language) for concept in sorted(concepts)]

    def _infer(self) -> None:
        """Turn inverse links round, look through labels to their literal forms, and unroll lists."""
        for forward, backward in _INVERSES:
            for subject, others in self.links[backward].items():
                for other in others:
                    self.link(forward, other, subject)
        for name in "name", "synonym", "scope_note", "definition":
            for subject, labels in self.links[name].items():
                forms = (form for label in labels for form in self.texts["form"].get(label, ()))
                self.texts[name].setdefault(subject, []).extend(forms)
        for collection, cells in self.links["member_list"].items():
            seen = set(cells)
            for cell in cells:
                self.links["member"].setdefault(collection, []).extend(self.links["first"].get(cell, ()))
                cells += (rest := set(self.links["rest"].get(cell, ())) - seen)
                seen |= rest

    def _concepts(self) -> set[str]:
        links, types = self.links, self.links["type"]
        kinds = {CONCEPT}
        while (
            more := {kind for kind, above in links["subclass"].items() if kinds.intersection(above)} - kinds
        ):
            kinds |= more
        concepts = {node for node, its in types.items() if not kinds.isdisjoint(its)}
        # Thesauri often take the type off a deprecated concept, and some type nothing.
        concepts.update(self.texts["name"].keys() - types.keys() - links["member"].keys())
        linked = {parent for parents in links["broader"].values() for parent in parents}
        linked.update(links["broader"], links["replaced_by"], links["in_scheme"])
        named = self.texts["name"].keys() | self.texts["label"].keys()
        concepts.update(node for node in named & linked if _NOT_CONCEPTS.isdisjoint(types.get(node, ())))
        concepts.update([node for node, new in links["replaced_by"].items() if not concepts.isdisjoint(new)])
        return {concept for concept in concepts if concept and not concept.startswith(BLANK)}

    def _break_cycles(self, concepts: set[str]) -> list[tuple[str, str]]:
        """Walk down from the top, and cut each link that leads back up. Return (child, parent) of each."""
        broader = self.links["broader"]
        children: dict[str, list[str]] = {}
        for child in sorted(broader.keys() & concepts, reverse=True):
            for parent in concepts.intersection(broader[child]):
                children.setdefault(parent, []).append(child)
        tops = {*self.links["top_of"], *(top for each in self.links["has_top"].values() for top in each)}

        def rank(node: str) -> tuple[bool, bool, str]:
            return not concepts.isdisjoint(broader.get(node, ())), node not in tops, node

        cut, done = [], set()
        for start in sorted(children, key=rank):
            way = {} if start in done else {start: children[start]}
            while way:
                parent, below = next(reversed(way.items()))
                if not below:
                    done.add(way.popitem()[0])
                elif (child := below.pop()) in way:
                    cut.append((child, parent))
                    broader[child] = [each for each in broader[child] if each != parent]
                elif child in children and child not in done:
                    way[child] = children[child]
        return cut

    def _called(self, node: str) -> str:
        names = self.texts["name"].get(node) or self.texts["label"].get(node)
        return f"{min(names)[1]!r} ({node})" if names else node

    def _texts(self, name: str, node: str, language: str) -> list[tuple[str, str]]:
        found = self.texts[name].get(node)
        return sorted([(tag or language, text) for tag, text in found]) if found else []

    def _names(self, node: str, language: str) -> dict[str, str]:
        names = self._texts("name", node, language) or self._texts("label", node, language)
        return by_language(dict(reversed(names)))

    def _collections(self, concepts: set[str], language: str) -> Iterable[Collection]:
        members = self.links["member"]
        for node in members.keys() - concepts:
            if held := in_order(each for each in members[node] if each in concepts or each in members):
                notations = self._texts("notation", node, "")
                yield Collection(
                    node, self._names(node, language), held, notations[0][1] if notations else ""
                )

    def _rubric(self, concept: str, concepts: set[str], language: str) -> Rubric:
        def texts(name: str) -> list[tuple[str, str]]:
            return self._texts(name, concept, language) if concept in self.texts[name] else []

        def links(name: str) -> tuple[str, ...]:
            found = self.links[name].get(concept)
            return in_order(concepts.intersection(found)) if found else ()

        names = self._names(concept, language)
        synonyms: dict[str, set[str]] = {}
        for tag, text in texts("name") + texts("synonym"):
            if text != names.get(tag) and text != names.get(base := base_language(tag)):
                synonyms.setdefault(base, set()).add(text)
        # Where a format has an order, as JSKOS does, the first notation is the preferred one.
        notations = list(dict.fromkeys(text for _, text in texts("first_notation") + texts("notation")))
        deprecated, replaced_by, headings = texts("deprecated"), links("replaced_by"), texts("heading")
        scope_notes, definitions = texts("scope_note"), texts("definition") or texts("description")
        return Rubric(
            concept,
            names=names,
            parents=links("broader"),
            synonyms={tag: in_order(synonyms[tag]) for tag in sorted(synonyms)},
            notation=notations[0] if notations else "",
            uri=concept if ":" in concept and concept[0].isalpha() else "",
            related=links("related"),
            retired=deprecated[-1][1].lower() in ("true", "1") if deprecated else bool(replaced_by),
            replaced_by=replaced_by,
            other_notations=tuple(notations[1:]),
            heading=headings[0][1] if headings else "",
            **(
                described(joined_notes(scope_notes), joined_notes(definitions))
                if scope_notes or definitions
                else {}
            ),
        )
