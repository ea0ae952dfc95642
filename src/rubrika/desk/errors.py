"""What the desk refuses, with the HTTP status of each refusal."""

from rubrika.errors import RubrikaError


class DeskError(RubrikaError):
    status = 400
    title: str | None = None
    """A problem's title, where it is not the usual phrase of its status."""


class SignInError(DeskError):
    status = 401


class ForbiddenError(DeskError):
    status = 403


class NotFoundError(DeskError):
    status = 404


class UnknownProjectError(NotFoundError):
    title = "Project not found"


class ConflictError(DeskError):
    status = 409


class TooLargeError(DeskError):
    status = 413


class MediaTypeError(DeskError):
    status = 415


class TooOftenError(DeskError):
    status = 429
