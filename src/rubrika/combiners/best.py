"""SKAT's main combiner: for each rubric, the expert with the best estimated quality."""

import numpy as np

from rubrika.combiners.combiner import Combined
from rubrika.combiners.mean import Mean
from rubrika.combiners.votes import QualitySettings, qualities_of, votes_of
from rubrika.experts.evidence import Evidence
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array


class Best(Mean):
    """The chosen expert's own threshold decides, and its calibrated score is the probability."""

    settings_type = QualitySettings
    choices_: Array
    """Each rubric's expert, by its place in the recipe. The last is for rubrics added later."""

    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        super()._fit(evidence, truth, training)
        self.choices_ = qualities_of(evidence, truth, training, self.settings.smoothing).argmax(1)

    def combine(self, evidence: Evidence) -> Combined:
        chosen = self.choices_.take(evidence.shortlist, mode="clip")[..., None]
        tables = self.calibrated(evidence), votes_of(evidence)
        probabilities, accepted = (np.take_along_axis(table, chosen, -1)[..., 0] for table in tables)
        return Combined(probabilities, accepted)
