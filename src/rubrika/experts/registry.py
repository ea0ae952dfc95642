"""Every expert, by the name that recipes use."""

from rubrika.experts.expert import Expert
from rubrika.registry import Registry

EXPERTS = Registry[Expert](
    "expert",
    "rubrika.experts",
    {
        "association": "association:AssociationRules",
        "bagging": "trees:Bagging",
        "bernoulli": "mixtures.bernoulli:Bernoulli",
        "boosting": "trees:Boosting",
        "centroids": "centroids:Centroids",
        "embedding": "embedding:Embedding",
        "genetic": "genetic:Genetic",
        "itemsets": "itemsets:Itemsets",
        "latent": "latent:Latent",
        "multinomial": "mixtures.multinomial:Multinomial",
        "naive_bayes": "naive_bayes:NaiveBayes",
        "names": "names:Names",
        "neighbours": "neighbours:Neighbours",
        "perceptron": "perceptron:Perceptron",
        "polynomial_svm": "polynomial_svm:PolynomialSvm",
        "ppca": "mixtures.ppca:Ppca",
        "regression": "regression:Regression",
        "rocchio": "rocchio:Rocchio",
        "rules": "rules:Rules",
        "sleeping_experts": "sleeping_experts:SleepingExperts",
        "svm": "svm:Svm",
        "tree": "trees:Tree",
        "von_mises_fisher": "mixtures.von_mises_fisher:VonMisesFisher",
        "winnow": "winnow:Winnow",
    },
)
