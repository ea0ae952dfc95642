"""Asking a language model at an OpenAI-compatible address."""

import threading
import time
from typing import Any

from rubrika._util.openai_api import ServiceError, connect, describe_refusal, explaining_failures
from rubrika.studies.teaching.questions import Question


class UnusableAnswerError(ServiceError):
    """The teacher refused one document, or did not choose among its candidates."""


class Teacher:
    """The model called `name` at the API `url`. Its key is read from OPENAI_API_KEY."""

    def __init__(
        self, url: str, name: str, per_minute: float | None = None, answer_tokens: int = 4096
    ) -> None:
        """`answer_tokens` leaves room for a model that reasons before it answers."""
        self.answer_tokens = answer_tokens
        self.url, self.name, self._client = url, name, connect(url, "label")
        self._pause, self._next_call, self._turn = 60 / per_minute if per_minute else 0, 0.0, threading.Lock()
        self._style: int | None = None

    def answer(self, question: Question) -> tuple[str, ...]:
        """Return the ids of the rubrics that it chose."""
        with explaining_failures(self.url):
            said = self._completion(question).choices[0].message.content or ""
            chosen = question.read(said)
        if chosen is None:
            raise UnusableAnswerError(f"it answered {said[:100]!r}")
        return chosen

    def _completion(self, question: Question) -> Any:
        """Servers differ in which options they take. Use the first set that this one accepts."""
        from openai import BadRequestError, UnprocessableEntityError

        schema = {"name": "filing", "strict": True, "schema": question.answer_schema}
        bound = {"response_format": {"type": "json_schema", "json_schema": schema}}
        limited, steady = {"max_completion_tokens": self.answer_tokens}, {"temperature": 0}
        styles: list[dict[str, Any]] = [bound | limited | steady, bound | limited, limited | steady, {}]
        for style in range(len(styles)) if self._style is None else [self._style]:
            self._wait_for_turn()
            try:
                completion = self._client.chat.completions.create(
                    model=self.name, messages=question.messages, **styles[style]
                )
            except (BadRequestError, UnprocessableEntityError) as error:
                refusal = error
            else:
                self._style = style
                return completion
        raise UnusableAnswerError(describe_refusal(refusal))

    def _wait_for_turn(self) -> None:
        with self._turn:
            time.sleep(max(self._next_call - time.monotonic(), 0))
            self._next_call = time.monotonic() + self._pause
