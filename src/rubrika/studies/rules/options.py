"""The options of rule mining."""

from typing import Annotated, Any, Literal

import msgspec

from rubrika.errors import RecipeError
from rubrika.mining.apriori import LIMIT
from rubrika.settings import Count, Natural, NonNegative, Settings, Share, parse_settings

_USUAL_SUPPORTS = {"terms": 0.01, "rubrics": 0.001, "terms-to-rubrics": 0.002}
_USUAL_SUPPORT_PER_RUBRIC = 0.05
_USUAL_FEWEST_DOCUMENTS = 3


class MiningOptions(Settings, frozen=True):
    among: Literal["terms", "rubrics", "terms-to-rubrics"] = "terms"
    min_support: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    """The share of documents that must bear a rule out. The default depends on `among`, and may rise."""
    per_rubric: bool = False
    """From terms to rubrics: `min_support` is a share of each rubric's documents."""
    min_documents: Count | None = None
    """The same as a number. By default 3, or 1 beside a `min_support` that is a share of all documents."""
    min_confidence: Share = 0.6
    min_lift: NonNegative = 0.0
    """For negative rules, the lift must be its inverse at most."""
    min_all_confidence: Share = 0.0
    min_bond: Share = 0.0
    min_size: Count = 1
    max_size: Natural = 3
    """How many items both sides may have together; 0 for any number."""
    negative: bool = False
    """Find rules of the form "if A, then not b" instead."""
    multi_level: bool = False
    """Give each document the rubrics above its own too."""
    level_factor: Annotated[float, msgspec.Meta(ge=1, le=100)] = 1.0
    """What the support is multiplied by for each level above the leaves of the scheme or taxonomy."""
    window: Natural = 0
    """A rule's words must stand within this many words; 0 for anywhere."""
    occurrences: Count = 1
    """How many separate windows must hold them."""
    max_share: Share = 0.25
    """Words that a larger share of the documents have are left out, given at least 50 documents."""
    stop_words: tuple[str, ...] = ()
    numbers: bool = False
    """Whether numbers count as words."""
    sort: Literal["default", "bond", "support", "confidence", "lift", "leverage", "all-confidence"] = (
        "default"
    )
    """By default, rules go by bond, negative rules by leverage, and itemsets by support."""
    limit: Count = LIMIT
    """A search that finds more itemsets, or more rules, is refused."""

    @classmethod
    def parse(cls, values: dict[str, Any]) -> "MiningOptions":
        try:
            return parse_settings(cls, values, "")
        except RecipeError as error:
            cause = str(error).removeprefix(": ")
            raise RecipeError(f"Options of mining: {cause}{'' if cause[-1] in '.?' else '.'}") from None

    def __post_init__(self) -> None:
        if self.per_rubric and (self.among != "terms-to-rubrics" or self.negative):
            raise ValueError("per_rubric is for positive rules among terms-to-rubrics")
        if self.multi_level and self.among == "terms":
            raise ValueError("multi_level lifts rubrics. To lift terms, give a taxonomy")
        if self.window and self.among == "rubrics":
            raise ValueError("a window is measured in words, and rubrics have no place in the text")
        if 0 < self.max_size < self.min_size:
            raise ValueError(f"min_size is above max_size, which is {self.max_size}")
        if self.window == 1:
            raise ValueError("a window must hold at least 2 words")
        if self.occurrences > 1 and not self.window:
            raise ValueError("occurrences counts windows, so give a window too")

    @property
    def support(self) -> float:
        return self.min_support or (
            _USUAL_SUPPORT_PER_RUBRIC if self.per_rubric else _USUAL_SUPPORTS[self.among]
        )

    @property
    def fewest_documents(self) -> int:
        return self.min_documents or (
            1 if self.min_support and not self.per_rubric else _USUAL_FEWEST_DOCUMENTS
        )
