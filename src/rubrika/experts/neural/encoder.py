"""Texts to unit vectors, by a pretrained network on ONNX Runtime."""

import hashlib
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from rubrika.errors import ModelError, RecipeError, import_extra
from rubrika.experts.neural.encoder_files import checksum, files_from_hub, files_in_folder
from rubrika.kernels.arrays import Array
from rubrika.settings import Count, Settings

FOLDER_VARIABLE = "RUBRIKA_ENCODER"

_CHARACTERS_PER_TOKEN = 16
_REMEMBERED = 32_768
_INPUT_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}

_opening = threading.Lock()
_recent: dict[bytes, Array] = {}


class EncoderSettings(Settings, frozen=True):
    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """A folder, or a model's name on the Hugging Face hub. It holds `tokenizer.json` and the graph."""
    graph: str = "onnx/model.onnx"
    tokens: Count = 128
    """How much of the start of a text is read."""
    prefix: str = ""
    """What the encoder expects before each text, such as "query: "."""
    pooling: Literal["mean", "first"] = "mean"


class Origin(NamedTuple):
    """Where an encoder came from and what it was, so that a stored model finds the very same one."""

    source: str
    revision: str | None
    checksum: str


class Encoder:
    """Safe to share between threads. It starts none of its own: the executor runs blocks side by side."""

    def __init__(self, settings: EncoderSettings, revision: str | None, files: Sequence[Path]) -> None:
        import onnxruntime as runtime
        import tokenizers

        source = settings.encoder
        self.settings, self.origin = settings, Origin(source, revision, checksum(files))
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(files[0]))
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=settings.tokens)
            self._tokenizer = tokenizer.compile()
            self._session = runtime.InferenceSession(str(files[1]), options, ["CPUExecutionProvider"])
            self._inputs = {each.name: _INPUT_TYPES[each.type] for each in self._session.get_inputs()}
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            # A text of the full length shows now, not halfway through a corpus, that `tokens` is too many.
            self.width = len(self._vector("a b " * min(settings.tokens, 8192)))
        except Exception as error:  # Both libraries raise bare exceptions.
            raise RecipeError(
                f"{source}: cannot be run as a text encoder on {settings.tokens} tokens "
                f"({str(error)[:200]}). Check experts.embedding.graph and experts.embedding.tokens."
            ) from None

    def keys(self, texts: Sequence[str] | Array) -> Array:
        """Return a 64-bit hash of as much of each text as is read."""
        digests = (hashlib.blake2b(self._start(text).encode(), digest_size=8).digest() for text in texts)
        return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)

    def embed(self, texts: Sequence[str] | Array) -> Array:
        """Return float32 vectors that lose nothing as float16. A blank text gets zeros."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        own = repr((self.origin.checksum, self.settings.tokens, self.settings.prefix, self.settings.pooling))
        for row, text in enumerate(texts):
            if start := self._start(text):
                key = hashlib.blake2b((own + start).encode(), digest_size=16).digest()
                if (vector := _recent.get(key)) is None:
                    if len(_recent) >= _REMEMBERED:
                        forget_vectors()
                    vector = _recent[key] = self._vector(start)
                vectors[row] = vector
        return vectors

    def _start(self, text: str) -> str:
        start = text.lstrip()[: _CHARACTERS_PER_TOKEN * self.settings.tokens]
        return " ".join(start.encode(errors="replace").decode().split())

    def _vector(self, text: str) -> Array:
        # One text at a time wastes no padding, and a quantised graph's result does not depend on its company.
        ids = np.array([list(self._tokenizer.encode(self.settings.prefix + text).ids) or [0]])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs = {name: given[name].astype(kind) for name, kind in self._inputs.items()}
        states = self._session.run([self._output], inputs)[0][0].astype(np.float32)
        if states.ndim == 2:
            states = states.mean(0) if self.settings.pooling == "mean" else states[0]
        return unit(np.nan_to_num(states)).astype(np.float16)


def open_encoder(settings: EncoderSettings, source: str, revision: str | None = None) -> Encoder:
    """Return the encoder, opened once in a process unless its files have changed."""
    for module in ("onnxruntime", "tokenizers"):
        import_extra(module, "embedding")
    with _opening:
        if Path(source).is_dir():
            source, revision = str(Path(source).resolve()), None
            files = files_in_folder(source, settings.graph)
        else:
            files = files_from_hub(source, revision, settings.graph)
            revision = files[0].parent.name
        plain = EncoderSettings(source, settings.graph, settings.tokens, settings.prefix, settings.pooling)
        stamps = tuple((path.stat().st_mtime_ns, path.stat().st_size) for path in files)
        return _opened(plain, revision, tuple(files), stamps)


def reopen_encoder(settings: EncoderSettings, origin: Origin) -> Encoder:
    """Return the very encoder that a model learnt with: another's vectors would mean nothing to it."""
    folders = os.environ.get(FOLDER_VARIABLE), origin.source, settings.encoder
    source = next((folder for folder in folders if folder and Path(folder).is_dir()), origin.source)
    remedy = f"Set {FOLDER_VARIABLE} to a folder that holds the original, or train again."
    try:
        encoder = open_encoder(settings, source, origin.revision)
    except RecipeError as error:
        raise ModelError(f"The model's encoder cannot be opened. {error} {remedy}") from None
    if encoder.origin.checksum != origin.checksum:
        raise ModelError(f"{source}: this is not the encoder that the model was trained with. {remedy}")
    return encoder


def forget_vectors() -> None:
    """Drop the recent texts' vectors, which spare reasons and tuning a second pass."""
    _recent.clear()


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-6))


@lru_cache(maxsize=2)
def _opened(settings: EncoderSettings, revision: str | None, files: tuple[Path, ...], stamps: Any) -> Encoder:
    return Encoder(settings, revision, files)
