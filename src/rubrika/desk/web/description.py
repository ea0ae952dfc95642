"""The OpenAPI description. FastAPI knows the paths and parameters; the bodies are msgspec's."""

import re
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from rubrika.desk.web.replies import Problem

_SCHEMAS: dict[str, Any] = {}
_JSON = "application/json"


def described(
    returns: Any = None, takes: Any = None, *, status: int = 200, sent_as: str = _JSON
) -> dict[str, Any]:
    """Return the arguments by which a route's decorator states its reply and its request's body."""
    success = {"content": _content(returns, _JSON) if returns else {}}
    refusal = {"description": "Refused", "content": _content(Problem, "application/problem+json")}
    extra: dict[str, Any] = {"responses": {str(status): success}}
    if takes:
        extra["requestBody"] = {"required": True, "content": _content(takes, sent_as)}
    return {"status_code": status, "openapi_extra": extra, "responses": {"4XX": refusal}}


def describe(app: FastAPI, root: str) -> dict[str, Any]:
    description = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
    for path, calls in description["paths"].items():
        for call in calls.values():
            _name_the_project(path, call.setdefault("parameters", []))
    token = {"type": "http", "scheme": "bearer", "description": "Needed on a desk that has accounts."}
    description["components"] = {"schemas": _SCHEMAS, "securitySchemes": {"token": token}}
    description["security"] = [{}, {"token": []}]
    description["servers"] = [{"url": root or "/"}]
    return description


def type_name(schema: dict[str, Any]) -> str:
    """Spell a schema in a few words, for the API's page."""
    if "$ref" in schema:
        return re.sub(".*/", "", schema["$ref"])
    if "anyOf" in schema:
        return " or ".join(map(type_name, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if isinstance(schema.get("items"), dict):
        return f"list of {type_name(schema['items'])}"
    return schema.get("type", "any")


def _name_the_project(path: str, parameters: list[dict[str, Any]]) -> None:
    """The busiest calls take it from the path themselves, which is quicker, so FastAPI does not list it."""
    if "{project}" in path and all(each["name"] != "project" for each in parameters):
        parameters.insert(
            0, {"name": "project", "in": "path", "required": True, "schema": {"type": "string"}}
        )


def _content(shape: Any, media_type: str) -> dict[str, Any]:
    (schema,), parts = msgspec.json.schema_components([shape], ref_template="#/components/schemas/{name}")
    _SCHEMAS.update(parts)
    return {media_type: {"schema": schema}}
