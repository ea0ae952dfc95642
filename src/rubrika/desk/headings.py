"""Bringing the headings of a MARC record into line with what people decided."""

from collections.abc import Iterable
from functools import lru_cache

from rubrika.desk.rubrics import Rubrics
from rubrika.inputs.marc.record import MarcRecord
from rubrika.scheme.marc.editing import Addition, Editor

_editor_of = lru_cache(8)(Editor)


def apply_decision(
    record: MarcRecord,
    rubrics: Rubrics,
    accepted: Iterable[str],
    rejected: Iterable[str],
    *,
    imported: bool = False,
) -> None:
    """Remove the rejected headings, add the accepted ones as a person's, and replace those that were merged.

    `imported` says that the accepted rubrics are only the labels that came with the document.
    """
    editor = _editor_of(rubrics.scheme)
    wanted = [id_ for id_ in rubrics.current(accepted) if id_ in rubrics.scheme]
    unwanted = set(rubrics.current(rejected)).difference(wanted)
    own = {id_ for _, _, id_ in editor.own_headings(record) if id_}
    merged = {id_ for id_ in own if rubrics.merged.get(id_) in (*wanted, *unwanted)}
    editor.remove(record, unwanted | merged)
    if imported:
        record.covered |= editor.readings(record).difference(rubrics.current(merged))
    else:
        editor.adopt(record, wanted)
    editor.add(record, [Addition(id_, rubrics.name(id_)) for id_ in wanted])
