"""One expert that decides for itself, as in the papers."""

from rubrika.combiners.combiner import Combined
from rubrika.combiners.logistic import Logistic
from rubrika.errors import RecipeError
from rubrika.experts.evidence import Evidence


class Lone(Logistic):
    """Assigns what the expert's own threshold accepts. The probability is its margin, calibrated."""

    def combine(self, evidence: Evidence) -> Combined:
        if len(evidence.experts) != 1:
            raise RecipeError(f"The combiner 'lone' takes one expert, not {len(evidence.experts)}.")
        (name,) = evidence.experts
        return Combined(super().combine(evidence).probabilities, evidence.margins(name) > 0)
