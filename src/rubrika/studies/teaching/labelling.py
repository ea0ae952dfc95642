"""Having a teacher label the documents most worth it, into a file that survives an interruption."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from rubrika._util.files import StrPath
from rubrika._util.openai_api import ServiceError
from rubrika._util.wording import counted
from rubrika.corpus.corpus import LABELLED_BY_MODEL, Document
from rubrika.errors import InputError
from rubrika.executor import Executor
from rubrika.export.documents import write_documents
from rubrika.studies.selection import select
from rubrika.studies.teaching.questions import Question, question_about
from rubrika.studies.teaching.teacher import Teacher, UnusableAnswerError

if TYPE_CHECKING:
    from rubrika.model.model import Model

CANDIDATES = 25
_MOST_LABELS = 8
_MOST_UNUSABLE_IN_A_ROW = 10


class Labelling(NamedTuple):
    """What one run of the teacher came to."""

    labelled: int
    unfitting: int
    """Documents for which it chose no candidate. They stay unfiled, since the right rubric may not be one."""
    unusable: list[str]
    """Why some were left out. Another run asks about them again."""

    def lines(self) -> list[str]:
        lines = [f"The teacher labelled {counted(self.labelled, 'document')}."]
        if self.unfitting:
            lines.append(f"It found no fitting rubric for {self.unfitting:,}, which stay unfiled.")
        if self.unusable:
            lines.append(
                f"Left out for an unusable answer: {len(self.unusable):,}, such as {self.unusable[0]}."
            )
        return lines


class _Answered(msgspec.Struct):
    text: str
    title: str = ""
    labelled_by_model: str = ""


def prepare_questions(
    model: "Model",
    documents: Iterable[Document | str] | Any,
    output: StrPath,
    count: int = 300,
    candidates: int = CANDIDATES,
    executor: Executor | None = None,
    notes: list[str] | None = None,
    **read_options: Any,
) -> list[Question]:
    """Return the questions that would bring `output` up to `count` documents. Nothing is sent yet."""
    done = {(one.title, one.text) for one in _answered(Path(output))[0]}
    if done and notes is not None:
        notes.append(f"{output} already has {counted(len(done), 'document')}.")
    if 0 < count <= len(done):
        return []
    chosen = (choice.document for choice in select(model, documents, count, executor, notes, **read_options))
    fresh = [one for one in chosen if (one.title.strip(), one.text) not in done][: count - len(done)]
    most = 1 if model.summary.single_label else _MOST_LABELS
    results = model.classify(fresh, top=candidates, executor=executor)
    return [
        question_about(document, ids, model.scheme, model.language, most)
        for document, result in zip(fresh, results, strict=True)
        if (ids := [rubric.id for rubric in result.rubrics])
    ]


def ask_teacher(teacher: Teacher, questions: list[Question], output: StrPath, parallel: int = 1) -> Labelling:
    """Add each answer to the JSON Lines file `output` as it comes, marked as a model's."""
    path, labelled, unfitting, unusable, in_a_row = Path(output), 0, 0, [], 0
    whole_lines = _answered(path)[1]
    answers = Executor(parallel).map(_ask, questions, teacher, stage="Asking the teacher")
    with path.open("ab", buffering=0) as file:
        file.truncate(whole_lines)
        if path.read_bytes()[-1:] not in (b"", b"\n"):
            file.write(b"\n")
        for answer, question in zip(answers, questions, strict=True):
            if isinstance(answer, str):
                unusable.append(f"{question.document.id!r}: {answer}")
                if (in_a_row := in_a_row + 1) == _MOST_UNUSABLE_IN_A_ROW:
                    raise ServiceError(
                        f"{teacher.url}: stopped after {in_a_row} unusable answers in a row, the last for "
                        f"{unusable[-1]}. Try another model, or fewer candidates."
                    )
                continue
            labelled, unfitting, in_a_row = labelled + bool(answer), unfitting + (not answer), 0
            file.write(_line(question.document, answer, teacher.name))
    return Labelling(labelled, unfitting, unusable)


def _ask(teacher: Teacher, question: Question) -> tuple[str, ...] | str:
    try:
        return teacher.answer(question)
    except UnusableAnswerError as error:
        return str(error)


def _line(document: Document, labels: tuple[str, ...], teacher: str) -> bytes:
    metadata, line = document.metadata | {LABELLED_BY_MODEL: teacher}, io.BytesIO()
    labelled = Document(document.id, document.text, labels or None, document.title.strip(), metadata)
    write_documents(line, "jsonl", [labelled])
    return line.getvalue()


def _answered(path: Path) -> tuple[list[_Answered], int]:
    """Return what earlier runs wrote, and its size without a last line that a kill has torn."""
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: answers are added as they come, so the name must end in .jsonl.")
    content = path.read_bytes() if path.is_file() else b""
    decoder = msgspec.json.Decoder(_Answered)
    for size in (len(content), content.rfind(b"\n") + 1):
        try:
            answered = decoder.decode_lines(content[:size])
        except msgspec.MsgspecError:
            continue
        if not content or any(one.labelled_by_model for one in answered):
            return answered, size
    raise InputError(f"{path}: this file exists, and it is not a teacher's labels. Name another file.")
