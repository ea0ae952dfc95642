"""Reading requests, for the API and the pages alike."""

import json
import re
from typing import Annotated, TypeVar
from urllib.parse import parse_qsl

import msgspec
from fastapi import Depends, Path, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.types import Scope

from rubrika.desk.desk import Desk, Served
from rubrika.desk.errors import DeskError, MediaTypeError, UnknownProjectError
from rubrika.desk.options import BATCH, FORM_FIELDS, REQUEST_BYTES
from rubrika.desk.service.offers import Offer, Service
from rubrika.desk.store.accounts import Account

T = TypeVar("T")

URLENCODED = "application/x-www-form-urlencoded"
KEPT = "kept_form"
"""The field in which the sign-in page holds a form that was sent after the sign-in had ended."""
_LARGEST_NUMBER = 2**53
_QUICK_BYTES = 100_000
_TYPE_NAMES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}


Number = Annotated[int, Path(ge=0, le=_LARGEST_NUMBER)]
Limit = Annotated[int, Query(ge=0, le=BATCH)]
Offset = Annotated[int, Query(ge=0, le=_LARGEST_NUMBER)]
Many = Annotated[list[str], Query(default_factory=list)]


def own_path(scope: Scope) -> str:
    """Return a request's path without the prefix under which the desk is shown."""
    return scope["path"].removeprefix(scope.get("app_root_path", scope["root_path"]))


def is_api(path: str) -> bool:
    return path.startswith(("/v1/", "/api/")) or path in ("/v1", "/api", "/health", "/ready", "/metrics")


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_form(request: Request) -> FormData:
    kind = _media_type(request)
    if kind == "multipart/form-data":
        return await request.form(max_files=FORM_FIELDS, max_fields=FORM_FIELDS, max_part_size=REQUEST_BYTES)
    if kind not in (URLENCODED, ""):
        raise MediaTypeError(f"Invalid Content-type ({kind}), expected ['{URLENCODED}']")
    body = await request.body()
    form = _parse_form(body) if len(body) < _QUICK_BYTES else await run_in_threadpool(_parse_form, body)
    if KEPT in form and own_path(request.scope) != "/sign-in":
        return _parse_form(field(form, KEPT).encode())
    return form


def _parse_form(body: bytes) -> FormData:
    """Quicker than Starlette's parser, and right for the raw UTF-8 that `curl -d` sends."""
    try:
        return FormData(
            [*parse_qsl(body.decode(errors="replace"), keep_blank_values=True, max_num_fields=FORM_FIELDS)]
        )
    except ValueError:
        raise DeskError(f"The form has more than {FORM_FIELDS:,} fields, which is the limit.") from None


def field(form: FormData, name: str) -> str:
    return next(iter(fields(form, name)), "")


def fields(form: FormData, name: str) -> list[str]:
    return [value for value in form.getlist(name) if isinstance(value, str) and value]


def uploads(form: FormData) -> list[UploadFile]:
    return [each for each in form.getlist("file") if isinstance(each, UploadFile) and each.filename]


async def read_json(request: Request, shape: type[T]) -> T:
    if not (kind := _media_type(request)).endswith("json"):
        raise MediaTypeError(f"Invalid Content-type ({kind}), expected ['application/json']")
    body = await request.body()
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise DeskError(_explain(body, str(error))) from None


def _explain(body: bytes, complaint: str) -> str:
    """Word a fault in JSON as Annif does, since its clients may show or match the words."""
    try:
        value = json.loads(body)
    except RecursionError:
        return "The JSON is nested too deeply."
    except ValueError as error:
        return str(error)
    cause, _, place = complaint.partition(" - at ")
    steps = re.findall(r"\w+", place)
    try:
        for step in steps:
            value = value[int(step) if isinstance(value, list) else step]
    except (LookupError, TypeError, ValueError):
        return complaint
    shown = repr(value)[:200]
    if missing := re.match(r"Object missing required field `(\w+)`", cause):
        cause = f"'{missing[1]}' is a required property"
    elif bound := re.search(r"of length ([<>])=", cause):
        cause = f"{shown} is too {'long' if bound[1] == '<' else 'short'}"
    elif "[...]" in place:
        return complaint
    elif expected := re.match(r"Expected `(\w+)[^`]*`, got", cause):
        cause = f"{shown} is not of type '{_TYPE_NAMES.get(expected[1], expected[1])}'"
    return f"{cause} - '{'.'.join(steps)}'" if steps else cause


def desk_of(request: Request) -> Desk:
    return request.scope["service"].desk


def service_of(request: Request) -> Service:
    return request.scope["service"]


def offer_of(request: Request) -> Offer:
    project = request.path_params["project"]
    if offer := service_of(request).offers().get(project):
        return offer
    raise UnknownProjectError(f"Project '{project[:200]}' not found")


def account_of(request: Request) -> Account:
    return request.scope["account"]


async def _served(request: Request, project: str) -> Served:
    return desk_of(request).served(project)


ServedProject = Annotated[Served, Depends(_served)]
