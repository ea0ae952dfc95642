"""MARC records may have headings from several vocabularies, and a project has one scheme."""

from collections import Counter

from rubrika.corpus.options import ReadContext
from rubrika.desk.errors import DeskError


def check_one_vocabulary(reading: ReadContext) -> None:
    """Refuse to make a scheme from the records that were read, if nothing says which vocabulary it is."""
    labeller = reading.catalogue.get("labeller")
    if reading.options.scheme is None and labeller and labeller.is_mixed:
        raise DeskError(f"No scheme can be made yet: {labeller.describe(Counter())}.")
