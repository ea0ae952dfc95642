"""`mine_rules` and `mine_itemsets`: from a corpus to items, and from those to findings."""

from typing import Any

from rubrika.corpus.arguments import as_corpus, split_options
from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError, RecipeError
from rubrika.executor import Executor
from rubrika.mining.transactions import Window
from rubrika.model.training.labelling import label_corpus, scheme_for
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.scheme import Scheme
from rubrika.studies.arguments import language_of
from rubrika.studies.rules.findings import MinedItemsets, MinedRules
from rubrika.studies.rules.items import Items, rubric_items, word_items
from rubrika.studies.rules.miner import Miner
from rubrika.studies.rules.options import MiningOptions
from rubrika.text.analyser import Analyser
from rubrika.text.languages import language_code
from rubrika.text.stems import AnalyserSettings


def mine_rules(corpus: Corpus | Any, scheme: Scheme | None = None, **options: Any) -> MinedRules:
    """Find association rules among a corpus's terms, among its rubrics, or from terms to rubrics.

    Parameters
    ----------
    corpus : a Corpus, or anything that `read_corpus` takes. Only rules with rubrics need labels.
    scheme : gives rubrics their names, and their ancestors for `multi_level`.
    taxonomy : a scheme whose names and synonyms are words of the texts, which are lifted to its concepts.
    language, threads, executor : as for `train`.
    options : the fields of `MiningOptions`.

    A support so low that the result would pass the limit raises `TooManyError`, which has one that works.
    """
    miner = _prepare(corpus, scheme, **options)
    if miner.options.max_size == 1:
        raise RecipeError("max_size counts both sides of a rule, so it must be at least 2.")
    rules = miner.within_limit(miner.rules)
    measures = {"documents": rules.counts, "confidence": rules.confidence}
    measures |= {"lift": rules.lift, "leverage": rules.leverage}
    order, measures = miner.ranked(
        rules.wholes(), rules.together, measures, "leverage" if rules.negative else "bond"
    )
    sides = rules.table.sets, rules.antecedents[order], rules.consequents[order]
    return MinedRules(
        miner.items.items, measures, miner.options, miner.notes, *sides, miner.items.transactions
    )


def mine_itemsets(corpus: Corpus | Any, scheme: Scheme | None = None, **options: Any) -> MinedItemsets:
    """Find frequent itemsets. The parameters are those of `mine_rules`.

    From terms to rubrics, each set has one rubric, which comes last.
    """
    miner = _prepare(corpus, scheme, **options)
    if miner.options.negative or miner.options.sort in ("confidence", "lift", "leverage"):
        raise RecipeError("Only rules can be negative, or have a confidence and a lift. Ask for rules.")
    if miner.options.max_size == 1 and miner.options.among == "terms-to-rubrics":
        raise RecipeError("max_size counts the rubric too, so it must be at least 2.")
    sets, counts = miner.within_limit(miner.itemsets)
    order, measures = miner.ranked(sets, counts, {"documents": counts}, "support")
    return MinedItemsets(miner.items.items, measures, miner.options, miner.notes, sets[order])


def _prepare(
    corpus: Corpus | Any,
    scheme: Scheme | None,
    *,
    taxonomy: Scheme | None = None,
    language: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    **values: Any,
) -> Miner:
    reading, values = split_options(values)
    options, scheme, taxonomy = MiningOptions.parse(values), as_scheme(scheme), as_scheme(taxonomy)
    if taxonomy is not None and options.among == "rubrics":
        raise RecipeError(
            "A taxonomy lifts terms. To lift rubrics, give their scheme and ask for multi_level."
        )
    corpus = as_corpus(corpus, scheme, **reading)
    executor, language = executor or Executor(threads), language and language_code(language)
    notes: list[str] = []
    if options.among != "terms":
        corpus, rubrics = _rubrics(corpus, scheme, language, options.multi_level, notes)
        if options.among == "rubrics":
            return Miner(options, rubrics, rubrics, executor, notes)
    analyser = Analyser(AnalyserSettings(), language_of(corpus.documents, language))
    documents = analyser.fit([document.full_text for document in corpus], executor)
    if not len(documents.terms):
        raise InputError("No document has any words. Name the column that holds the text.")
    if not language:
        notes.append(f"Language: {analyser.language} (detected).")
    window = Window(options.window, options.occurrences)
    words = word_items(
        documents, window, options.max_share, options.stop_words, options.numbers, taxonomy, notes
    )
    return Miner(options, words if options.among == "terms" else words + rubrics, words, executor, notes)


def _rubrics(
    corpus: Corpus, scheme: Scheme | None, language: str | None, multi_level: bool, notes: list[str]
) -> tuple[Corpus, Items]:
    """Return the filed documents, and their rubrics."""
    if next(corpus.labels(), None) is None:
        raise InputError("No document has a label. Name the label column, or mine among terms.")
    scheme = scheme_for(corpus, scheme)
    if multi_level and not any(rubric.parents for rubric in scheme):
        raise InputError("Multi-level rules need a scheme in which rubrics have parents. Give one.")
    filed, labels, remarks = label_corpus(corpus, scheme, language)
    notes += remarks
    return filed, rubric_items(labels, scheme, language, multi_level)
