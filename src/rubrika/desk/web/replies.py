"""The API's replies and refusals."""

import json
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import Response


class Problem(msgspec.Struct):
    """Why a request was refused (RFC 9457)."""

    type: str
    title: str
    detail: str
    status: int


def reply(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def problem(status: int, detail: str, title: str | None = None, headers: Any = None) -> Response:
    body = Problem("about:blank", title or HTTPStatus(status).phrase, detail, status)
    if status == HTTPStatus.UNAUTHORIZED:
        headers = {"WWW-Authenticate": "Bearer"}
    return Response(json.dumps(msgspec.to_builtins(body)), status, headers, "application/problem+json")
