"""SKAT's top level: making decisions agree with the scheme's hierarchy."""

from rubrika.kernels.rows import Rows
from rubrika.model.decisions import Decisions
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Settings


class HierarchySettings(Settings, frozen=True):
    pass


class Hierarchy:
    def __init__(self, settings: HierarchySettings, scheme: Scheme) -> None:
        self.settings, self.scheme = settings, scheme

    def training_labels(self, labels: Rows) -> Rows:
        """Return the labels that experts, the combiner and the cuts learn from."""
        return labels

    def apply(self, decisions: Decisions) -> Decisions:
        return decisions
