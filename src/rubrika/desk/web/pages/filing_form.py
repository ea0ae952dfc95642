"""The form on which a person files a document under all its schemes: what it shows, and what it decides."""

from typing import NamedTuple

from rubrika.desk.desk import Served
from rubrika.desk.errors import DeskError
from rubrika.desk.exporting import suggestions_of
from rubrika.desk.store import actions, decisions, documents
from rubrika.desk.store.documents import Stored
from rubrika.desk.store.project import Project
from rubrika.desk.web.pages import reading
from rubrika.desk.web.pages.reading import Choice
from rubrika.desk.web.pages.visit import Visit
from rubrika.desk.web.requests import fields


class Section(NamedTuple):
    """The part of the form for one scheme."""

    project: Project
    stored: Stored
    suffix: str
    """Ends the names of its fields."""
    choices: list[Choice]
    was: list[str]
    """The rubrics that were ticked before the person touched anything."""
    waits: bool
    sampled: bool
    none: bool
    """Whether "None applies" is ticked."""
    typed: str

    @property
    def asked(self) -> bool:
        """Whether sending the form decides it, even if nothing is changed."""
        return self.waits or (not self.suffix and self.stored.decision is None)


def sections(visit: Visit, key: int, *, as_sent: bool = False) -> list[Section]:
    """Return a document's form, with the ticks that the person sent if it is shown again."""
    return [
        _section(visit, served, stored, as_sent)
        for served in visit.siblings
        for stored in documents.by_keys(served.project, [key])
    ]


def decide(visit: Visit) -> bool:
    """Decide each scheme that was asked about or changed, as one action. Return whether there was one."""
    decided = unanswered = False
    with actions.acting(visit.desk.database, visit.seat):
        for served in visit.siblings:
            project, suffix = served.project, _suffix(visit, served)
            if suffix and not visit.field(f"stamp{suffix}"):
                continue  # the scheme was added after the page was shown
            stored = actions.as_shown(project, visit.number("key"), visit.field(f"stamp{suffix}"))
            was, none = fields(visit.form, f"was{suffix}"), bool(visit.field(f"none{suffix}"))
            accepted = fields(visit.form, f"rubric{suffix}") + _typed(project, visit.field(f"typed{suffix}"))
            changed, asked = set(accepted) != set(was), bool(visit.field(f"asked{suffix}"))
            if not accepted and not none:
                if changed:
                    raise _nothing_ticked(project)
                unanswered |= asked
            elif changed or asked or (stored.decision is None and none):
                decisions.decide(
                    project,
                    stored.id,
                    accepted,
                    visit.account.name,
                    replaces=stored.decision,
                    sample=served.queue.sample,
                    seen=was,
                )
                decided = True
        if unanswered and not decided:
            raise _nothing_ticked(visit.project)
    return decided


def _nothing_ticked(project: Project) -> DeskError:
    scheme = f" under {project.id}" if project.siblings()[1:] else ""
    return DeskError(f"Nothing is ticked{scheme}. Tick a rubric, or “None applies”.")


def _typed(project: Project, typed: str) -> list[str]:
    """Return the rubric whose name or id was left in the search field."""
    try:
        return project.rubrics.resolve([typed.strip()] if typed.strip() else [])
    except DeskError:
        raise DeskError(
            f"“{typed[:200]}” does not name one rubric. Pick one from the list, or empty the field."
        ) from None


def _suffix(visit: Visit, served: Served) -> str:
    return "" if served is visit.served else f"-{served.project.key}"


def _section(visit: Visit, served: Served, stored: Stored, as_sent: bool) -> Section:
    project, suffix = served.project, _suffix(visit, served)
    rubrics, undecided = project.rubrics, stored.decision is None
    explained = reading.explain(project.current, stored.document())
    suggestions = suggestions_of(stored, rubrics) if stored.model else explained.rubrics
    broader = {rubrics.current([id_])[0]: score for id_, score in stored.broader} if undecided else {}
    was = _first_ticks(project, stored)
    ticked = fields(visit.form, f"rubric{suffix}") if as_sent else was
    settled, tags = rubrics.current(stored.standing) if undecided else [], _tags(project, stored)
    listed = [
        *settled,
        *was,
        *(heir for id_ in was for heir in rubrics.successors(id_)),
        *rubrics.current(stored.model_labels),
        *reading.worth_a_look(suggestions),
        *ticked,
    ]
    scores = {each.id: each.score for each in suggestions} | broader
    choices = reading.choices(project, listed, ticked, explained, scores)
    for choice in choices:
        id_ = choice.rubric.id
        choice.settled, choice.tag = id_ in settled, tags.get(id_, "")
        choice.above = sorted(decisions.with_ancestors(project, [id_]) & broader.keys() - {id_})
    return Section(
        project,
        stored,
        suffix,
        choices,
        was,
        waits=served.queue.waits(stored),
        sampled=undecided and stored.in_sample(served.queue.sample),
        none=bool(visit.field(f"none{suffix}")) if as_sent else not undecided and not was,
        typed=visit.field(f"typed{suffix}") if as_sent else "",
    )


def _first_ticks(project: Project, stored: Stored) -> list[str]:
    """A broader rubric is ticked only where no ticked rubric lies below it."""
    if stored.decision is not None:
        return project.rubrics.current(stored.rubrics)
    current, broader = project.rubrics.current, dict(stored.broader)
    standing = (id_ for id_ in stored.standing if id_ not in broader)
    ticked = current([*standing, *(id_ for id_ in stored.proposed if stored.rulings.get(id_, True))])
    if ticked and project.current.model.summary.single_label:
        return ticked[:1]
    implied = decisions.with_ancestors(project, ticked)
    return [*ticked, *(id_ for id_ in current(broader) if id_ not in implied)]


def _tags(project: Project, stored: Stored) -> dict[str, str]:
    tags = dict.fromkeys(stored.model_labels, "model-labelled")
    if stored.decision is None:
        tags |= {id_: "broader" for id_, _ in stored.broader}
        tags |= {id_: "accepted" if applies else "rejected" for id_, applies in stored.rulings.items()}
    else:
        tags |= dict.fromkeys(decisions.find(project, stored.decision).rejected, "rejected")
    return {project.rubrics.current([id_])[0]: tag for id_, tag in tags.items()}
