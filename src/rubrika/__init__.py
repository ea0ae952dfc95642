"""Rubrika files documents under the rubrics of a scheme."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rubrika.corpus.corpus import Corpus as Corpus
    from rubrika.corpus.corpus import Document as Document
    from rubrika.corpus.reading import read_corpus as read_corpus
    from rubrika.corpus.reading import read_documents as read_documents
    from rubrika.errors import RubrikaError as RubrikaError
    from rubrika.executor import Executor as Executor
    from rubrika.export.documents import write_corpus as write_corpus
    from rubrika.export.writing import write_results as write_results
    from rubrika.model.model import Model as Model
    from rubrika.model.model import load as load
    from rubrika.model.training.entry import train as train
    from rubrika.policy.results import Result as Result
    from rubrika.scheme.reading import read_scheme as read_scheme
    from rubrika.scheme.scheme import Rubric as Rubric
    from rubrika.scheme.scheme import Scheme as Scheme
    from rubrika.studies.audit import audit as audit
    from rubrika.studies.clusters.clustering import find_clusters as find_clusters
    from rubrika.studies.clusters.clustering import propose_rubrics as propose_rubrics
    from rubrika.studies.evaluation import evaluate as evaluate
    from rubrika.studies.measuring.comparison import compare as compare
    from rubrika.studies.rules.mining import mine_itemsets as mine_itemsets
    from rubrika.studies.rules.mining import mine_rules as mine_rules
    from rubrika.studies.selection import select as select
    from rubrika.studies.summaries.extractive import summarise as summarise

# Imported on first use, so that `rubrika --help` loads nothing heavy.
_HOMES = {
    "Corpus": "corpus.corpus",
    "Document": "corpus.corpus",
    "Executor": "executor",
    "Model": "model.model",
    "Result": "policy.results",
    "Rubric": "scheme.scheme",
    "RubrikaError": "errors",
    "Scheme": "scheme.scheme",
    "audit": "studies.audit",
    "compare": "studies.measuring.comparison",
    "evaluate": "studies.evaluation",
    "find_clusters": "studies.clusters.clustering",
    "load": "model.model",
    "mine_itemsets": "studies.rules.mining",
    "mine_rules": "studies.rules.mining",
    "propose_rubrics": "studies.clusters.clustering",
    "read_corpus": "corpus.reading",
    "read_documents": "corpus.reading",
    "read_scheme": "scheme.reading",
    "select": "studies.selection",
    "summarise": "studies.summaries.extractive",
    "train": "model.training.entry",
    "write_corpus": "export.documents",
    "write_results": "export.writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rubrika' has no attribute {name!r}")
    return getattr(import_module(f"rubrika.{_HOMES[name]}"), name)
