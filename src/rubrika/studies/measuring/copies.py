"""The groups of near-copies in a corpus, for studies that divide it themselves."""

from rubrika.corpus.corpus import Corpus
from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.model.recipes.recipe import ValidationSettings
from rubrika.text.analyser import Analyser
from rubrika.text.near_copies import find_near_copies, group_near_copies
from rubrika.text.stems import AnalyserSettings


def groups_of(corpus: Corpus, language: str, executor: Executor) -> Array:
    """Return each document's group. It depends on no recipe, so that all recipes meet the same division."""
    analyser = Analyser(AnalyserSettings(), language)
    documents = analyser.fit([analyser.text_of(document) for document in corpus], executor)
    return group_near_copies(find_near_copies(documents, ValidationSettings().near_copy, executor))
