"""A whole scheme as bytes, for the model file and the desk."""

import msgspec

from rubrika.scheme.profile import Profile
from rubrika.scheme.scheme import Collection, Rubric, Scheme


class _Stored(msgspec.Struct, omit_defaults=True):
    rubrics: list[Rubric]
    profile: Profile | None = None
    collections: list[Collection] = []


def store_scheme(scheme: Scheme) -> bytes:
    """Equal schemes give equal bytes."""
    return msgspec.json.encode(_Stored(scheme.rubrics, scheme.profile, list(scheme.collections.values())))


def restore_scheme(content: bytes | str | memoryview) -> Scheme:
    """Undo `store_scheme`. Formats 1 and 2 stored the bare list of rubrics."""
    decoded = msgspec.json.decode(content, type=_Stored | list[Rubric])
    stored = _Stored(decoded) if isinstance(decoded, list) else decoded
    return Scheme(stored.rubrics, keep_order=True, profile=stored.profile, collections=stored.collections)
