"""Decision trees: one pruned tree, bagging and boosting. scikit-learn grows them, and one kernel scores."""

from typing import Any, NamedTuple

import numpy as np

from rubrika.experts.per_rubric import _trees
from rubrika.experts.per_rubric.base import PerRubricExpert, PerRubricSettings, Problem
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.settings import Count, NonNegative, Share
from rubrika.text.features import Features

_NODE_BYTES = 16


class TreeSettings(PerRubricSettings, frozen=True):
    features: Features = Features(strength="count", idf=0.0, norm="none")
    terms: Count = 60
    depth: Count = 16
    leaf_documents: Count = 2
    """The fewest training documents in a leaf."""
    prune: NonNegative = 4.0
    """The cost of a leaf: a branch stays only if its splits save this many bits each over all documents."""


class BaggingSettings(TreeSettings, frozen=True):
    trees: Count = 12
    leaf_documents: Count = 1
    prune: NonNegative = 0.0
    threshold: Share = 0.5


class BoostingSettings(TreeSettings, frozen=True):
    trees: Count = 30
    depth: Count = 2
    leaf_documents: Count = 1
    prune: NonNegative = 0.0


class Nodes(NamedTuple):
    """A tree in depth-first order. A document goes to the next node, or right if it exceeds the threshold."""

    features: Array
    thresholds: Array
    rights: Array
    """How far on the right child is; 0 in a leaf."""
    worths: Array
    """What a leaf adds to the score, and what the documents in any other node get on average."""


class Forest(PerRubricExpert):
    """score = the sum of the leaves that a document reaches in the rubric's trees."""

    stage = "Growing trees"

    model_starts_: Array
    roots_: Array
    features_: Array
    thresholds_: Array
    rights_: Array
    worths_: Array

    def _grow(self, columns: Any, problem: Problem, weights: Array) -> Any:
        """Fit one tree by information gain to a matrix from `_by_columns`, and return its `tree_`."""
        from sklearn import config_context
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(
            criterion="entropy",
            max_depth=self.settings.depth,
            min_samples_leaf=self.settings.leaf_documents,
            ccp_alpha=self.settings.prune / problem.weights.sum(),
            random_state=problem.seed,
        )
        with config_context(skip_parameter_validation=True):
            return tree.fit(columns, problem.truth, weights, check_input=False).tree_

    def _join(self, models: list[list[Nodes]]) -> None:
        trees = [tree for model in models for tree in model]
        self.model_starts_ = starts_of([len(model) for model in models])
        self.roots_ = starts_of([len(tree.rights) for tree in trees])
        self.features_, self.thresholds_, self.rights_, self.worths_ = map(
            np.concatenate, zip(*trees, strict=True)
        )

    def _judge(self, rows: Rows, models: Array) -> Array:
        forest = self.model_starts_, self.roots_, self.features_, self.thresholds_, self.rights_, self.worths_
        out = np.empty(len(rows), np.float32)
        _trees.sum_leaves(rows.arrays, models, forest, np.zeros(rows.width, np.float32), out)
        return out

    def _shares(self, row: Rows, model: int) -> Array:
        """Credit each step down a tree to the feature tested, if the document has it."""
        dense, shares = np.zeros(row.width, np.float32), np.zeros(row.width)
        dense[row.columns] = row.values
        for node in self.roots_[self.model_starts_[model] : self.model_starts_[model + 1]].tolist():
            while right := int(self.rights_[node]):
                feature = self.features_[node]
                child = node + (right if dense[feature] > self.thresholds_[node] else 1)
                shares[feature] += self.worths_[child] - self.worths_[node]
                node = child
        return shares[row.columns]

    def _model_bytes(self, training: TrainingSet, terms: int) -> int:
        usual = len(training.labels.columns) // max(int(np.count_nonzero(training.sizes)), 1)
        leaves = min(2 ** min(self.settings.depth, 20), 2 * min(usual, self.settings.most_positives) + 1)
        return getattr(self.settings, "trees", 1) * 2 * leaves * _NODE_BYTES


class Tree(Forest):
    """score = the share of positives in the leaf, with half a document added to each side."""

    settings_type = TreeSettings
    slope = 8.0

    def _fit_one(self, problem: Problem) -> list[Nodes]:
        tree = self._grow(_by_columns(problem), problem, problem.weights)
        sizes = tree.weighted_n_node_samples
        return [_nodes(tree, (tree.value[:, 0, 1] * sizes + 0.5) / (sizes + 1))]

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return 0.5


class Bagging(Forest):
    """score = the mean share of positives in the leaves of trees grown on samples drawn with replacement."""

    settings_type = BaggingSettings
    slope = 8.0

    def _fit_one(self, problem: Problem) -> list[Nodes]:
        columns, random, size = _by_columns(problem), np.random.default_rng(problem.seed), len(problem.rows)
        draws = (
            np.bincount(random.integers(size, size=size), minlength=size) for _ in range(self.settings.trees)
        )
        trees = [self._grow(columns, problem, problem.weights * times) for times in draws]
        return [_nodes(tree, tree.value[:, 0, 1] / len(trees)) for tree in trees]

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold


class Boosting(Forest):
    """AdaBoost. A tree with weighted error e votes c = ln((1 - e) / e) / 2; score = sum c h(x) / sum c."""

    settings_type = BoostingSettings
    slope = 12.0
    unlearnt_score = -1.0

    def _fit_one(self, problem: Problem) -> list[Nodes]:
        columns, signs = _by_columns(problem), np.where(problem.truth, 1, -1)
        rows, weights = columns.toarray(order="C"), problem.weights / problem.weights.sum()
        trees: list[Nodes] = []
        votes = []
        while len(trees) < self.settings.trees:
            tree = self._grow(columns, problem, weights)
            verdicts = _verdicts(tree)
            agreement = signs * verdicts[tree.apply(rows)]
            error = float(np.clip(weights[agreement < 0].sum(), 1e-10, 0.5 - 1e-10))
            trees.append(_nodes(tree, verdicts))
            votes.append(np.log((1 - error) / error) / 2)
            if not 1e-9 < error < 0.5 - 1e-9:
                break
            weights = weights * np.exp(-votes[-1] * agreement)
            weights /= weights.sum()
        return [
            tree._replace(worths=tree.worths * np.float32(vote / sum(votes)))
            for tree, vote in zip(trees, votes, strict=True)
        ]


def _by_columns(problem: Problem) -> Any:
    return problem.rows.scipy().tocsc()


def _nodes(tree: Any, worths: Array) -> Nodes:
    inner = tree.children_right >= 0
    rights = (tree.children_right - np.arange(len(inner))) * inner
    parts = tree.feature * inner, tree.threshold * inner, rights, worths
    return Nodes(*(part.astype(kind) for part, kind in zip(parts, "ifif", strict=True)))


def _verdicts(tree: Any) -> Array:
    """Return 1 or -1 for each leaf, and for any other node the weighted mean of the leaves below it."""
    verdicts, sizes = np.where(tree.value[:, 0, 1] > 0.5, 1.0, -1.0), tree.weighted_n_node_samples
    lefts, rights = tree.children_left, tree.children_right
    for node in np.flatnonzero(rights >= 0)[::-1].tolist():
        left, right = lefts[node], rights[node]
        verdicts[node] = (verdicts[left] * sizes[left] + verdicts[right] * sizes[right]) / sizes[node]
    return verdicts
