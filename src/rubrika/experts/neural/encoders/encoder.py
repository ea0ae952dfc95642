"""Texts to unit vectors, and finding the very encoder that a model learnt with."""

import hashlib
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from rubrika._util.openai_api import is_local
from rubrika.errors import ModelError, RecipeError, import_extra
from rubrika.experts.neural.encoders.backend import PROBE, Backend, EncoderSettings, Role
from rubrika.experts.neural.encoders.choice import REVISIONS
from rubrika.experts.neural.encoders.files import Files, checksum, files_from_hub, files_in_folder
from rubrika.kernels.arrays import Array

SOURCE_VARIABLE = "RUBRIKA_ENCODER"

_CHARACTERS_PER_TOKEN = 16
_REMEMBERED = 65_536

_opening = threading.Lock()
_recent: dict[bytes, Array] = {}
_addresses_given: set[str] = set()


class Origin(NamedTuple):
    """Where an encoder came from and what it was, so that a stored model finds the very same one."""

    source: str
    revision: str | None
    checksum: str


class Encoder:
    """Safe to share between threads."""

    def __init__(self, settings: EncoderSettings, backend: Backend) -> None:
        self.settings, self.backend = settings, backend
        self.origin = Origin(settings.encoder, settings.revision or None, backend.checksum)
        self.width = backend.vectors([PROBE], "document").shape[1]

    def keys(self, texts: Sequence[str] | Array) -> Array:
        """Return a 64-bit hash of as much of each text as is read."""
        digests = (hashlib.blake2b(self._start(text).encode(), digest_size=8).digest() for text in texts)
        return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)

    def embed(self, texts: Sequence[str] | Array, role: Role = "document") -> Array:
        """Return float32 vectors that lose nothing as float16. A blank text gets zeros."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        own = repr((self.origin.checksum, self.settings, role))
        rows_of_new: dict[str, list[int]] = {}
        for row, start in enumerate(map(self._start, texts)):
            if (vector := _recent.get(_key(own, start))) is not None:
                vectors[row] = vector
            elif start:
                rows_of_new.setdefault(start, []).append(row)
        if rows_of_new:
            made = np.nan_to_num(self.backend.vectors(list(rows_of_new), role))
            made = (made / np.maximum(np.linalg.norm(made, axis=1, keepdims=True), 1e-6)).astype(np.float16)
            if len(_recent) >= _REMEMBERED:
                forget_vectors()
            for (start, rows), vector in zip(rows_of_new.items(), made, strict=True):
                vectors[rows] = _recent[_key(own, start)] = vector
        return vectors

    def _start(self, text: str) -> str:
        start = text.lstrip()[: _CHARACTERS_PER_TOKEN * self.settings.tokens]
        return " ".join(start.encode(errors="replace").decode().split())


def open_encoder(settings: EncoderSettings) -> Encoder:
    """Return the encoder, opened once in a process unless its files have changed."""
    settings = EncoderSettings(*(getattr(settings, name) for name in EncoderSettings.__struct_fields__))
    source = settings.encoder
    with _opening:
        if settings.url:
            _addresses_given.add(settings.url)
            return _at_address(settings)
        if Path(source).is_dir():
            files = files_in_folder(Path(source).resolve(), settings.graph)
            settings = replace(settings, encoder=str(files.folder), revision="")
        else:
            files = files_from_hub(source, settings.revision or REVISIONS.get(source), settings.graph)
            settings = replace(settings, revision=files.folder.name)
        stamps = tuple((path.stat().st_mtime_ns, path.stat().st_size) for path in files.own)
        return _in_files(settings, files, stamps)


def reopen_encoder(settings: EncoderSettings, origin: Origin) -> Encoder:
    """Return the very encoder that a model learnt with: another's vectors would mean nothing to it."""
    given = os.environ.get(SOURCE_VARIABLE, "")
    if settings.url:
        place = given if "://" in given else _allowed(settings.url)
        settings, remedy = replace(settings, url=place), f"Set {SOURCE_VARIABLE} to the original's address"
    else:
        folders = given, origin.source, settings.encoder
        place = next((folder for folder in folders if folder and Path(folder).is_dir()), origin.source)
        settings = replace(settings, encoder=place, revision=origin.revision or "")
        remedy = f"Set {SOURCE_VARIABLE} to a folder that holds the original"
    try:
        encoder = open_encoder(settings)
    except RecipeError as error:
        raise ModelError(f"The model's encoder cannot be opened. {error} {remedy}, or train again.") from None
    if not encoder.backend.is_same(origin.checksum):
        raise ModelError(
            f"{place}: this is not the encoder that the model was trained with. {remedy}, or train again."
        )
    return encoder


def forget_vectors() -> None:
    """Drop the recent texts' vectors, which spare reasons, tuning and retraining a second pass."""
    _recent.clear()


def _key(own: str, start: str) -> bytes:
    return hashlib.blake2b((own + start).encode(), digest_size=16).digest()


def _allowed(url: str) -> str:
    """A model file may be a stranger's, so its word alone sends no text and no key off the machine."""
    if url in _addresses_given or is_local(url):
        return url
    raise ModelError(
        f"This model sends each text to {url} to be encoded. To allow that, set {SOURCE_VARIABLE}={url}"
    )


@lru_cache(maxsize=2)
def _at_address(settings: EncoderSettings) -> Encoder:
    from rubrika.experts.neural.encoders.endpoint import Endpoint

    if not settings.encoder:
        raise RecipeError(f"experts.embedding.encoder: name the model to ask for at {settings.url}.")
    return Encoder(settings, Endpoint(settings))


@lru_cache(maxsize=2)
def _in_files(settings: EncoderSettings, files: Files, stamps: Any) -> Encoder:
    for module in ("onnxruntime", "tokenizers") if files.is_onnx else ("sentence_transformers",):
        import_extra(module, "embedding")
    try:
        if files.is_onnx:
            from rubrika.experts.neural.encoders.onnx_graph import OnnxGraph

            return Encoder(settings, OnnxGraph(settings, files.own, checksum(files.own)))
        from rubrika.experts.neural.encoders.sentence_model import SentenceModel

        return Encoder(settings, SentenceModel(settings, files.folder, checksum(files.own)))
    except Exception as error:  # These libraries raise bare exceptions.
        raise RecipeError(
            f"{settings.encoder}: cannot be run as a text encoder on {settings.tokens} tokens "
            f"({str(error)[:300]}). Check experts.embedding.encoder and experts.embedding.tokens."
        ) from None
