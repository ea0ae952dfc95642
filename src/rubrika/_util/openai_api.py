"""Reaching an OpenAI-compatible API with the official client. There is no default address."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from rubrika.errors import InputError, RubrikaError, import_extra

KEY_VARIABLE = "OPENAI_API_KEY"

_RETRIES = 6
"""The client waits longer each time, or as long as a rate limit's Retry-After asks."""
_SECONDS = 300
_REMEDIES = {
    401: f"Put a key that it accepts in the variable {KEY_VARIABLE}.",
    403: f"Put a key that it accepts in the variable {KEY_VARIABLE}.",
    404: "Check the model's name, and the address, which usually ends in /v1.",
    429: "Try again later.",
}


class ServiceError(RubrikaError):
    """A server that the user named cannot be reached, or refuses."""


def connect(url: str, extra: str) -> Any:
    """Return a client. The key comes from the environment alone, so that nothing stores it."""
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or "@" in parts.netloc or parts.query:
        raise InputError(
            "Give the API's address alone, such as http://localhost:8080/v1. "
            f"A key goes in the variable {KEY_VARIABLE}."
        )
    openai = import_extra("openai", extra)
    key = os.environ.get(KEY_VARIABLE) or "none"
    return openai.OpenAI(base_url=url, api_key=key, max_retries=_RETRIES, timeout=_SECONDS)


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


@contextmanager
def explaining_failures(url: str) -> Iterator[None]:
    """Turn what a call and the reading of its answer may raise into a message."""
    import openai

    try:
        yield
    except openai.APIStatusError as error:
        remedy = _REMEDIES.get(error.status_code, "")
        raise ServiceError(f"{url}: {describe_refusal(error)}. {remedy}".strip()) from None
    except openai.APIConnectionError:
        raise ServiceError(f"{url}: no answer. Check the address, and that the server is running.") from None
    except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
        raise ServiceError(f"{url}: its answer is not that of an OpenAI-compatible API.") from None


def describe_refusal(error: Any) -> str:
    """Quote what the server said, without the key, which some echo."""
    said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
    if key := os.environ.get(KEY_VARIABLE):
        said = said.replace(key, "...")
    return f"it answered {error.status_code}, {said[:300]!r}"
