"""A sentence-transformers model, with its own pooling and prefixes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging as library_log

from rubrika.executor import Executor, spans
from rubrika.experts.neural.encoders import int8
from rubrika.experts.neural.encoders.backend import PROBE, Backend, EncoderSettings, Role
from rubrika.kernels.arrays import Array

_PROMPTS = {"document": ("document", "passage", "corpus"), "query": ("query",)}
_CPU_BATCH_TOKENS, _GPU_BATCH_TEXTS = 768, 128
"""A small batch stays in the processor's cache."""
_LEAST_INT8_COSINE = 0.985

_running = threading.Lock()


class SentenceModel(Backend):
    def __init__(self, settings: EncoderSettings, folder: Path, checksum: str) -> None:
        self.settings, self.checksum = settings, checksum
        with _no_progress_bar():
            options: Any = {"local_files_only": True, "model_kwargs": {"dtype": torch.float32}}
            self._model: Any = SentenceTransformer(str(folder), **options).eval()
        self._on_cpu = self._model.device.type == "cpu"
        self.is_int8 = False
        if self._on_cpu and settings.precision == "auto" and int8.is_available():
            self._try_int8()

    def vectors(self, texts: list[str], role: Role) -> Array:
        prompt = self._prompt(role)
        with _running:
            owners, windows, lengths = zip(*self._windows(texts, prompt), strict=True)
            batches = list(self._batches(lengths))
            given = (
                self._model.preprocess([windows[i] for i in b], prompt=prompt, task=role) for b in batches
            )
            with _a_core_for_each(len(batches) if self._on_cpu else 1) as executor:
                parts = np.concatenate(list(executor.map(_run, given, self._model, role)))
        order = np.concatenate(batches)
        vectors = np.zeros((len(texts), parts.shape[1]), np.float32)
        np.add.at(vectors, np.array(owners)[order], parts * np.array(lengths, np.float32)[order, None])
        return vectors

    def _prompt(self, role: Role) -> str | None:
        own = (self._model.prompts.get(name) for name in (*_PROMPTS[role], self._model.default_prompt_name))
        return self.settings.prefix or next(filter(None, own), None)

    def _windows(self, texts: list[str], prompt: str | None) -> Iterator[tuple[int, str, int]]:
        """Cut what is read of each text into even pieces that fit. Yield each one's text, words and size."""
        tokenizer = self._model.tokenizer
        if not getattr(tokenizer, "is_fast", False):
            yield from ((row, text, 1) for row, text in enumerate(texts))
            return
        taken = len(tokenizer(prompt or "")["input_ids"])
        room = max(min(self._model.max_seq_length, self.settings.tokens) - taken, 1)
        most = max(self.settings.tokens * room // (room + taken), 1)
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "truncation": True}
        for row, places in enumerate(tokenizer(texts, max_length=most, **options)["offset_mapping"]):
            places = places or [(0, len(texts[row]))]
            pieces = -(-len(places) // room)
            for span in spans(len(places), -(-len(places) // pieces)):
                yield row, texts[row][places[span][0][0] : places[span][-1][1]], len(places[span])

    def _batches(self, lengths: tuple[int, ...]) -> Iterator[list[int]]:
        """On a processor, only texts of one length share a batch, so that no time goes on padding."""
        order = sorted(range(len(lengths)), key=lambda place: -lengths[place])
        if not self._on_cpu:
            yield from (order[span] for span in spans(len(order), _GPU_BATCH_TEXTS))
            return
        for length, group in groupby(order, lengths.__getitem__):
            places = list(group)
            yield from (places[span] for span in spans(len(places), _CPU_BATCH_TOKENS // length + 1))

    def _try_int8(self) -> None:
        """Keep the integer layers if the model runs on them and says nearly the same."""
        exact, layers = self.vectors([PROBE], "document")[0], int8.linear_layers(self._model)
        with suppress(RuntimeError, TypeError, AttributeError):
            for name, layer in layers.items():
                self._model.set_submodule(name, int8.Int8Linear(layer))
            rough = self.vectors([PROBE], "document")[0]
            self.is_int8 = exact @ rough > _LEAST_INT8_COSINE * np.linalg.norm(exact) * np.linalg.norm(rough)
        if not self.is_int8:
            for name, layer in layers.items():
                self._model.set_submodule(name, layer)


def _run(model: Any, role: Role, features: dict[str, Any]) -> Array:
    moved = {key: one.to(model.device) if torch.is_tensor(one) else one for key, one in features.items()}
    with torch.inference_mode():
        return model(moved, task=role)["sentence_embedding"].float().cpu().numpy()


@contextmanager
def _a_core_for_each(batches: int) -> Iterator[Executor]:
    """Batches side by side, on one core each, are quicker than one batch on all the cores."""
    cores = torch.get_num_threads()
    workers = min(cores, batches)
    torch.set_num_threads(cores // workers)
    try:
        yield Executor(workers)
    finally:
        torch.set_num_threads(cores)


@contextmanager
def _no_progress_bar() -> Iterator[None]:
    shown = library_log.is_progress_bar_enabled()
    library_log.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            library_log.enable_progress_bar()
