"""Annif's /v1, so that its clients work unchanged."""

import math
import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from rubrika.corpus.corpus import Document
from rubrika.desk.desk import Served
from rubrika.desk.errors import DeskError, ForbiddenError
from rubrika.desk.options import ANNIF_BATCH, BATCH
from rubrika.desk.store import documents
from rubrika.desk.web.annif_shapes import (
    AnnifBatch,
    AnnifBatchResults,
    AnnifForm,
    AnnifLesson,
    AnnifResults,
    AnnifSuggestion,
    LanguageQuestion,
)
from rubrika.desk.web.batching import Batcher
from rubrika.desk.web.description import described
from rubrika.desk.web.replies import reply
from rubrika.desk.web.requests import URLENCODED, ServedProject, account_of, desk_of, read_form, read_json
from rubrika.errors import RubrikaError
from rubrika.text.languages import language_code

router = APIRouter(prefix="/v1", tags=["Annif"])

_SUGGESTING = re.compile(r"/v1/projects/([^/]+)/suggest(-batch)?")
_DETECTED_CHARACTERS = 20_000


class LearningForbiddenError(ForbiddenError):
    title = "Learning not allowed"


@router.get("", **described(dict))
async def show_info() -> Response:
    """The API's title and Rubrika's version."""
    return reply({"title": "Annif REST API", "version": version("rubrika")})


@router.get("/vocabs", **described(dict))
async def list_vocabs(request: Request) -> Response:
    """Each project's scheme, under the project's id."""
    return reply({"vocabs": [_project(served)["vocab"] for served in desk_of(request).projects.values()]})


@router.get("/projects", **described(dict))
async def list_projects(request: Request) -> Response:
    """One project for each model that is served."""
    return reply({"projects": [*map(_project, desk_of(request).projects.values())]})


@router.get("/projects/{project}", **described(dict))
async def show_project(served: ServedProject) -> Response:
    """One project."""
    return reply(_project(served))


@router.post("/projects/{project}/suggest", **described(AnnifResults, AnnifForm, sent_as=URLENCODED))
async def suggest(request: Request, served: ServedProject) -> Response:
    """The best rubrics for a text."""
    fields = {
        name: value if isinstance(value, str) else (await value.read()).decode("utf-8-sig", "replace")
        for name, value in (await read_form(request)).items()
    }
    await request.close()
    if "text" not in fields:
        raise DeskError("'text' is a required property")
    metadata = {
        name.removeprefix("metadata_"): fields[name] for name in fields if name.startswith("metadata_")
    }
    (results,) = await _suggestions(request, served, [_document(fields["text"], metadata)], fields)
    return reply(AnnifResults(results))


@router.post("/projects/{project}/suggest-batch", **described(list[AnnifBatchResults], AnnifBatch))
async def suggest_batch(request: Request, served: ServedProject) -> Response:
    """The same for up to 32 documents, with `limit`, `threshold` and `language` in the query."""
    batch = (await read_json(request, AnnifBatch)).documents
    if len(batch) > ANNIF_BATCH:
        raise DeskError("too many items - 'documents'")
    texts = [_document(each.text, each.metadata) for each in batch]
    found = await _suggestions(request, served, texts, request.query_params)
    return reply(
        [AnnifBatchResults(results, each.document_id) for results, each in zip(found, batch, strict=True)]
    )


@router.post("/projects/{project}/learn", **described(None, list[AnnifLesson], status=204))
async def learn(request: Request, served: ServedProject) -> Response:
    """Store filed documents and learn from them. It is off without `--allow-learning`."""
    if not desk_of(request).options.allow_learning:
        raise LearningForbiddenError(
            f"Project '{served.project.id}' is not configured to allow learning via API"
        )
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
    await run_in_threadpool(served.learn, lessons, account_of(request).name)
    return Response(status_code=204, media_type="application/json")


@router.post("/detect-language", **described(dict, LanguageQuestion))
async def detect_language(request: Request) -> Response:
    """The probability of each candidate language; null stands for any other."""
    return reply({"results": await run_in_threadpool(_detect, await read_json(request, LanguageQuestion))})


class Shortcut:
    """Answers the two calls that clients make by the thousand without FastAPI's routing."""

    def __init__(self, app: ASGIApp, refuse: Any) -> None:
        self.app = app
        self.refuse = refuse
        self.batcher = Batcher()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["batcher"] = self.batcher
        app = self.app
        if scope.get("method") == "POST" and (call := _SUGGESTING.fullmatch(scope["path"])):
            request = Request(scope, receive)
            try:
                app = await (suggest_batch if call[2] else suggest)(request, desk_of(request).served(call[1]))
            except Exception as error:
                app = self.refuse(request, error)
        await app(scope, receive, send)


def _languages(served: Served) -> list[str]:
    model = served.project.current.model
    return sorted({*model.scheme.languages, model.language})


def _project(served: Served) -> dict[str, Any]:
    id_, (stored, model, _) = served.project.id, served.project.current
    return {
        "project_id": id_,
        "name": id_,
        "language": model.language,
        "backend": {"backend_id": "rubrika"},
        "vocab": {
            "vocab_id": id_,
            "languages": _languages(served),
            "size": len(model.scheme),
            "loaded": True,
        },
        "vocab_language": model.language,
        "is_trained": True,
        "metadata_fields": list(model.recipe.analyser.fields),
        "modification_time": stored.created,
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
    request: Request, served: Served, texts: list[Document], settings: Mapping[str, str]
) -> list[list[AnnifSuggestion]]:
    model = served.project.current.model
    limit = min(_number(settings, "limit", 10), len(model.scheme))
    threshold = _number(settings, "threshold", 0.0, 1.0)
    if (language := settings.get("language") or None) and language not in _languages(served):
        raise DeskError(f'language "{language[:100]}" not supported by vocabulary')
    rubrics, positions = model.scheme.rubrics, model.scheme.positions
    return [
        [
            AnnifSuggestion(rubric.uri or each.id, each.name, rubric.notation or None, each.score)
            for each in result.rubrics[:limit]
            if each.score >= threshold and (rubric := rubrics[positions[each.id]])
        ]
        for result in await request.scope["batcher"].classify(model, texts, limit, language)
    ]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _detect(question: LanguageQuestion) -> list[dict[str, Any]]:
    text = question.text[:_DETECTED_CHARACTERS]
    chances = dict(_identifier().rank(text))
    try:
        scores: dict[str | None, float] = {code: chances[language_code(code)] for code in question.languages}
    except (KeyError, RubrikaError):
        raise DeskError("unsupported candidate languages") from None
    if not any(map(str.isalpha, text)):
        return [{"language": None, "score": 1}]
    scores[None] = max(0, 1 - sum(scores.values()))
    ranking = sorted(scores.items(), key=lambda pair: -pair[1])
    return [{"language": code, "score": round(float(score), 6)} for code, score in ranking]
