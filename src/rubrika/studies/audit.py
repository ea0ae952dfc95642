"""The audit of a corpus's labels: what the held-out table says against them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from rubrika._util.files import StrPath
from rubrika._util.wording import counted
from rubrika.corpus.arguments import as_corpus
from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError, RecipeError
from rubrika.executor import Executor
from rubrika.model.recipes.files import read_recipe
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.summary import LEAST_FOR_ESTIMATE
from rubrika.model.training.fitting import Trained, fit
from rubrika.policy.validation_record import is_blind
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.scheme import Scheme
from rubrika.studies.auditing.clashes import Clash, find_clashes
from rubrika.studies.auditing.findings import Finding, explain_suspects
from rubrika.studies.auditing.rubrics import RubricPair, ThinRubric, find_pairs, find_thin_rubrics
from rubrika.studies.auditing.suspects import find_suspects

MIN_SCORE = 0.2


@dataclass(frozen=True, repr=False)
class Audit:
    findings: list[Finding]
    """Wrong and missing labels, most suspect first."""
    clashes: list[Clash]
    """Near-copies that were filed differently."""
    pairs: list[RubricPair]
    """Rubrics that duplicate each other or are confused."""
    thin_rubrics: list[ThinRubric]
    notes: list[str]
    trained: Trained = field(compare=False)

    def __repr__(self) -> str:
        return f"<Audit of {counted(len(self.corpus), 'document')}: {counted(len(self.findings), 'finding')}>"

    @property
    def corpus(self) -> Corpus:
        """The filed documents that were learnt from."""
        return self.trained.corpus

    def summary(self) -> str:
        wrong = sum(finding.kind == "wrong" for finding in self.findings)
        return (
            f"Audited {counted(len(self.trained.held_out.rows), 'document')}: "
            f"{counted(wrong, 'label')} may be wrong and {len(self.findings) - wrong:,} missing. "
            f"Groups of near-copies filed differently: {len(self.clashes):,}. "
            f"Pairs of duplicate or confused rubrics: {len(self.pairs):,}. "
            f"Rubrics with too few examples: {len(self.thin_rubrics):,}."
        )

    def _repr_html_(self) -> str:
        from rubrika.studies.notebook import audit_html

        return audit_html(self)

    def to_frame(self, library: str | None = None) -> Any:
        """Return the findings as a frame of the kind that was audited, with its index."""
        from rubrika.studies.notebook import audit_frame

        return audit_frame(self, library)

    def to_dict(self) -> dict[str, Any]:
        """Return what `audit --format json` prints."""
        parts = {
            name: getattr(self, name) for name in ("findings", "clashes", "pairs", "thin_rubrics", "notes")
        }
        return {"documents": len(self.trained.held_out.rows), **msgspec.to_builtins(parts)}


def audit(
    corpus: Corpus | Any,
    scheme: Scheme | Any = None,
    *,
    recipe: Recipe | StrPath | Mapping[str, Any] = "default",
    settings: Mapping[str, Any] | None = None,
    language: str | None = None,
    min_score: float = MIN_SCORE,
    threads: int | None = None,
    executor: Executor | None = None,
    **read_options: Any,
) -> Audit:
    """Train once, and report what is doubtful in the labels. The arguments are those of `train`.

    Findings with a score under `min_score` are left out.
    """
    _check_score(min_score)
    recipe = read_recipe(recipe, settings)
    if recipe.validation.method == "resubstitution":
        raise RecipeError(
            f"Recipe {recipe.name} scores the documents that it learnt from, and cannot doubt their labels. "
            "Add --set validation.method=folds."
        )
    scheme = as_scheme(scheme)
    corpus = as_corpus(corpus, scheme, **read_options)
    if not any(corpus.labels()):
        raise InputError(
            "No document has a label, so there is nothing to audit. Name their column with --label-column."
        )
    recipe = read_recipe(recipe, {"validation.most_documents": len(corpus)})  # all of them, not a sample
    return audit_trained(fit(corpus, scheme, recipe, language, executor or Executor(threads)), min_score)


def audit_trained(trained: Trained, min_score: float = MIN_SCORE) -> Audit:
    """Audit the corpus of a training that is already done."""
    _check_score(min_score)
    notes = [note for note in trained.model.summary.notes if "rubrika audit" not in note]
    if not (scored := can_judge(trained)):
        notes.append(
            f"Judging labels needs at least {LEAST_FOR_ESTIMATE} held-out documents, so none was judged."
        )
    elif len(trained.held_out.rows) < len(trained.corpus):
        notes.append(
            "The recipe holds out only a part of the corpus. Add --set validation.method=folds to audit all."
        )
    return Audit(
        findings=explain_suspects(trained, find_suspects(trained, min_score)) if scored else [],
        clashes=find_clashes(trained),
        pairs=find_pairs(trained, scored),
        thin_rubrics=find_thin_rubrics(trained),
        notes=notes,
        trained=trained,
    )


def can_judge(trained: Trained) -> bool:
    """Whether enough documents were held out for their scores to mean something."""
    return trained.model.summary.estimate is not None and is_blind(trained.held_out)


def _check_score(min_score: float) -> None:
    if not 0 <= min_score <= 1:
        raise InputError(f"The least score must be from 0 to 1, not {min_score:g}.")
