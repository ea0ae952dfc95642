"""What is asked of an encoder, however it is run."""

from abc import ABC, abstractmethod
from typing import Literal

from rubrika.kernels.arrays import Array
from rubrika.settings import Count, Settings

Role = Literal["document", "query"]
"""Some encoders want a different prefix for a text and for what is sought in it, here a rubric."""
PROBE = "The committee met on 3 May to discuss prices, trade and the weather, and nobody asked why."
"""A text by which an encoder is tried out."""


class EncoderSettings(Settings, frozen=True):
    encoder: str = ""
    """A folder, or a model's name on the Hugging Face hub or at `url`. By default the language chooses."""
    revision: str = ""
    """A branch, tag or commit on the hub."""
    url: str = ""
    """The address of an OpenAI-compatible API that does the encoding. Texts are sent there."""
    tokens: Count = 256
    """How much of the start of a text is read, in several passes if the encoder takes less at once."""
    prefix: str = ""
    """What the encoder expects before each text, such as "query: ", if its own files do not say."""
    precision: Literal["auto", "float32"] = "auto"
    """With "auto", an x86 processor multiplies in 8-bit integers."""
    graph: str = ""
    """An ONNX file to run instead of the model's weights."""
    pooling: Literal["mean", "first"] = "mean"
    """For an ONNX graph that does not pool by itself."""


class Backend(ABC):
    """Safe to share between threads."""

    checksum: str

    @abstractmethod
    def vectors(self, texts: list[str], role: Role) -> Array:
        """Return a row, of any length, for each of one or more texts that are not blank."""

    def is_same(self, checksum: str) -> bool:
        """Whether this is the encoder that had that checksum."""
        return checksum == self.checksum
