"""The calls of Rubrika's own API that need a model and no desk."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from rubrika.corpus.corpus import Document
from rubrika.desk.errors import SignInError, TooLargeError
from rubrika.desk.options import BATCH
from rubrika.desk.web.api_shapes import Input, Labels, NewDocument
from rubrika.desk.web.description import describe, described
from rubrika.desk.web.replies import reply
from rubrika.desk.web.requests import offer_of, read_json
from rubrika.executor import Executor
from rubrika.model.model import Model
from rubrika.policy.options import RunOptions
from rubrika.policy.results import Result

router = APIRouter(tags=["Rubrika"])

_Count = Annotated[int, msgspec.Meta(ge=1, le=BATCH)]


class Classification(Input):
    """Each result lists the assigned rubrics and the `top` best, with reasons if `explain` is set.

    The fields from `max_rubrics` on narrow this one call, as the options of `rubrika classify` do.
    """

    documents: list[NewDocument]
    top: Annotated[int, msgspec.Meta(ge=0, le=BATCH)] = 0
    explain: bool = False
    language: Annotated[str, msgspec.Meta(max_length=35)] | None = None
    max_rubrics: _Count | None = None
    within: Labels = []
    never_suggest: Labels = []
    level: _Count | None = None
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    limit: _Count | None = None


@router.post("/api/projects/{project}/classify", **described(list[Result], Classification))
async def classify(request: Request) -> Response:
    """A status and rubrics for each document, as `classify --format jsonl` gives them. Nothing is stored."""
    offer, body = offer_of(request), await read_json(request, Classification)
    if len(body.documents) > BATCH:
        raise TooLargeError(f"A call takes at most {BATCH:,} documents. Split them, or import a file.")
    if body.explain and not request.scope["admitted"]:
        raise SignInError("Reasons name stored documents, so they need an API token.")
    options = {name: getattr(body, name) for name in RunOptions.__struct_fields__}
    model = await narrowed(
        offer.model, {name: value for name, value in options.items() if value not in (None, [])}
    )
    texts = [each.document(str(number)) for number, each in enumerate(body.documents, 1)]
    return reply(await classified(request, model, texts, body.top, body.language, explain=body.explain))


@router.get("/api/openapi.json", include_in_schema=False)
@router.get("/v1/openapi.json", include_in_schema=False)
def description(request: Request) -> Response:
    return reply(describe(request.app, request.scope["root_path"]))


async def narrowed(model: Model, options: dict[str, Any]) -> Model:
    """New options have the promise worked out again, which must not hold up other requests."""
    return await run_in_threadpool(model.with_options, **options) if options else model


async def classified(
    request: Request,
    model: Model,
    texts: list[Document],
    top: int,
    language: str | None,
    explain: bool = False,
) -> list[Result]:
    if explain:
        results = await run_in_threadpool(model.classify, texts, top, True, language, Executor(1))
    else:
        results = await request.app.state.batcher.classify(model, texts, top, language)
    request.scope["monitor"].count(request.path_params["project"], results)
    return results
