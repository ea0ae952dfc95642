"""What a model has learnt about one rubric."""

import msgspec
import numpy as np

from rubrika._util.wording import counted, some
from rubrika.experts.explanation import Contribution
from rubrika.model.pipeline import Pipeline
from rubrika.policy.options import RUBRIC_SETTINGS
from rubrika.policy.policy import Policy
from rubrika.policy.results import Cue
from rubrika.policy.validation_record import ValidationRecord
from rubrika.quality.confusions import confusions
from rubrika.text.analyser import Analyser

_MOST_SUPPORTING, _MOST_OPPOSING, _MOST_CONFUSED = 15, 8, 5


class Lesson(msgspec.Struct):
    """The strongest of what one expert has learnt, in its own units."""

    supporting: list[Cue]
    opposing: list[Cue]


class Portrait(msgspec.Struct):
    id: str
    name: str
    parents: list[str]
    synonyms: list[str]
    replaced_by: list[str] | None
    """The successors of a retired rubric."""
    examples: int
    """How many training documents it had."""
    precision: float | None
    recall: float | None
    """Both on held-out documents, where there were any."""
    confused_with: dict[str, int]
    """The rubrics that held-out documents got in its place, and how often."""
    settings: list[str]
    experts: dict[str, Lesson]

    def lines(self) -> list[str]:
        lines = [self.id if self.name == self.id else f"{self.name} ({self.id})"]
        if self.replaced_by is not None:
            lines.append(f"Retired. Replaced by: {some(self.replaced_by) or 'none'}.")
        mistaken = [f"{id_} ({count})" for id_, count in self.confused_with.items()]
        lists = {"Under": self.parents, "Synonyms": self.synonyms, "When missed, taken for": mistaken}
        measures = {"precision": self.precision, "recall": self.recall}
        figures = ", ".join(f"{name} {value:.1%}" for name, value in measures.items() if value is not None)
        lines.append(
            f"Trained on {counted(self.examples, 'example')}." + (figures and f" Held out: {figures}.")
        )
        lines += [f"{heading}: {some(items, 10)}." for heading, items in lists.items() if items]
        lines += [f"{RUBRIC_SETTINGS[key]}." for key in self.settings]
        for name, lesson in self.experts.items():
            for side, cues in (("for", lesson.supporting), ("against", lesson.opposing)):
                if cues:
                    lines.append(f"{name}, {side}: {', '.join(f'{c.text} {c.weight:+.2f}' for c in cues)}")
        return lines


def portray(pipeline: Pipeline, policy: Policy, id_: str) -> Portrait:
    scheme, analyser, record = pipeline.scheme, pipeline.analyser, policy.record
    rubric, position = scheme[id_], scheme.positions[id_]
    lessons = {
        name: _lesson(analyser, cues)
        for name, expert in pipeline.experts.items()
        if position < expert.rubric_count_ and (cues := expert.portray(analyser, position).cues)
    }
    assigned = record.assigned & (record.candidates.columns == position)
    made, right = int(assigned.sum()), int((assigned & record.right).sum())
    true = int((record.labels.columns == position).sum())
    confused = _confused_with(record, position) if true else []
    return Portrait(
        id=id_,
        name=rubric.name(analyser.language),
        parents=[scheme[parent].name(analyser.language) for parent in rubric.parents],
        synonyms=[synonym for synonyms in rubric.synonyms.values() for synonym in synonyms],
        replaced_by=scheme.successors(id_) if rubric.retired else None,
        examples=int(pipeline.cuts.sizes_[position : position + 1].sum()),
        precision=right / made if made else None,
        recall=right / true if true else None,
        confused_with={scheme.ids[other]: count for other, count in confused},
        settings=[key for key, positions in policy.rubrics_.items() if position in positions],
        experts=lessons,
    )


def _lesson(analyser: Analyser, contributions: list[Contribution]) -> Lesson:
    def cue(contribution: Contribution) -> Cue:
        text = contribution.text or (" " if contribution.adjacent else " … ").join(
            analyser.spell(contribution.terms)
        )
        return Cue(text, round(contribution.weight, 3))

    contributions = [each for each in contributions if each.text or all(analyser.spell(each.terms))]
    contributions = sorted(contributions, key=lambda contribution: -abs(contribution.weight))
    supporting = [contribution for contribution in contributions if contribution.weight >= 0][
        :_MOST_SUPPORTING
    ]
    opposing = [contribution for contribution in contributions if contribution.weight < 0][:_MOST_OPPOSING]
    return Lesson(list(map(cue, supporting)), list(map(cue, opposing)))


def _confused_with(record: ValidationRecord, position: int) -> list[tuple[int, int]]:
    counts = confusions(record.labels.scipy(), record.candidates.where(record.assigned).scipy())[[position]]
    commonest = np.lexsort((counts.indices, -counts.data))[:_MOST_CONFUSED]
    return list(zip(counts.indices[commonest].tolist(), counts.data[commonest].tolist(), strict=True))
