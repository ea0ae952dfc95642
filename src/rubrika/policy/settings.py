"""The `policy` table of a recipe."""

from typing import Annotated

import msgspec

from rubrika.policy.options import RunOptions
from rubrika.policy.other_subjects import USUAL_SHARE
from rubrika.settings import Share

Target = Annotated[float, msgspec.Meta(gt=0, le=1)]


class PolicySettings(RunOptions, frozen=True):
    doubt: Share = 0.2
    """Without a promised precision: a candidate is in doubt when its decision is likelier wrong than this."""
    precision: Target | None = None
    """Promise that this share of the filed headings is right."""
    recall: Target | None = None
    """Assign enough to find this share of all the documents' rubrics."""
    always_review: tuple[str, ...] = ()
    """Branches whose assignment sends a document to review."""
    out_of_domain: bool = True
    """Whether to check that a document resembles the corpus. One without words never does."""
    other_subjects: Annotated[float, msgspec.Meta(ge=0, le=0.9)] = USUAL_SHARE
    """Scores and promise allow for this share of a backlog being on subjects that the scheme lacks."""
