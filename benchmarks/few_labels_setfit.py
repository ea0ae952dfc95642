"""SetFit on the first draw of the few-labels samples. Run it in an environment that has `setfit`.

python -m benchmarks.few_labels_setfit FILE.json CORPUS:SIZE...
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.few_labels_data import sides, training_corpus

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PAIRS_FOR_A_DOCUMENT, MOST_STEPS = 5, 20
"""Far less fine-tuning than SetFit's default, which takes every pair and hours on a processor."""


def precision_at_1(name, size):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    filed, tested = training_corpus(name, size, 0)[:size], sides(name)[1]
    examples = [{"text": row["text"], "label": label} for row in filed for label in row["labels"]]
    model = SetFitModel.from_pretrained(ENCODER)
    with tempfile.TemporaryDirectory() as folder:
        options = {"num_iterations": PAIRS_FOR_A_DOCUMENT, "max_steps": MOST_STEPS, "save_strategy": "no"}
        arguments = TrainingArguments(folder, report_to="none", **options)
        Trainer(model, arguments, Dataset.from_list(examples)).train()
    best = model.predict([row["text"] for row in tested])
    return 100 * sum(one in row["labels"] for one, row in zip(best, tested, strict=True)) / len(tested)


def main():
    path, *points = sys.argv[1:]
    figures = json.loads(Path(path).read_text()) if Path(path).exists() else {}
    for name, size in (point.split(":") for point in points):
        figures.setdefault(name, {})[size] = precision_at_1(name, int(size))
        Path(path).write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()
