"""Rank a corpus's labels with cleanlab. benchmarks/audit.py runs this in cleanlab's own environment."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import Stemmer
from cleanlab.multilabel_classification.filter import find_multilabel_issues_per_class
from cleanlab.multilabel_classification.rank import get_label_quality_scores_per_class
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer


def main(path, language):
    rows = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line]
    stemmer, binariser = Stemmer.Stemmer(language), MultiLabelBinarizer()
    vectoriser = TfidfVectorizer(
        analyzer=lambda text: stemmer.stemWords(re.findall(r"\w\w+", text.lower())),
        sublinear_tf=True,
        min_df=2,
    )
    vectors = vectoriser.fit_transform(row["text"] for row in rows)
    truth = binariser.fit_transform(row["labels"] for row in rows)
    learner = OneVsRestClassifier(LogisticRegression(C=30, solver="liblinear", dual=True, random_state=0))
    folds = KFold(5, shuffle=True, random_state=0)
    probabilities = cross_val_predict(learner, vectors, truth, cv=folds, method="predict_proba", n_jobs=2)

    labels = [np.flatnonzero(row).tolist() for row in truth]
    given = np.nonzero(truth)
    quality = get_label_quality_scores_per_class(labels, probabilities)[given]
    flagged = find_multilabel_issues_per_class(labels, probabilities, n_jobs=1)[given]
    orders = {
        "by quality": np.argsort(quality, kind="stable"),
        "flagged first": np.lexsort((quality, ~flagged)),
    }
    pairs = [(rows[row]["id"], binariser.classes_[column]) for row, column in zip(*given, strict=True)]
    json.dump({name: [pairs[place] for place in order] for name, order in orders.items()}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
