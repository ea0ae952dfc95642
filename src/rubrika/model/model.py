"""A trained recipe."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.errors import InputError, ModelError, RecipeError, SchemeError
from rubrika.executor import Executor
from rubrika.files import StrPath
from rubrika.model import storage
from rubrika.model.classifying import Request, blocks_of, classify_block
from rubrika.model.pipeline import Pipeline
from rubrika.model.policy import Policy
from rubrika.model.recipe import Recipe
from rubrika.model.results import Result
from rubrika.model.summary import Summary
from rubrika.scheme.scheme import Rubric, Scheme


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A model never changes, so threads may share it. Methods that revise it return another."""

    pipeline: Pipeline
    policy: Policy
    summary: Summary

    def __repr__(self) -> str:
        return f"<Model of {len(self.scheme):,} rubrics, recipe {self.recipe.name!r}>"

    @property
    def scheme(self) -> Scheme:
        return self.pipeline.scheme

    @property
    def recipe(self) -> Recipe:
        return self.pipeline.recipe

    @property
    def language(self) -> str:
        return self.pipeline.analyser.language

    @cached_property
    def fingerprint(self) -> str:
        """The checksum of everything that the model holds."""
        return self._packed().header["checksum"]

    def classify(
        self,
        documents: Iterable[Document | str] | Document | str,
        top: int = 0,
        explain: bool = False,
        language: str | None = None,
        executor: Executor | None = None,
    ) -> list[Result]:
        """Return a result for each text or document, in order.

        A result lists the assigned rubrics and the `top` best, with names in `language`, and with
        reasons if `explain` is set.
        """
        documents = [documents] if isinstance(documents, str | Document) else documents
        return list(self.stream(documents, top, explain, language, executor))

    def stream(
        self,
        documents: Iterable[Document | str],
        top: int = 0,
        explain: bool = False,
        language: str | None = None,
        executor: Executor | None = None,
        notes: list[str] | None = None,
    ) -> Iterator[Result]:
        """As `classify`, in constant memory. Warnings about the whole backlog are added to `notes`."""
        if top < 0:
            raise InputError(f"The number of best rubrics must be 0 or more, not {top}.")
        shared = self.pipeline, self.policy, Request(top, explain, language or self.language)
        for results in (executor or Executor()).map(classify_block, blocks_of(documents), *shared):
            yield from results

    def with_scheme(self, revised: Scheme) -> "Model":
        """Take a scheme made by `scheme.revision.revise`, without retraining."""
        if revised.ids[: len(self.scheme)] != self.scheme.ids:
            raise SchemeError("The scheme does not continue the model's. Pass it through `revise` first.")
        summary = msgspec.structs.replace(self.summary, rubrics=len(revised))
        return replace(self, pipeline=self.pipeline.with_scheme(revised), summary=summary)

    def save(self, path: StrPath) -> None:
        """Write the model to one file. If that fails, a file already there stays as it was."""
        storage.write(path, self._packed())

    def _packed(self) -> storage.Packed:
        state = {
            "scheme": np.frombuffer(msgspec.json.encode(self.scheme.rubrics), np.uint8),
            "pipeline": self.pipeline.state(),
            "policy": self.policy.state(),
            "summary": msgspec.to_builtins(self.summary),
        }
        return storage.pack({"name": self.recipe.name, "tables": self.recipe.tables()}, state)


def load(path: StrPath) -> Model:
    """Open a model file."""
    header, state = storage.read(path)
    try:
        recipe = Recipe.from_tables(**header["recipe"])
    except RecipeError as error:
        raise ModelError(f"{path}: its recipe is from a newer Rubrika ({error}) Upgrade Rubrika.") from None
    scheme = Scheme(msgspec.json.decode(state["scheme"].data, type=list[Rubric]), keep_order=True)
    pipeline = Pipeline.restored(recipe, scheme, state["pipeline"])
    model = Model(
        pipeline, Policy(recipe.policy).restore(state["policy"]), msgspec.convert(state["summary"], Summary)
    )
    vars(model)["fingerprint"] = header["checksum"]
    return model
