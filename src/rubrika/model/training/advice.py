"""What to tell someone whose model had little to learn from."""

from importlib.util import find_spec

from rubrika.model.model import Model

_FEW_DOCUMENTS, _GOOD_F1 = 300, 0.8


def few_labels_advice(model: Model) -> list[str]:
    """It depends on what is installed, so it is no part of the model's summary."""
    summary = model.summary
    has_names = any(rubric.names for rubric in model.scheme)
    if summary.documents >= _FEW_DOCUMENTS or not has_names or summary.recipe != "default":
        return []
    if summary.estimate and summary.estimate.micro_f1 >= _GOOD_F1:
        return []
    advice = "With few examples, --recipe thorough often does better: it compares meanings, not only words."
    if not find_spec("sentence_transformers"):
        advice += " It needs an extra. In a clone of Rubrika, run: pip install '.[embedding]'"
    return [advice]
