"""Each part of the default recipe earns its place: some kind of rubric is filed much worse without it."""

from functools import cache

import pytest

import rubrika
from tests.model.recipes.hard_corpus import hard_corpus, hard_scheme
from tests.samples import sample_corpus


@cache
def filings(setting=None, switches=False):
    settings, unseen = dict([setting] if setting else []), hard_corpus(1200, 1, switches)
    model = rubrika.train(hard_corpus(3000, 0, switches), hard_scheme(), settings=settings, language="en")
    return [
        (result.assigned, document.labels)
        for result, document in zip(model.classify(unseen), unseen, strict=True)
    ]


def micro_f1(kind, pairs):
    pairs = [[{id_ for id_ in ids if id_.startswith(kind)} for ids in pair] for pair in pairs]
    return (
        2 * sum(len(made & true) for made, true in pairs) / sum(len(made) + len(true) for made, true in pairs)
    )


@pytest.mark.parametrize(
    ("removal", "kind", "least"),
    [
        (("experts.names", False), "named", 0.85),
        (("experts.towers", False), "foreign", 0.2),
        (("experts.svm", False), "marked", 0.4),
        (("experts.neighbours", False), "custom", 0.8),
        (("experts.latent", False), "either", 0.9),
        (("combiner.least_labels", 10**9), "custom", 0.8),
    ],
    ids=["names", "towers", "svm", "neighbours", "latent", "network"],
)
def test_a_part_earns_its_place(removal, kind, least):
    whole, without = (micro_f1(kind, filings(setting, kind == "either")) for setting in (None, removal))
    assert whole > least
    assert without < whole - 0.1


def test_the_centroids_earn_theirs_on_a_few_documents():
    def right(**changes):
        models = (rubrika.train(sample_corpus(12, seed), language="en", **changes) for seed in range(4))
        results = (
            pair for model in models for pair in zip(model.classify(unseen, top=1), unseen, strict=True)
        )
        return sum(
            bool(result.rubrics) and result.rubrics[0].id in document.labels for result, document in results
        )

    unseen = sample_corpus(300, 9, single=True)
    assert right() > right(settings={"experts.centroids": False}) + 24


def test_a_model_has_only_the_experts_that_suit_its_corpus(model, tmp_path):
    few = rubrika.train(sample_corpus(60), language="en", settings={"experts.centroids.most_documents": 59})
    assert {"towers", "centroids"} <= model.pipeline.experts.keys()
    assert not {"towers", "centroids", "latent"} & few.pipeline.experts.keys()
    few.save(tmp_path / "few.rubrika")
    loaded = rubrika.load(tmp_path / "few.rubrika")
    assert loaded.classify("wheat flour", top=3) == few.classify("wheat flour", top=3)
    assert "towers" in rubrika.train(sample_corpus(600), recipe=loaded.recipe).pipeline.experts
