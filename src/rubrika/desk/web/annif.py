"""Annif's /v1, so that its clients work unchanged."""

import math
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict

from rubrika.corpus.corpus import Document
from rubrika.desk.errors import DeskError, ForbiddenError
from rubrika.desk.options import ANNIF_BATCH, BATCH
from rubrika.desk.service.offers import Offer
from rubrika.desk.store import documents
from rubrika.desk.web.annif_languages import rank_languages
from rubrika.desk.web.annif_shapes import (
    AnnifBatch,
    AnnifBatchResults,
    AnnifForm,
    AnnifLesson,
    AnnifResults,
    AnnifSuggestion,
    LanguageQuestion,
)
from rubrika.desk.web.description import described
from rubrika.desk.web.replies import reply
from rubrika.desk.web.requests import (
    URLENCODED,
    account_of,
    desk_of,
    offer_of,
    read_form,
    read_json,
    service_of,
)
from rubrika.desk.web.suggesting import classified, narrowed

router = APIRouter(prefix="/v1", tags=["Annif"])


class LearningForbiddenError(ForbiddenError):
    title = "Learning not allowed"


@router.get("", **described(dict))
async def show_info() -> Response:
    """The API's title and Rubrika's version."""
    return reply({"title": "Annif REST API", "version": version("rubrika")})


@router.get("/vocabs", **described(dict))
async def list_vocabs(request: Request) -> Response:
    """Each project's scheme, under the project's id."""
    return reply({"vocabs": [_project(offer)["vocab"] for offer in service_of(request).offers().values()]})


@router.get("/projects", **described(dict))
async def list_projects(request: Request) -> Response:
    """One project for each model that is served."""
    return reply({"projects": [*map(_project, service_of(request).offers().values())]})


@router.get("/projects/{project}", **described(dict))
async def show_project(request: Request) -> Response:
    """One project."""
    return reply(_project(offer_of(request)))


@router.post("/projects/{project}/suggest", **described(AnnifResults, AnnifForm, sent_as=URLENCODED))
async def suggest(request: Request) -> Response:
    """The best rubrics for a text."""
    offer = offer_of(request)
    fields = ImmutableMultiDict(
        [
            (name, value if isinstance(value, str) else (await value.read()).decode("utf-8-sig", "replace"))
            for name, value in (await read_form(request)).multi_items()
        ]
    )
    await request.close()
    if "text" not in fields:
        raise DeskError("'text' is a required property")
    metadata = {
        name.removeprefix("metadata_"): fields[name] for name in fields if name.startswith("metadata_")
    }
    (results,) = await _suggestions(request, offer, [_document(fields["text"], metadata)], fields)
    return reply(AnnifResults(results))


@router.post("/projects/{project}/suggest-batch", **described(list[AnnifBatchResults], AnnifBatch))
async def suggest_batch(request: Request) -> Response:
    """The same for up to 32 documents, with the options of `suggest` in the query."""
    offer = offer_of(request)
    batch = (await read_json(request, AnnifBatch)).documents
    if len(batch) > ANNIF_BATCH:
        raise DeskError("too many items - 'documents'")
    texts = [_document(each.text, each.metadata) for each in batch]
    found = await _suggestions(request, offer, texts, request.query_params)
    return reply(
        [AnnifBatchResults(results, each.document_id) for results, each in zip(found, batch, strict=True)]
    )


@router.post("/projects/{project}/learn", **described(None, list[AnnifLesson], status=204))
async def learn(request: Request) -> Response:
    """Store filed documents and learn from them. It is off without `--allow-learning`."""
    project = offer_of(request).id
    if not service_of(request).options.allow_learning:
        raise LearningForbiddenError(f"Project '{project}' is not configured to allow learning via API")
    given = await read_json(request, list[AnnifLesson])
    if len(given) > BATCH:
        raise DeskError(f"too many items; the limit is {BATCH:,}")
    lessons = []
    for each in given:
        if each.text and each.subjects:
            lesson = _document(each.text, each.metadata)
            lesson.id = f"learnt-{documents.digest(lesson)[:16]}"
            lesson.labels = tuple(subject.uri for subject in each.subjects)
            lessons.append(lesson)
    await run_in_threadpool(desk_of(request).served(project).learn, lessons, account_of(request).name)
    return Response(status_code=204, media_type="application/json")


@router.post("/detect-language", **described(dict, LanguageQuestion))
async def detect_language(request: Request) -> Response:
    """The probability of each candidate language; null stands for a text clearly in none of them."""
    question = await read_json(request, LanguageQuestion)
    return reply({"results": await run_in_threadpool(rank_languages, question.text, question.languages)})


def _languages(offer: Offer) -> list[str]:
    return sorted({*offer.model.scheme.languages, offer.model.language})


def _project(offer: Offer) -> dict[str, Any]:
    id_, model, modified = offer
    return {
        "project_id": id_,
        "name": id_,
        "language": model.language,
        "backend": {"backend_id": "rubrika"},
        "vocab": {
            "vocab_id": id_,
            "languages": _languages(offer),
            "size": len(model.scheme),
            "loaded": True,
        },
        "vocab_language": model.language,
        "is_trained": True,
        "metadata_fields": list(model.recipe.analyser.fields),
        "modification_time": modified,
    }


def _document(text: str, metadata: dict[str, str]) -> Document:
    return Document("", text, None, metadata.pop("title", ""), metadata)


def _number(settings: Mapping[str, str], name: str, default: Any, most: float = math.inf) -> Any:
    try:
        value = type(default)(settings.get(name, default))
        if math.isnan(value):
            raise ValueError
    except (ValueError, OverflowError):
        kind = "integer" if isinstance(default, int) else "number"
        raise DeskError(f"{settings[name][:100]!r} is not of type '{kind}' - '{name}'") from None
    if value < 0:
        raise DeskError(f"{value} is less than the minimum of {type(default)(0)} - '{name}'")
    if value > most:
        raise DeskError(f"{value} is greater than the maximum of {most} - '{name}'")
    return value


async def _suggestions(
    request: Request, offer: Offer, texts: list[Document], settings: ImmutableMultiDict[str, str]
) -> list[list[AnnifSuggestion]]:
    counts = {name: _number(settings, name, 0) for name in ("max_rubrics", "level") if settings.get(name)}
    branches = {name: given for name in ("within", "never_suggest") if any(given := settings.getlist(name))}
    model = await narrowed(offer.model, counts | branches)
    limit = min(
        _number(settings, "limit", 10), counts.get("max_rubrics", len(model.scheme)), len(model.scheme)
    )
    threshold = _number(settings, "threshold", 0.0, 1.0)
    if (language := settings.get("language") or None) and language not in _languages(offer):
        raise DeskError(f'language "{language[:100]}" not supported by vocabulary')
    rubrics, positions = model.scheme.rubrics, model.scheme.positions
    return [
        [
            AnnifSuggestion(rubric.uri or each.id, each.name, rubric.notation or None, each.score)
            for each in result.rubrics[:limit]
            if each.score >= threshold and (rubric := rubrics[positions[each.id]])
        ]
        for result in await classified(request, model, texts, limit, language)
    ]
