"""Every name that a released manual has shown keeps working."""

from pkgutil import resolve_name

import pytest

import rubrika

DOCUMENTED = """
    Document RubrikaError audit compare evaluate find_clusters load mine_itemsets mine_rules propose_rubrics
    read_corpus read_documents read_scheme select summarise train write_corpus write_results
    cluster:connect estimator:RubricClassifier experts.expert:Expert experts.linear:LinearExpert
    export.documents:write_corpus model.backlog:classify_files model.training:fit model.training:train
    progress:watching scheme.revision:compare_schemes scheme.revision:revise scheme.writing:write_scheme
    settings:Settings settings:Share studies.audit:audit_trained studies.auditing.repair:repair
    studies.evaluation:score_results studies.reports.audit:write_audit_report
    studies.reports.evaluation:write_evaluation_report studies.reports.training:write_training_report
    studies.selection:select studies.selection:usefulness studies.tuning:tune testing:check_expert
    text.features:Features
"""


@pytest.mark.parametrize("name", DOCUMENTED.split())
def test_a_documented_name_imports(name):
    assert resolve_name(f"rubrika.{name}" if ":" in name else f"rubrika:{name}") is not None


def test_the_package_lists_its_names_and_its_version():
    assert {"train", "tune", "watching", "__version__"} <= set(dir(rubrika))
    assert all(callable(getattr(rubrika, name)) for name in rubrika.__all__)
    assert rubrika.__version__.count(".") == 2
