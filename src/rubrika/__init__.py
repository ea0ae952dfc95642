"""Rubrika files documents under the rubrics of a scheme."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rubrika.cluster import connect as connect
    from rubrika.corpus.corpus import Corpus as Corpus
    from rubrika.corpus.corpus import Document as Document
    from rubrika.corpus.reading import read_corpus as read_corpus
    from rubrika.corpus.reading import read_documents as read_documents
    from rubrika.errors import RubrikaError as RubrikaError
    from rubrika.executor import Executor as Executor
    from rubrika.export.documents import write_corpus as write_corpus
    from rubrika.export.writing import write_results as write_results
    from rubrika.model.backlog import classify_files as classify_files
    from rubrika.model.model import Model as Model
    from rubrika.model.model import load as load
    from rubrika.model.result_list import Results as Results
    from rubrika.model.training.entry import train as train
    from rubrika.policy.results import Result as Result
    from rubrika.progress import watching as watching
    from rubrika.scheme.reading import read_scheme as read_scheme
    from rubrika.scheme.revision import compare_schemes as compare_schemes
    from rubrika.scheme.revision import revise as revise
    from rubrika.scheme.scheme import Rubric as Rubric
    from rubrika.scheme.scheme import Scheme as Scheme
    from rubrika.scheme.writing import write_scheme as write_scheme
    from rubrika.studies.audit import audit as audit
    from rubrika.studies.auditing.repair import repair as repair
    from rubrika.studies.clusters.clustering import find_clusters as find_clusters
    from rubrika.studies.clusters.clustering import propose_rubrics as propose_rubrics
    from rubrika.studies.evaluation import evaluate as evaluate
    from rubrika.studies.evaluation import score_results as score_results
    from rubrika.studies.measuring.comparison import compare as compare
    from rubrika.studies.reports.audit import write_audit_report as write_audit_report
    from rubrika.studies.reports.clusters import write_cluster_report as write_cluster_report
    from rubrika.studies.reports.evaluation import write_evaluation_report as write_evaluation_report
    from rubrika.studies.reports.training import write_training_report as write_training_report
    from rubrika.studies.rules.mining import mine_itemsets as mine_itemsets
    from rubrika.studies.rules.mining import mine_rules as mine_rules
    from rubrika.studies.selection import select as select
    from rubrika.studies.selection import usefulness as usefulness
    from rubrika.studies.summaries.extractive import summarise as summarise
    from rubrika.studies.teaching.labelling import ask_teacher as ask_teacher
    from rubrika.studies.teaching.labelling import prepare_questions as prepare_questions
    from rubrika.studies.teaching.teacher import Teacher as Teacher
    from rubrika.studies.tuning import tune as tune

    __version__: str

# Imported on first use, so that `rubrika --help` loads nothing heavy.
_HOMES = {
    "Corpus": "corpus.corpus",
    "Document": "corpus.corpus",
    "Executor": "executor",
    "Model": "model.model",
    "Result": "policy.results",
    "Results": "model.result_list",
    "Rubric": "scheme.scheme",
    "RubrikaError": "errors",
    "Scheme": "scheme.scheme",
    "Teacher": "studies.teaching.teacher",
    "ask_teacher": "studies.teaching.labelling",
    "audit": "studies.audit",
    "classify_files": "model.backlog",
    "compare": "studies.measuring.comparison",
    "compare_schemes": "scheme.revision",
    "connect": "cluster",
    "evaluate": "studies.evaluation",
    "find_clusters": "studies.clusters.clustering",
    "load": "model.model",
    "mine_itemsets": "studies.rules.mining",
    "mine_rules": "studies.rules.mining",
    "prepare_questions": "studies.teaching.labelling",
    "propose_rubrics": "studies.clusters.clustering",
    "read_corpus": "corpus.reading",
    "read_documents": "corpus.reading",
    "read_scheme": "scheme.reading",
    "repair": "studies.auditing.repair",
    "revise": "scheme.revision",
    "score_results": "studies.evaluation",
    "select": "studies.selection",
    "summarise": "studies.summaries.extractive",
    "train": "model.training.entry",
    "tune": "studies.tuning",
    "usefulness": "studies.selection",
    "watching": "progress",
    "write_audit_report": "studies.reports.audit",
    "write_cluster_report": "studies.reports.clusters",
    "write_corpus": "export.documents",
    "write_evaluation_report": "studies.reports.evaluation",
    "write_results": "export.writing",
    "write_scheme": "scheme.writing",
    "write_training_report": "studies.reports.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("rubrika")
    if name not in _HOMES:
        raise AttributeError(f"module 'rubrika' has no attribute {name!r}")
    return getattr(import_module(f"rubrika.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
