"""From words as written to stems."""

import re
import unicodedata
from typing import Literal

import Stemmer

from rubrika.errors import RecipeError, offer_choices
from rubrika.kernels.jit import Array
from rubrika.settings import Settings
from rubrika.text.languages import STEMMERS
from rubrika.text.words import INVISIBLE, pack_lines, split_words, unpack_lines

_UNSEEN = re.compile(f"[{INVISIBLE}\ufe00-\ufe0f]")
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"^\d+$", re.MULTILINE)
_LONGEST_STEM = 48
_SCRIPTS = {"english": re.compile("[a-z]"), "russian": re.compile("[а-я]"), "greek": re.compile("[α-ω]")}
_CYRILLIC = {"be", "bg", "kk", "ky", "mk", "mn", "ru", "tg", "uk"}
_OTHER_SCRIPTS = {"ar", "fa", "he", "hi", "hy", "ja", "ka", "ko", "ne", "ta", "th", "yi", "zh"}


class AnalyserSettings(Settings, frozen=True):
    stemmer: str = "auto"
    """Either "auto" for the language's Snowball stemmer, "none", or a Snowball algorithm such as "porter"."""
    numbers: Literal["keep", "drop", "strip"] = "keep"
    """With "drop", words made of digits are left out; "strip" also takes digits out of other words."""
    stop_words: tuple[str, ...] = ()
    """Words to leave out, in any inflected form. They take no place in a window or phrase."""
    fields: tuple[str, ...] = ("keywords", "author", "journal", "publisher")
    """The metadata that is read after the text."""


def _own_scripts(language: str) -> set[str]:
    """Return the keys of _SCRIPTS that the language itself is written in."""
    if language in ("sr", "hr", "bs"):
        return {"english", "russian"}
    if language in _OTHER_SCRIPTS:
        return set()
    return {"russian" if language in _CYRILLIC else "greek" if language == "el" else "english"}


def plain_words(lines: Array) -> str:
    """Return the lines with each character in one form, and without invisible ones."""
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", str(lines.data, "utf-8", "ignore")))


class Stems:
    """Stems words in bulk. A word that is left out gets an empty stem."""

    def __init__(self, settings: AnalyserSettings, language: str) -> None:
        choices = ["auto", "none", *Stemmer.algorithms()]
        if settings.stemmer not in choices:
            offer = offer_choices(settings.stemmer, choices)
            raise RecipeError(f"analyser.stemmer: unknown stemmer {settings.stemmer!r}. {offer}")
        self._algorithm = STEMMERS.get(language, "none") if settings.stemmer == "auto" else settings.stemmer
        # In a mixed collection, a word's script tells its likely language. Each stemmer keeps to its own.
        self._guests = (
            []
            if settings.stemmer != "auto"
            else [name for name in _SCRIPTS if name not in _own_scripts(language)]
        )
        self._numbers = settings.numbers
        self._stopped: set[str] = set()
        if settings.stop_words:
            words = split_words(settings.stop_words)
            self._stopped = set(unpack_lines(self.of(words.spell(slice(None)))))

    def of(self, lines: Array) -> Array:
        """Take words and return their stems, both in UTF-8 and a line each."""
        # Folding the Turkish İ leaves a combining dot on the i.
        text = plain_words(lines).casefold().replace("i\u0307", "i")
        if self._numbers != "keep":
            text = (_NUMBER if self._numbers == "drop" else _DIGITS).sub("", text)
        stems = [word[:_LONGEST_STEM] for word in text.split("\n")[:-1]]
        guests = [
            name
            for name in self._guests
            if (name == "english" or not text.isascii()) and _SCRIPTS[name].search(text)
        ]
        for algorithm in [self._algorithm] * (self._algorithm != "none") + guests:
            # A stemmer is not safe to share between threads, and its cache only slows distinct words.
            stems = Stemmer.Stemmer(algorithm, 0).stemWords(stems)
        if self._stopped:
            stems = ["" if stem in self._stopped else stem for stem in stems]
        return pack_lines(stems)
