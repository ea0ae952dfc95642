"""Which column holds the id, the title, the text and the labels."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from rubrika._util.wording import some
from rubrika.corpus.corpus import LABELLED_BY_MODEL
from rubrika.corpus.options import ReadOptions
from rubrika.inputs.tables import column_key
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Scheme


def _keys(names: str) -> dict[str, int]:
    return {key: rank for rank, key in enumerate(dict.fromkeys(map(column_key, names.split())))}


# The usual names in English, Czech and Russian, the surest first. Case, accents and spaces do not count.
IDS = _keys(
    "document_id id doc_id record_id identifier identifikátor идентификатор ид sysno record_number "
    "číslo_záznamu číslo номер_записи номер number no ticket_id issue_key pmid ut eid guid doi url input_hash"
)
TITLES = _keys(
    "title document_title article_title headline název název_díla název_dokumentu název_článku titul titulek "
    "nadpis заглавие заголовок название наименование titel titre título main_title primary_title title_proper"
)
TEXTS = _keys(
    "text full_text body content contents abstract summary description annotation lead message abstrakt "
    "anotace popis obsah shrnutí souhrn resumé perex plný_text zpráva текст полный_текст аннотация реферат "
    "описание содержание резюме сообщение synopsis blurb abstract_note article_text body_text "
    "body_html comment_text review_text zusammenfassung beschreibung resumen"
)
# These may well hold something else, so they serve only where no column has a surer name.
_LESSER_TEXTS = _keys("sentence document tweet review data")
LABELS = _keys(
    "subject_uris labels label rubrics rubric subjects subject_headings subject_heading rubriky rubrika "
    "рубрики рубрика categories category kategorie категории категория topics topic descriptors descriptor "
    "deskriptory дескрипторы předmětová_hesla předmětové_heslo hesla heslo предметные_рубрики témata téma "
    "темы тематика classes class classification třídy třída klasifikace классы класс tags tag štítky štítek "
    "теги метки метка headings subject předměty předmět тема udc mdt удк ddc dewey грнти ббк target "
    "cats annotations completions choice choices taxonomy intent sentiment "
    "manual_tags mesh_terms wos_categories "
    "web_of_science_categories subject_lcsh subject_mesh subject_classification subject_ddc subject_other "
    "label_text label_name label_names"
)
METADATA = {
    key: meaning
    for meaning, names in {
        "date": "date published publication_date date_published pub_date issued created year "
        "publication_year datum datum_vydání rok rok_vydání дата дата_публикации год год_издания",
        "keywords": "keywords keyword author_keywords klíčová_slova ключевые_слова",
        "author": "author authors creator byline from sender autor autoři odesílatel "
        "автор авторы отправитель",
        "journal": "journal source_title periodical časopis periodikum журнал",
        "publisher": "publisher vydavatel nakladatel nakladatelství издатель издательство",
        "language": "language lang jazyk язык",
        LABELLED_BY_MODEL: "labelled_by_model labeled_by_model",
    }.items()
    for key in _keys(names)
}
USUAL_NAMES = {*IDS, *TITLES, *TEXTS, *LABELS}
WEB_OF_SCIENCE = {
    **{"UT": "id", "TI": "title", "AB": "abstract", "WC": "categories", "SC": "classes", "DE": "keywords"},
    **{"ID": "keywords", "AU": "author", "SO": "journal", "PU": "publisher", "PY": "year", "LA": "language"},
}
"""What its tags mean, in its plain text and at the head of its tables."""

# In a table of e-mails or tickets, the subject is a title.
_SUBJECTS = _keys("subject předmět тема")
_MESSAGE_SIGNS = _keys(
    "from sender odesílatel отправитель ticket ticket_id ticket_number requester assignee queue"
)
_MAIL_BODIES = _keys("body message zpráva сообщение")
_OTHERS_TITLE = re.compile("source|journal|publication|series|conference|host|job|short|sub|container")
_WRAPPING = re.compile(
    r"^dc(terms)?[.:_](description\.(?=abs)|date\.|contributor\.)?|^(data|fields|_source|attributes)\."
    r"|\.rendered$|[(\[].*"
)


def named_columns(options: ReadOptions) -> list[str]:
    """Return the columns that the user asked for."""
    named = (options.id_column, options.title_column, *options.text_columns, *options.label_columns)
    return [name for name in named if name]


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """Find a column by its name, loosely, or by its number from 1."""
    if name in columns:
        return name
    loose = next((column for column in columns if column_key(column) == column_key(name) != ""), None)
    if loose is None and name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    return loose


def base_key(column: str) -> str:
    """Reduce `Subject 2`, `dc.title[en]` or `Labels (main)` to the usual name in it."""
    bare = _WRAPPING.sub("", column[:100].lower())
    return column_key(bare).rstrip("0123456789") or ("номер" if column.strip() == "№" else "")


class Columns:
    """The role of each column: as the options say, else by its name."""

    def __init__(
        self,
        columns: Sequence[str],
        options: ReadOptions,
        sample: Sequence[Mapping[str, Any]] = (),
        meanings: Mapping[str, str] | None = None,
    ) -> None:
        self.meanings = meanings or (WEB_OF_SCIENCE if is_web_of_science(columns) else None)
        found = {name: find_column(name, columns) for name in named_columns(options)}
        self.missing = [name for name, column in found.items() if column is None]
        free = {column: self.key_of(column) for column in columns if column not in found.values()}

        def chosen(names: Iterable[str | None]) -> list[str]:
            return [column for name in names if name and (column := found[name])]

        def best(usual: dict[str, int]) -> list[str]:
            key = min((key for key in free.values() if key in usual), key=usual.__getitem__, default=None)
            return [column for column in list(free) if free[column] == key and free.pop(column)]

        self.ids = chosen([options.id_column]) if options.id_column else best(IDS)[:1]
        self.titles = chosen([options.title_column]) if options.title_column else best(TITLES)
        if not self.titles and not options.title_column:
            cells = [row.get(column) for column, key in free.items() if key in _SUBJECTS for row in sample]
            is_title = _is_message(set(free.values()), bool(options.label_columns)) or _are_lines(
                cells, options.scheme
            )
            own = [key for key in free.values() if key.endswith("title") and not _OTHERS_TITLE.search(key)]
            self.titles = (best(_SUBJECTS) if is_title else []) or best(dict.fromkeys(own[:1], 0))
        self.texts = chosen(options.text_columns)
        if not options.text_columns:
            self.texts = [column for column, key in free.items() if key in TEXTS]
            self.texts = self.texts or ([] if self.titles else best(_LESSER_TEXTS))
        if not self.ids and not options.id_column and self.texts:
            keys = (column for column, key in free.items() if key.endswith("id"))
            self.ids = [column for column in keys if _repeats_with(column, self.texts[0], sample)][:1]
        self.labels = chosen(options.label_columns) if options.label_columns else best(LABELS)
        if not options.label_columns and "annotations" in free and any(one[:5] == "data." for one in columns):
            # In Label Studio, a label among the data only came with the import.
            free |= {column: self.key_of(column) for column in self.labels}
            self.labels = best(_keys("annotations"))
        if not options.label_columns and {"accept", "answer"} <= free.keys():  # Prodigy's choices
            self.labels = ["accept", *self.labels]
        self.other_labels = [column for column, key in free.items() if key in LABELS]
        self.used = {*self.ids, *self.titles, *self.texts, *self.labels}

    def key_of(self, column: str) -> str:
        return base_key(self.meanings.get(column, "") if self.meanings else column)

    def describe(self) -> str:
        roles = {"id": self.ids, "title": self.titles, "text": self.texts, "labels": self.labels}
        return "; ".join(f"{role} from {listed(columns)}" for role, columns in roles.items() if columns)


def is_web_of_science(header: Collection[str]) -> bool:
    return "TI" in header and len(WEB_OF_SCIENCE.keys() & set(header)) > 2


def _repeats_with(column: str, text: str, sample: Sequence[Mapping[str, Any]]) -> bool:
    """Tell whether a column repeats just where the text does, as an id does with a row for each label."""
    pairs = {(str(row.get(column)), str(row.get(text))) for row in sample}
    return len(dict(pairs)) == len({text for _, text in pairs}) == len(pairs) < len(sample)


def _is_message(keys: set[str], labels_named: bool) -> bool:
    labels_elsewhere = labels_named or bool(keys & LABELS.keys() - _SUBJECTS.keys())
    return bool(keys & _MESSAGE_SIGNS.keys() or (labels_elsewhere and keys & _MAIL_BODIES.keys()))


def _are_lines(cells: list[Any], scheme: Scheme | None) -> bool:
    """Tell the subject lines of messages from subject headings, which are short, divided or repeated."""
    lines = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    if not lines or 4 * sum(bool(re.search(r"[|;]|--|://|^[\[{]", line)) for line in lines) > len(lines):
        return False
    words = sum(len(line.split()) for line in lines) / len(lines)
    least = (
        1 if len(set(lines)) == len(lines) > 4 else 2 if len(set(lines)) >= max(0.8 * len(lines), 4) else 4.5
    )
    return words >= least and (
        scheme is None or 2 * sum(map(bool, map(Finder(scheme).find, lines))) < len(lines)
    )


def listed(names: Sequence[str], most: int = 12) -> str:
    """Quote some names for a message, briefly."""
    return some((repr(name if len(name) <= 60 else f"{name[:57]}...") for name in names), most)
