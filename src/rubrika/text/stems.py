"""From words as written to stems."""

import re
from typing import Literal

import Stemmer

from rubrika._util.unicode import normalise
from rubrika.errors import RecipeError, offer_choices
from rubrika.kernels.arrays import Array
from rubrika.settings import Count, Natural, Settings, Share
from rubrika.text.languages import COMPOUNDING, INFLECTED_WITHOUT_STEMMER, STEMMERS, language_code, scripts_of
from rubrika.text.words import Splitting, pack_lines, plain_words, split_words, unpack_lines

_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"^\d+$", re.MULTILINE)
_NOT_IN_WORDS = re.compile(r"[\W_]")
_LONGEST_STEM = 48
_GUESTS = {
    "latin": ("english", re.compile("[a-z]")),
    "cyrillic": ("russian", re.compile("[а-я]")),
    "greek": ("greek", re.compile("[α-ω]")),
}
"""The stemmer for words in a script that is not the language's own. Each leaves other scripts alone."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_VOWELS, _SHORTEST_STEM = "aeiouyаеиоуыэюяієь", 3


class AnalyserSettings(Settings, frozen=True):
    stemmer: str = "auto"
    """Either "auto" for the language's Snowball stemmer, "none", or a Snowball algorithm such as "porter"."""
    numbers: Literal["keep", "drop", "strip"] = "keep"
    """With "drop", words made of digits are left out; "strip" also takes digits out of other words."""
    stop_words: tuple[str, ...] = ()
    """Words to leave out, in any inflected form. They take no place in a window or phrase."""
    fields: tuple[str, ...] = ("keywords", "author", "journal", "publisher")
    """The metadata that is read after the text."""
    field_repeats: Count = 1
    """How often the metadata is read, which gives it weight against the text."""
    fields_hidden: Share = 0.0
    """The share of the training documents that are read without metadata, since new ones may lack it."""
    compounds: bool = False
    """Split the compounds of German and the like, and read Korean in pairs of syllables."""
    truncate: Natural = 0
    """Where no one stemmer fits, drop accents and final vowels and keep this many letters; 0 never does."""
    double_colons: bool = False
    """Count the :: inside a name, such as std::map, as a word."""
    private: bool = True
    """Keep phone numbers, e-mail addresses and the words of only one document out of the model file."""
    other_languages: tuple[str, ...] = ()
    """The further languages of a mixed collection. They are detected along with the main one."""

    @property
    def splitting(self) -> Splitting:
        return Splitting(self.double_colons, korean_pairs=self.compounds, contacts=self.private)


def name_word(field: str, name: str, keeps_address: bool = False) -> str:
    """Return the one word that stands for a name in the metadata, such as authorNovakJ."""
    parts = (field + name).split("@", 1 if keeps_address else 0)
    return "@".join(_NOT_IN_WORDS.sub("", part) for part in parts)


class Stems:
    """Stems words in bulk. A word that is left out gets an empty stem."""

    def __init__(self, settings: AnalyserSettings, language: str) -> None:
        choices = ["auto", "none", *Stemmer.algorithms()]
        if settings.stemmer not in choices:
            offer = offer_choices(settings.stemmer, choices)
            raise RecipeError(f"analyser.stemmer: unknown stemmer {settings.stemmer!r}. {offer}")
        auto, scripts = settings.stemmer == "auto", scripts_of(language)
        self._algorithm = STEMMERS.get(language, "none") if auto else settings.stemmer
        self._guests = [guest for script, guest in _GUESTS.items() if auto and script not in scripts]
        others = {language_code(other) for other in settings.other_languages} - {language}
        self.splits_compounds = settings.compounds and not COMPOUNDING.isdisjoint({language, *others})
        # A truncated compound would lose its last part.
        mixed = not self.splits_compounds and any(scripts & scripts_of(other) for other in others)
        self._letters = settings.truncate if auto and (mixed or language in INFLECTED_WITHOUT_STEMMER) else 0
        self.name_starts = tuple(name_word(field, "").lower() for field in settings.fields)
        """How the names from the metadata begin. They are neither truncated nor split."""
        self._numbers = settings.numbers
        self._stopped: set[str] = set()
        if settings.stop_words:
            words = split_words(settings.stop_words, settings.splitting)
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
            for name, letters in self._guests
            if (name == "english" or not text.isascii()) and letters.search(text)
        ]
        for algorithm in [self._algorithm] * (self._algorithm != "none") + guests:
            # A stemmer is not safe to share between threads, and its cache only slows distinct words.
            stems = Stemmer.Stemmer(algorithm, 0).stemWords(stems)
        if self._letters and stems:
            stems = self._truncated(stems)
        if self._stopped:
            stems = ["" if stem in self._stopped else stem for stem in stems]
        return pack_lines(stems)

    def _truncated(self, stems: list[str]) -> list[str]:
        bare = normalise("NFC", _ACCENTS.sub("", normalise("NFD", "\n".join(stems))))
        return [
            stem[: max(len(stem.rstrip(_VOWELS)), _SHORTEST_STEM)][: self._letters]
            if stem.isalpha() and not stem.startswith(self.name_starts)
            else stem
            for stem in bare.split("\n")
        ]
