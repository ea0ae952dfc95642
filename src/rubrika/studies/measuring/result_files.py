"""Reading back what Annif's `index` or `rubrika classify` wrote, so that it can be scored."""

from collections import Counter
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from rubrika._util.files import StrPath
from rubrika._util.wording import counted, some
from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError
from rubrika.inputs.decoding import decode, utf8_lines
from rubrika.inputs.opening import open_input
from rubrika.policy.results import Result, Suggestion
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Scheme
from rubrika.studies.measuring.outcomes import match_results

_REMEDY = "Give what Annif's `index` or `rubrika classify --format jsonl` wrote for the test documents."
_LONGEST_LIMIT = 100


class _Hit(msgspec.Struct, gc=False):
    uri: str
    score: float
    label: str | None = None


class _AnnifLine(msgspec.Struct, gc=False):
    results: list[_Hit]
    document_id: str | None = None
    text: str | None = None


def read_results(
    path: StrPath,
    test: Corpus,
    scheme: Scheme,
    language: str | None,
    limit: int | None,
    threshold: float | None,
    notes: list[str],
) -> list[Result]:
    """Return the results for the test documents. Annif only ranks, so its suggestions are cut here."""
    lines = _read_folder(Path(path), test) if Path(path).is_dir() else _read_lines(path)
    results = [line for line in lines if isinstance(line, Result)]
    if ranked := [line for line in lines if isinstance(line, _AnnifLine)]:
        results = _as_results(ranked, _ids(ranked, test, path), scheme, language, path)
    if missing := Counter(doc.id for doc in test.filed()) - Counter(result.id for result in results):
        raise InputError(
            f"{path}: has no result for {counted(missing.total(), 'test document')}: "
            f"{some(map(repr, missing))}. {_REMEDY}"
        )
    if not ranked:
        return results
    cut = _best_cut(results, test, scheme, language, limit, threshold)
    for result in results:
        for rank, suggestion in enumerate(result.rubrics):
            suggestion.assigned = rank < cut[0] and suggestion.score >= cut[1]
    chosen = " That is its best cut on these very documents, which flatters it." * (
        None in (limit, threshold)
    )
    notes.append(
        f"{path}: assigned up to {counted(cut[0], 'suggestion')} scoring {cut[1]:.4g} or more.{chosen}"
    )
    return results


def _read_lines(path: StrPath) -> list[Result | _AnnifLine]:
    lines: list[Result | _AnnifLine] = []
    with open_input(path) as file:
        for number, line in enumerate(utf8_lines(file), 1):
            if not line.strip():
                continue
            try:
                value = msgspec.json.decode(line, type=dict)
                kind = type(lines[0]) if lines else Result if "rubrics" in value else _AnnifLine
                lines.append(msgspec.convert(value, kind))
            except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: this is no result ({error}). {_REMEDY}") from None
    return lines


def _read_folder(folder: Path, test: Corpus) -> list[Result | _AnnifLine]:
    """Read `x.annif` for each document `x.txt`: a line has the URI, the name, any notation, and the score."""
    files = {path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.annif")}
    lines: list[Result | _AnnifLine] = []
    for document in test:
        stem = document.id.rpartition(".")[0]
        if path := files.get(document.id) or files.get(stem) or files.get(stem.rpartition("/")[2]):
            rows = decode(path.read_bytes(), str(path)).split("\n")
            hits = [_hit(row, f"{path}, line {number}") for number, row in enumerate(rows, 1) if row.strip()]
            lines.append(_AnnifLine(hits, document.id))
    return lines


def _hit(row: str, place: str) -> _Hit:
    try:
        uri, label, *_, score = row.split("\t")
        if np.isfinite(float(score)):
            return _Hit(uri.strip("<> "), float(score), label)
    except ValueError:
        pass
    raise InputError(f"{place}: expected a URI, a name and a score, divided by tabs. {_REMEDY}")


def _ids(lines: list[_AnnifLine], test: Corpus, path: StrPath) -> list[str]:
    """Annif's TSV has no ids. Its lines then go by their order, which their texts must bear out."""
    if all(line.document_id for line in lines):
        return [str(line.document_id) for line in lines]
    if len(lines) != len(test):
        raise InputError(
            f"{path}: has no ids, and {counted(len(lines), 'result')} for {len(test):,} test documents. "
            f"{_REMEDY}"
        )
    for number, (line, document) in enumerate(zip(lines, test, strict=True), 1):
        if line.text and _letters(document.text) not in _letters(line.text):
            raise InputError(f"{path}: result {number} is for another text than {document.id!r}. {_REMEDY}")
    return [document.id for document in test]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _as_results(
    lines: list[_AnnifLine], ids: list[str], scheme: Scheme, language: str | None, path: StrPath
) -> list[Result]:
    finder = Finder(scheme, language)

    @cache
    def rubric(uri: str, label: str | None) -> str:
        found = finder.find(uri)
        # A name is the last resort: under a URI of its own, a namesake is another rubric.
        if not found and label:
            found = [id_ for id_ in finder.find(label) if not scheme[id_].uri and "://" not in id_]
        return found[0] if len(found) == 1 else uri

    results = []
    for id_, line in zip(ids, lines, strict=True):
        hits = {rubric(hit.uri, hit.label): hit for hit in sorted(line.results, key=lambda hit: hit.score)}
        suggestions = [Suggestion(key, hit.label or key, hit.score, False) for key, hit in hits.items()]
        results.append(Result(id_, "review", sorted(suggestions, key=lambda each: (-each.score, each.id))))
    suggested = {each.id for result in results for each in result.rubrics}
    if suggested and not any(id_ in scheme for id_ in suggested):
        raise InputError(
            f"{path}: none of its rubrics, such as {min(suggested)!r}, is in the scheme. "
            "Give Annif's vocabulary with --scheme."
        )
    return results


def _best_cut(
    results: list[Result],
    test: Corpus,
    scheme: Scheme,
    language: str | None,
    limit: int | None,
    threshold: float | None,
) -> tuple[int, float]:
    """Return the limit and the threshold with the highest micro-F1, keeping whichever is given."""
    outcomes = match_results(results, test, scheme, language)
    truth, rankings = outcomes.truth, outcomes.rankings
    table = np.column_stack([rankings.scores, rankings.places(), rankings.among(truth)])
    table = table[np.argsort(-rankings.scores, kind="stable")]
    table = table if threshold is None else table[table[:, 0] >= threshold]
    best = 0.0, limit or 1, threshold or 0.0
    for most in [limit] if limit else range(1, min(int(table[:, 1].max(initial=0)) + 1, _LONGEST_LIMIT) + 1):
        scores, _, right = table[table[:, 1] < most].T
        f1 = 2 * right.cumsum() / (np.arange(1, len(right) + 1) + truth.nnz)
        # A threshold cannot part equal scores.
        ends = np.flatnonzero(np.diff(scores, append=-np.inf))[0 if threshold is None else -1 :]
        if len(ends) and f1[end := ends[f1[ends].argmax()]] > best[0]:
            best = float(f1[end]), most, float(scores[end]) if threshold is None else threshold
    return best[1:]
