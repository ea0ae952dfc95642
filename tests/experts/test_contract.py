"""Every expert in the registry keeps the contract."""

import pytest

from rubrika.experts.registry import EXPERTS
from rubrika.testing.contract import CHECKS
from rubrika.testing.trial import Trial
from tests.samples import TOPICS

RULES = "\n".join(f"{id_}: {' OR '.join(words.split()[:5])}" for id_, (_, _, words) in TOPICS.items())
ALLOWANCES = {
    # These two know only a few of each rubric's words. Assigning every topic gives an F1 of 0.35.
    "rules": {"settings": {"rules": RULES}, "least_auc": 0.8, "least_f1": 0.45},
    # It weighs a word by how many of the scheme's names have it.
    "names": {"least_auc": 0.65, "least_f1": 0.45, "growth_tolerance": 0.01},
    "definitions": {"least_auc": 0.65, "least_f1": 0.45, "growth_tolerance": 0.01},
    "neighbours": {"holds_out_groups": True},
    # Its folds share one solver, so a fold's labels may change where the others stop.
    "svm": {"settings": {"tolerance": 1e-3}, "leak_tolerance": 0.001},
}


# The embedding expert is tested with its extra, and the themes with unfiled documents.
@pytest.fixture(scope="module", params=[name for name in EXPERTS if name not in ("embedding", "themes")])
def trial(request):
    return Trial(request.param, **ALLOWANCES.get(request.param, {}))


@pytest.mark.parametrize("duty", CHECKS)
def test_the_expert(trial, duty):
    CHECKS[duty](trial)
