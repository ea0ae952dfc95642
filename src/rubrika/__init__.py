"""Rubrika files documents under the rubrics of a scheme."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rubrika.corpus.corpus import Corpus as Corpus
    from rubrika.corpus.corpus import Document as Document
    from rubrika.errors import RubrikaError as RubrikaError
    from rubrika.scheme.scheme import Rubric as Rubric
    from rubrika.scheme.scheme import Scheme as Scheme

# Imported on first use, so that `rubrika --help` loads nothing heavy.
_HOMES = {
    "Corpus": "corpus.corpus",
    "Document": "corpus.corpus",
    "Executor": "executor",
    "Model": "model.model",
    "Result": "model.results",
    "Rubric": "scheme.scheme",
    "RubrikaError": "errors",
    "Scheme": "scheme.scheme",
    "audit": "studies.audit",
    "compare": "studies.comparison",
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
    "summarise": "studies.annotation",
    "train": "model.training",
    "write_corpus": "export.documents",
    "write_results": "export.writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rubrika' has no attribute {name!r}")
    return getattr(import_module(f"rubrika.{_HOMES[name]}"), name)
