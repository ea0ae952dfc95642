"""Reading requests and writing replies, for the API and the pages alike."""

import json
import re
from http import HTTPStatus
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from rubrika.desk.desk import Desk, Served
from rubrika.desk.errors import DeskError, MediaTypeError
from rubrika.desk.options import FORM_FIELDS, REQUEST_BYTES
from rubrika.desk.store.accounts import Account

T = TypeVar("T")

URLENCODED = "application/x-www-form-urlencoded"
LARGEST_NUMBER = 2**53
_QUICK_BYTES = 100_000
_TYPE_NAMES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}


class Problem(msgspec.Struct):
    """Why a request was refused (RFC 9457)."""

    type: str
    title: str
    detail: str
    status: int


def is_api(path: str) -> bool:
    return path.startswith(("/v1/", "/api/")) or path in ("/v1", "/api", "/health")


def reply(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def problem(status: int, detail: str, title: str | None = None, headers: Any = None) -> Response:
    body = Problem("about:blank", title or HTTPStatus(status).phrase, detail, status)
    if status == HTTPStatus.UNAUTHORIZED:
        headers = {"WWW-Authenticate": "Bearer"}
    return Response(json.dumps(msgspec.to_builtins(body)), status, headers, "application/problem+json")


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_form(request: Request) -> FormData:
    kind = media_type(request)
    if kind == "multipart/form-data":
        return await request.form(max_files=FORM_FIELDS, max_fields=FORM_FIELDS, max_part_size=REQUEST_BYTES)
    if kind not in (URLENCODED, ""):
        raise MediaTypeError(f"Invalid Content-type ({kind}), expected ['{URLENCODED}']")
    body = await request.body()
    return _parse_form(body) if len(body) < _QUICK_BYTES else await run_in_threadpool(_parse_form, body)


def _parse_form(body: bytes) -> FormData:
    """Quicker than Starlette's parser, and right for the raw UTF-8 that `curl -d` sends."""
    try:
        return FormData(
            [*parse_qsl(body.decode(errors="replace"), keep_blank_values=True, max_num_fields=FORM_FIELDS)]
        )
    except ValueError:
        raise DeskError(f"The form has more than {FORM_FIELDS:,} fields, which is the limit.") from None


async def read_json(request: Request, shape: type[T]) -> T:
    if not (kind := media_type(request)).endswith("json"):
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
    return request.scope["desk"]


def account_of(request: Request) -> Account:
    return request.scope["account"]


async def _served(request: Request, project: str) -> Served:
    return desk_of(request).served(project)


ServedProject = Annotated[Served, Depends(_served)]
