"""Every expert, by the name that recipes use."""

from rubrika._util.registry import Registry
from rubrika.experts.expert import Expert

EXPERTS = Registry[Expert](
    "expert",
    "rubrika.experts",
    {
        "association": "rule_based.association:AssociationRules",
        "bagging": "per_rubric.trees:Bagging",
        "bernoulli": "mixtures.bernoulli:Bernoulli",
        "boosting": "per_rubric.trees:Boosting",
        "centroids": "similarity.centroids:Centroids",
        "definitions": "lexical.definitions:Definitions",
        "embedding": "neural.embedding:Embedding",
        "genetic": "rule_based.genetic:Genetic",
        "itemsets": "rule_based.itemsets:Itemsets",
        "latent": "neural.latent:Latent",
        "multinomial": "mixtures.multinomial:Multinomial",
        "naive_bayes": "linear.naive_bayes:NaiveBayes",
        "names": "lexical.names:Names",
        "neighbours": "similarity.neighbours:Neighbours",
        "perceptron": "linear.perceptron:Perceptron",
        "polynomial_svm": "per_rubric.polynomial_svm:PolynomialSvm",
        "ppca": "mixtures.ppca:Ppca",
        "regression": "linear.regression:Regression",
        "rocchio": "linear.rocchio:Rocchio",
        "rules": "rule_based.rules:Rules",
        "sleeping_experts": "linear.sleeping_experts:SleepingExperts",
        "svm": "linear.svm:Svm",
        "themes": "similarity.themes:Themes",
        "towers": "neural.towers.expert:Towers",
        "tree": "per_rubric.trees:Tree",
        "von_mises_fisher": "mixtures.von_mises_fisher:VonMisesFisher",
        "winnow": "linear.winnow:Winnow",
    },
)
