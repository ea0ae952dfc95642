"""A trained recipe."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from rubrika._util.files import StrPath
from rubrika._util.wording import some
from rubrika.corpus.arguments import as_documents, split_options
from rubrika.corpus.corpus import Document, blocks_of
from rubrika.errors import SchemeError
from rubrika.executor import Executor
from rubrika.model import storage
from rubrika.model.classifying import classify_block
from rubrika.model.migrations.policy import restore_policy
from rubrika.model.migrations.upgrade import upgrade
from rubrika.model.narrowing import narrowed_settings
from rubrika.model.pipeline import Pipeline
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.result_list import Results
from rubrika.model.run import Run
from rubrika.model.summary import Summary
from rubrika.policy.corrections import Corrections
from rubrika.policy.options import RUBRIC_SETTINGS, RunOptions, named_groups, plain_value
from rubrika.policy.policy import Policy
from rubrika.policy.promise import Promise
from rubrika.policy.results import Result
from rubrika.policy.settings import PolicySettings
from rubrika.policy.trade_off import Filing, TradeOff
from rubrika.scheme.labels import Finder
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.revision import revise
from rubrika.scheme.scheme import Scheme
from rubrika.scheme.storage import restore_scheme, store_scheme
from rubrika.settings import parse_settings
from rubrika.text.analyser import Analyser

if TYPE_CHECKING:
    from rubrika.model.explanation.portrait import Portrait

_MOST_NARROWED = 64


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A model never changes, so threads may share it. Methods that revise it return another."""

    pipeline: Pipeline
    policy: Policy
    summary: Summary

    def __post_init__(self) -> None:
        told = msgspec.structs.replace(self.summary, promise=self.policy.promise, policy=self.policy.lines())
        object.__setattr__(self, "summary", told)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy works out again what was kept for speed."""
        return Model, (self.pipeline, self.policy, self.summary)

    def __repr__(self) -> str:
        return f"<Model of {len(self.scheme):,} rubrics, recipe {self.recipe.name!r}>"

    def _repr_html_(self) -> str:
        from rubrika.model.model_html import model_html

        return model_html(self)

    @property
    def scheme(self) -> Scheme:
        return self.pipeline.scheme

    @property
    def recipe(self) -> Recipe:
        return self.pipeline.recipe

    @property
    def language(self) -> str:
        return self.pipeline.analyser.language

    @property
    def promise(self) -> Promise | None:
        return self.summary.promise

    @property
    def analyser(self) -> Analyser:
        return self.pipeline.analyser

    @property
    def rubric_sizes(self) -> dict[str, int]:
        """How many training documents each rubric had. One added since training is left out."""
        return dict(zip(self.scheme.ids, self.pipeline.cuts.sizes_.astype(int).tolist(), strict=False))

    @cached_property
    def filing(self) -> Filing:
        """What the model files of its held-out documents, under its promise or else the fixed rule."""
        return self.policy.filing()

    @cached_property
    def trade_off(self) -> TradeOff:
        """What it would file under each promise of precision."""
        return self.policy.trade_off()

    @cached_property
    def fingerprint(self) -> str:
        """The checksum of everything that the model holds."""
        return self._packed().header["checksum"]

    def classify(
        self,
        documents: Iterable[Document | str] | Document | str | Any,
        top: int = 0,
        explain: bool = False,
        language: str | None = None,
        executor: Executor | None = None,
        **options: Any,
    ) -> Results:
        """Return a result for each text, document or row of a frame, in order.

        A result lists the assigned rubrics and the `top` best, with names in `language`, and with
        reasons if `explain` is set. `options` are those of `with_options`, and for a frame
        those of `read_documents`, such as `text_columns`.
        """
        reading, options = split_options(options)
        stream = partial(self.stream, top=top, explain=explain, language=language, executor=executor)
        return Results.of(documents, reading, partial(stream, **options))

    def stream(
        self,
        documents: Iterable[Document | str] | Any,
        top: int = 0,
        explain: bool = False,
        language: str | None = None,
        executor: Executor | None = None,
        notes: list[str] | None = None,
        **options: Any,
    ) -> Iterator[Result]:
        """As `classify`, in constant memory. Warnings about the whole backlog are added to `notes`."""
        reading, options = split_options(options)
        run = Run.of(self.with_options(**options), top, explain, language)
        blocks = blocks_of(as_documents(documents, notes, **reading))
        return run.results((executor or Executor()).map(classify_block, blocks, *run), notes)

    def portray(self, rubric: str) -> "Portrait":
        """Return what the model has learnt about a rubric."""
        from rubrika.model.explanation.portrait import portray

        return portray(self.pipeline, self.policy, self.find(rubric))

    def with_promise(self, precision: float | None = None, recall: float | None = None) -> "Model":
        """Promise a precision over the filed headings, or a recall over all, without retraining.

        A promise that is not named stays as it is. With neither, both are withdrawn.
        """
        asked = {"precision": precision, "recall": recall}
        return self.with_policy(**{key: value for key, value in asked.items() if value is not None} or asked)

    def with_policy(self, **changes: Any) -> "Model":
        """Change settings of the recipe's `policy` table, such as `never_suggest=["wheat"]`."""
        changes = {key: plain_value(key, value) for key, value in changes.items()}
        for key in RUBRIC_SETTINGS.keys() & changes.keys():
            changes[key] = sorted(set(map(self.find_group, changes[key])))
        settings = parse_settings(PolicySettings, msgspec.to_builtins(self.recipe.policy) | changes, "policy")
        pipeline = replace(self.pipeline, recipe=replace(self.recipe, policy=settings))
        return replace(self, pipeline=pipeline, policy=self.policy.with_settings(settings, self._finder))

    def with_options(self, **options: Any) -> "Model":
        """Narrow the results for one run with the fields of `RunOptions`, such as `max_rubrics=3`.

        What the policy forbids stays forbidden. The same options give the same model again, at no cost.
        """
        if not options or (given := RunOptions.of(**options)) == RunOptions():
            return self
        if (model := self._narrowed.get(given)) is None:
            if len(self._narrowed) >= _MOST_NARROWED:
                self._narrowed.clear()
            model = self._narrowed.setdefault(given, self.with_policy(**narrowed_settings(self, given)))
        return model

    @cached_property
    def _narrowed(self) -> dict[RunOptions, "Model"]:
        return {}

    def with_scheme(self, revised: Scheme) -> "Model":
        """Take a scheme made by `scheme.revision.revise`, without retraining."""
        if revised.ids[: len(self.scheme)] != self.scheme.ids:
            raise SchemeError("The scheme does not continue the model's. Pass it through `revise` first.")
        added = self.summary.new_rubrics + len(revised) - len(self.scheme)
        return Model(
            self.pipeline.with_scheme(revised),
            self.policy.with_scheme(revised),
            msgspec.structs.replace(self.summary, rubrics=len(revised), new_rubrics=added),
        )

    def learn(
        self,
        documents: Iterable[Document] | Document | Any,
        rejected: Mapping[str, Iterable[str]] | None = None,
        scheme: Scheme | None = None,
        executor: Executor | None = None,
        **read_options: Any,
    ) -> "Model":
        """Return a model that has also learnt from corrections, and files these documents as corrected.

        Parameters
        ----------
        documents : a document's labels are all its rubrics, and one that the scheme lacks becomes a new
            rubric. With labels of None, only its rejections count.
        rejected : for a document's id, the rubrics that do not apply to it.
        read_options : for a frame, which may have a column `rejected`, those of `read_corpus`.
        scheme : a later version of the scheme, to take first.
        """
        from rubrika.model import learning
        from rubrika.model.given_corrections import as_corrections

        later = as_scheme(scheme)
        model = self if later is None else self.with_scheme(revise(self.scheme, later))
        documents, rejected = as_corrections(documents, rejected, model.scheme, **read_options)
        if not (corrections := learning.gather_corrections(documents, rejected)):
            return model
        if (grown := learning.with_new_rubrics(model.scheme, corrections, self.language)) is not model.scheme:
            model = model.with_scheme(grown)
        rulings = learning.rulings_of(model.pipeline, corrections)
        known = model.policy.corrections.rulings() if model.policy.corrections else {}
        known |= {digest: ruling.after(known.get(digest)) for digest, (_, ruling) in rulings.items()}
        return Model(
            learning.teach(model.pipeline, list(rulings.values()), executor or Executor()),
            model.policy.with_corrections(Corrections.of(known, len(model.scheme))),
            msgspec.structs.replace(model.summary, corrections=len(known)),
        )

    def save(self, path: StrPath) -> None:
        """Write the model to one file. If that fails, a file already there stays as it was."""
        storage.write(path, self._packed())

    def find(self, label: str) -> str:
        """Return the id of the rubric that has this id, URI, notation or name."""
        return self._only(label, self._finder.find(label))

    def find_group(self, label: str) -> str:
        """As `find`, but the label may also name a SKOS collection."""
        return self._only(label, self._finder.find_group(label))

    def named_in_policy(self, setting: str) -> set[str]:
        """Return the ids of the rubrics and collections that a setting such as `never_suggest` names."""
        return named_groups(self._finder, getattr(self.recipe.policy, setting))

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.scheme, self.language)

    def _only(self, label: str, found: list[str]) -> str:
        if len(found) == 1:
            return found[0]
        if found:
            raise SchemeError(f"{label!r} fits several rubrics: {some(found)}. Give the id of one.")
        near = self._finder.nearest(label)
        remedy = f"Did you mean {near!r}?" if near else "Give a rubric's id, URI, notation or name."
        raise SchemeError(f"The model has no rubric {label!r}. {remedy}")

    def _packed(self) -> storage.Packed:
        state = {
            "scheme": np.frombuffer(store_scheme(self.scheme), np.uint8),
            "pipeline": self.pipeline.state(),
            "policy": self.policy.state(),
            "summary": msgspec.to_builtins(self.summary),
        }
        return storage.pack(self.recipe.stored(), state)


def load(path: StrPath) -> Model:
    """Open a model file."""
    header, state = storage.read(path)
    upgrade(header["recipe"]["tables"], state, header["format"])
    recipe = Recipe.restored(header["recipe"], path)
    scheme = restore_scheme(state["scheme"].data)
    pipeline = Pipeline.restored(recipe, scheme, state["pipeline"])
    model = Model(
        pipeline,
        restore_policy(recipe.policy, state["policy"], scheme),
        msgspec.convert(state["summary"], Summary),
    )
    vars(model)["fingerprint"] = header["checksum"]
    return model
