"""An encoder behind an OpenAI-compatible API."""

import numpy as np

from rubrika._util.openai_api import ServiceError, connect, explaining_failures
from rubrika.executor import spans
from rubrika.experts.neural.encoders.backend import PROBE, Backend, EncoderSettings, Role
from rubrika.kernels.arrays import Array

_TEXTS_IN_A_CALL = 32
_CHARACTERS_PER_TOKEN = 4
_MOST_CHANGED_SIGNS = 0.1


class Endpoint(Backend):
    """Its files cannot be seen, so its checksum is the signs of the vector that it gives a fixed text."""

    def __init__(self, settings: EncoderSettings) -> None:
        self.settings, self._client = settings, connect(settings.url, "embedding")
        self.checksum = np.packbits(self.vectors([PROBE], "document")[0] > 0).tobytes().hex()

    def vectors(self, texts: list[str], role: Role) -> Array:
        settings = self.settings
        texts = [settings.prefix + text[: _CHARACTERS_PER_TOKEN * settings.tokens] for text in texts]
        return np.concatenate([self._ask(texts[span]) for span in spans(len(texts), _TEXTS_IN_A_CALL)])

    def is_same(self, checksum: str) -> bool:
        # A server's arithmetic varies from call to call.
        changed = (int(checksum, 16) ^ int(self.checksum, 16)).bit_count()
        return len(checksum) == len(self.checksum) and changed <= _MOST_CHANGED_SIGNS * 4 * len(checksum)

    def _ask(self, texts: list[str]) -> Array:
        with explaining_failures(self.settings.url):
            answer = self._client.embeddings.create(model=self.settings.encoder, input=texts)
            vectors = np.array([one.embedding for one in sorted(answer.data, key=lambda one: one.index)])
        if vectors.ndim != 2 or len(vectors) != len(texts) or vectors.dtype.kind not in "fi":
            raise ServiceError(f"{self.settings.url}: it did not answer with one vector for each text.")
        return vectors.astype(np.float32)
