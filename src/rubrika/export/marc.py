"""Results as MARC or MARCXML: the records that were read, or brief new ones, with headings added."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

from rubrika._util.wording import counted
from rubrika.corpus.corpus import Document
from rubrika.errors import InputError
from rubrika.export.job import Classifier, Job, Results
from rubrika.inputs.marc import xml
from rubrika.inputs.marc.charsets import declare_unicode
from rubrika.inputs.marc.reading import marc_records
from rubrika.inputs.marc.record import MARK, MarcRecord
from rubrika.inputs.opening import suffix_of
from rubrika.policy.results import Result
from rubrika.scheme.marc.editing import Addition, Editor
from rubrika.scheme.marc.fields import marc_text
from rubrika.scheme.marc.headings import vocabulary_of_tag
from rubrika.scheme.profile import find_profile, profile_of_code, profile_of_identifiers
from rubrika.scheme.scheme import Rubric, Scheme

# New, language material, monograph, Unicode, abbreviated level.
_LEADER = "00000nam a22000003  4500"
_MARC_SUFFIXES = (".mrc", ".marc", ".marcxml", ".xml")
_LONGEST_TITLE = 2_000
_ARTICLE = re.compile(r"(?:The|An?) (?=\w)")


def write_marc(job: Job, file: IO[bytes]) -> None:
    """An unreadable document has no record, and is left out."""
    as_xml = job.format == "marcxml"

    def write(record: MarcRecord) -> None:
        declare_unicode(record)
        file.write(xml.as_xml(record) if as_xml else _as_iso_2709(record))

    if job.marc_source and job.has_several:
        raise InputError(
            "One vocabulary was named for several models. Give each its own with `scheme apply`."
        )
    cataloguers = [_Cataloguer(model, job) for model in job.models]
    file.write(xml.START if as_xml else b"")
    for results, record in _records(job, write):
        if record is not None:
            for cataloguer, result in zip(cataloguers, results, strict=True):
                cataloguer.add(record, result)
            write(record)
    file.write(xml.END if as_xml else b"")
    if held := sum(cataloguer.held_back for cataloguer in cataloguers):
        job.notes.append(
            f"Left out {counted(held, 'heading')} that a person should see; --suggestions adds them."
        )


def brief_record(document: Document) -> MarcRecord:
    """Return a record of a document's id and title."""
    title = marc_text(document.title[:_LONGEST_TITLE]).strip() or "[Untitled]"
    skipped = article.end() if (article := _ARTICLE.match(title)) else 0
    stop = "" if title[-1] == "." else "."
    return MarcRecord(_LEADER, [("001", marc_text(document.id)), ("245", f"0{skipped}{MARK}a{title}{stop}")])


class _Cataloguer:
    """Adds one model's headings."""

    def __init__(self, model: Classifier, job: Job) -> None:
        self.model, self.suggestions = model, job.suggestions
        self.held_back = 0
        own = model.scheme.profile if model.scheme is not None else None
        named = find_profile(job.marc_source) if job.marc_source else None
        # The model's own profile knows more than the one of the same name: its depth, for one.
        self.profile = own if own and job.marc_source == own.name else named or own
        self.editor = None if model.scheme is None else Editor(model.scheme, self.profile)
        self.editor_of = lru_cache(1 << 15)(self._editor_of)

    def add(self, record: MarcRecord, result: Result) -> None:
        by_person, all_filed = result.id in self.model.decided, result.status == "filed"
        additions = []
        for each in result.rubrics:
            if not each.assigned:
                continue
            if by_person or all_filed or each.filed:
                additions.append(Addition(each.id, each.name, None if by_person else each.score))
            elif self.suggestions:
                additions.append(Addition(each.id, each.name, each.score, to_review=True))
            else:
                self.held_back += 1
        if not by_person:
            additions += [Addition(each.id, each.name, each.score) for each in result.broader]
        groups: dict[Editor, list[Addition]] = {}
        for addition in additions:
            groups.setdefault(self.editor_of(addition.id, addition.name), []).append(addition)
        for editor, group in groups.items():
            editor.add(record, group)

    def _editor_of(self, id_: str, name: str) -> Editor:
        """A rubric that the scheme does not have, or that is of another vocabulary, stands for itself."""
        if self.editor is None or id_ not in self.editor.scheme:
            return Editor(Scheme([Rubric(id_, {"": name})]), self.profile)
        rubric = self.editor.scheme[id_]
        if vocabulary := vocabulary_of_tag(rubric.heading[:3]):
            return Editor(Scheme([Rubric(id_, notation=rubric.notation)]), profile_of_code(vocabulary))
        if self.profile is None and profile_of_identifiers([rubric.uri or id_]):
            return Editor(Scheme([Rubric(id_, rubric.names, uri=rubric.uri, heading=rubric.heading)]))
        return self.editor


def _records(job: Job, pass_on: Callable[[MarcRecord], None]) -> Iterator[tuple[Results, MarcRecord | None]]:
    formats = job.source_formats()
    for source, format_ in zip(job.sources, formats, strict=True):
        if format_ is None and _may_hide_records(Path(source)):
            raise InputError(
                f"{source}: MARC records are kept whole only from files that are named one by one, "
                "not from a pipe or a folder. Name the files."
            )
    if "marc" not in formats:
        return ((each, None if each[0].error else _record_of(doc)) for each, doc in job.with_documents())
    for source, format_ in zip(job.sources, formats, strict=True):
        if format_ not in ("marc", ""):
            raise InputError(f"{source}: this is not MARC, as other inputs are. Classify it on its own.")
    return job.beside(_originals(job, pass_on))


def _may_hide_records(source: Path) -> bool:
    """A brief record in place of a full one could replace it in the catalogue."""
    return not source.is_dir() or any(suffix_of(path) in _MARC_SUFFIXES for path in source.rglob("*"))


def _originals(job: Job, pass_on: Callable[[MarcRecord], None]) -> Iterator[MarcRecord | None]:
    """Yield the record of each document. The others, such as deletions, keep their places in the output."""
    for source in job.sources:
        try:
            for record in marc_records(source, job.read_options.get("encoding")):
                if record is None or record.is_document:
                    yield record
                elif not job.only:
                    pass_on(record)
        except InputError:
            # The reader made one unreadable document of the rest of this file.
            yield None


def _record_of(document: Document) -> MarcRecord:
    return brief_record(document) if document.record is None else document.record.copy()


def _as_iso_2709(record: MarcRecord) -> bytes:
    try:
        return record.as_marc()
    except OverflowError:
        raise InputError(
            f"Record {''.join(record.contents('001'))[:80]!r} is too long for MARC 21, which holds 99,999 "
            "bytes in a record and 9,999 in a field. Write MARCXML instead."
        ) from None
