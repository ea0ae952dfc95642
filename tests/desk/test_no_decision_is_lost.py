"""Random days at the desk, against a plain model of what people have decided.

No person's decision is ever lost, moved or changed, except by that person's own action or by an explicit
later decision. The model knows a document by its text alone, and nothing of ids, rows or tables.
"""

import csv
import io
import random
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from rubrika import Rubric, Scheme
from rubrika.desk.desk import Desk
from rubrika.desk.options import Options
from rubrika.desk.store import documents, revisions
from tests.desk.conftest import API, Client
from tests.desk.reviewing import Person
from tests.samples import TOPICS

WORDS = " ".join(topic[2] for topic in TOPICS.values()).split()
REVISIONS = {"maize": ("wheat",), "shares": ("stocks", "dividends"), "rates": ()}
"""A merge, a split and a retirement."""
people = st.sampled_from(["Ann", "Bob"])
some_rubrics = st.lists(st.sampled_from(sorted(TOPICS)), min_size=1, max_size=2, unique=True)
picks = st.integers(0, 11)
rows = st.lists(
    st.tuples(st.sampled_from(["same", "amended", "other"]), st.none() | some_rubrics), min_size=2, max_size=4
)


class Word(NamedTuple):
    number: int
    person: str | None
    """None for labels that were imported."""
    rubrics: list[str]


@dataclass(eq=False)
class Record:
    """What people have said of one text. The last word stands."""

    words: list[Word] = field(default_factory=list)
    rulings: dict[str, bool] = field(default_factory=dict)

    @property
    def last(self):
        return self.words[-1] if self.words else None

    @property
    def decided_here(self):
        return bool(self.last and self.last.person)


def story(text):
    return text.split()[0]


class Days(RuleBasedStateMachine):
    def __init__(self, model_path):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.numbers = count(1)
        self.records, self.files, self.tabs, self.retired, self.waiting = {}, {}, {}, {}, {}
        self.last_import, self.promise = None, None
        self.people = {name: Person(None) for name in ("Ann", "Bob")}
        self.start([model_path], Path(self.folder.name, "desk.sqlite"))
        # Most of each text's words are its own, which would put it out of domain and leave nothing in doubt.
        self.client.project.set_policy(out_of_domain=False)
        filed = [("other", [topic]) for topic in TOPICS for _ in range(2)]
        self.import_file("filed.csv", filed, False)
        for name in ("jan.csv", "ids-1.csv"):
            self.import_file(name, [("other", None)] * 4, False)

    @initialize(decided=st.lists(st.tuples(people, st.integers(0, 7), some_rubrics), min_size=3, max_size=5))
    def begin_the_day(self, decided):
        self.rule_on_a_heading("Ann", 0, True)
        self.rule_on_a_heading("Bob", 1, False)
        for each in decided:
            self.decide(*each)

    def start(self, models, path):
        self.models, self.client = models, Client(Desk(models, path, Options(sample=0.5)))
        for person in self.people.values():
            person.client = self.client

    def teardown(self):
        self.client.desk.close()
        self.folder.cleanup()

    def stored(self):
        return list(documents.select(self.client.project, "1 ORDER BY key"))

    def today(self, rubrics):
        return {self.retired[each][0] if len(self.retired.get(each, ())) == 1 else each for each in rubrics}

    def in_use(self, rubrics):
        return [each for each in rubrics if each not in self.retired] or ["oil"]

    def new_text(self):
        number = next(self.numbers)
        own = [f"story{number}", *(f"word{number}x{place}" for place in range(10))]
        return " ".join(own + random.Random(number).sample(WORDS, 4) + ["crude", "pipeline"])

    @rule(
        name=st.sampled_from(["ids-1.csv", "ids-2.csv", "jan.csv", "feb.csv"]),
        rows=rows,
        overwrite=st.booleans(),
    )
    def import_file(self, name, rows, overwrite):
        """The files with ids share them; the others have only their rows' numbers."""
        series = "ids" if name.startswith("ids") else name
        before, table = self.files.setdefault(series, {}), []
        for row, (change, labels) in enumerate(rows):
            if change == "other" or row not in before:
                before[row] = self.new_text()
            elif change == "amended":
                before[row] += f" erratum{next(self.numbers)}"
            table.append((f"id{row}", before[row], labels and self.in_use(labels)))
        self.last_import = name, table
        self.upload(name, table, overwrite)

    @rule(name=st.sampled_from(["ids-1.csv", "jan.csv"]), rows=rows)
    def import_and_then_overwrite(self, name, rows):
        """As the import's own message advises."""
        self.import_file(name, rows, False)
        self.every_word_stands()
        self.import_again_with_overwrite()

    @rule()
    def import_again_with_overwrite(self):
        name, table = self.last_import
        self.upload(name, [(id_, text, labels and self.in_use(labels)) for id_, text, labels in table], True)

    def upload(self, name, table, overwrite):
        content, first = io.StringIO(), 0 if name.startswith("ids") else 1
        lines = [
            ("id", "text", "labels"),
            *((id_, text, "|".join(labels or ())) for id_, text, labels in table),
        ]
        csv.writer(content).writerows(line[first:] for line in lines)
        ids = {each.text: each.id.partition("~")[0] for each in self.stored()}
        job = self.client.upload(name, content.getvalue(), **({"overwrite": "1"} if overwrite else {}))
        assert job.state == "finished", job.error
        for text in self.records.keys() - {each.text for each in self.stored()}:
            assert overwrite, f"{text} has gone"
            self.overwritten(text, ids[text] if first == 0 else None, table)
        for _, text, labels in table:
            record = self.records.setdefault(text, Record())
            if labels and not record.decided_here:
                ruled = dict.fromkeys(labels, True) | record.rulings
                labels = [each for each, applies in ruled.items() if applies]
                if not record.last or self.today(record.last.rubrics) != self.today(labels):
                    record.words.append(Word(next(self.numbers), None, labels))

    def overwritten(self, text, id_, table):
        """People's words go to an amended text. Only imported ones may go, and only for newer labels."""
        record = self.records.pop(text)
        for row_id, new, labels in table:
            if story(new) == story(text):
                copy = self.records.get(new, Record())
                assert not (copy.decided_here or copy.rulings)
                assert labels or not copy.words or record.words, "the labels of its copy have gone"
                self.records[new] = record
                return
            if row_id == id_:
                assert not (record.decided_here or record.rulings), f"the decision on {text} has gone"
                assert labels or not record.words, f"the labels of {text} have gone"
                return
        raise AssertionError(f"{text} was overwritten by another file's row")

    @rule(name=people, pick=st.none() | picks)
    def look(self, name, pick):
        """Open the queue, or any document. The page may stay open for long."""
        stored, person = self.stored(), self.people[name]
        tab = (
            person.open("review")
            if pick is None
            else person.open("document", id=stored[-1 - pick % len(stored)].id)
        )
        for text in (each.text for each in stored if each.id == tab.document):
            record = self.records[text]
            self.tabs[name] = tab, text, record, record.last, dict(record.rulings)

    @precondition(lambda self: self.tabs)
    @rule(pick=picks, rubrics=some_rubrics)
    def send(self, pick, rubrics):
        name = sorted(self.tabs)[pick % len(self.tabs)]
        (tab, text, record, last, rulings), rubrics = self.tabs.pop(name), self.in_use(rubrics)
        reply = tab.press("File" if "/review" in tab.address else "Save", rubric=rubrics)
        if (self.records.get(text), record.last, record.rulings) != (record, last, rulings):
            assert reply.status == 409
        else:
            assert reply.status == 200, reply.text()
            if not last or set(rubrics) != set(tab.ticked()):
                record.words.append(Word(next(self.numbers), name, rubrics))

    @rule(name=people, pick=st.none() | picks, rubrics=some_rubrics)
    def decide(self, name, pick, rubrics):
        self.look(name, pick)
        if name in self.tabs:
            self.send(sorted(self.tabs).index(name), rubrics)

    @rule(name=people)
    def undo(self, name):
        own = [record for record in self.records.values() if record.last and record.last.person == name]
        tab = self.people[name].open("review")
        assert bool(tab.text("last")) == bool(own)
        if own:
            assert tab.press("Undo").status == 200
            max(own, key=lambda record: record.last.number).words.pop()

    @rule(name=people, pick=picks, applies=st.booleans())
    def rule_on_a_heading(self, name, pick, applies):
        rubric = ("oil", "gas")[pick % 2]
        tab = self.people[name].open("by-rubric", rubric=rubric)
        for box in tab.html.xpath("//*[@name='document']/@value")[:1]:
            assert tab.press("Accept" if applies else "Reject", document=box).status == 200
            (stored,) = documents.by_keys(self.client.project, [int(box.split()[0])])
            record = self.records[stored.text]
            record.rulings[rubric] = applies
            if stored.decision:
                assert (rubric in stored.rubrics) == applies
                record.words.append(Word(next(self.numbers), f"{name}, by rubric", stored.rubrics))

    @rule(rubric=st.sampled_from(sorted(REVISIONS)), at_once=st.booleans())
    def revise(self, rubric, at_once):
        project, successors = self.client.project, REVISIONS[rubric]
        scheme = revisions.waiting(project) or project.rubrics.scheme
        kept = [
            replace(each, retired=True, replaced_by=successors) if each.id == rubric else each
            for each in scheme
        ]
        revisions.propose(
            project, Scheme(kept + [Rubric(id_) for id_ in successors if id_ not in scheme]), "Ann"
        )
        self.waiting[rubric] = successors
        if at_once and revisions.waiting(project):
            self.client.desk.served("news").apply_revision("Ann")
            self.retired |= self.waiting
            self.client.work()

    @rule(percent=st.sampled_from([70, 90]))
    def set_promise(self, percent):
        self.people["Ann"].open("quality").press("Set the promise", percent=percent)
        self.promise = percent / 100

    @rule()
    def retrain(self):
        self.client.call("/retrain", {})
        job = self.client.work()
        assert job.state == "finished", job.error
        self.use_model(0)

    @rule(pick=picks)
    def use_model(self, pick):
        stored = self.client.call("/models")
        self.client.call(f"/models/{stored[pick % len(stored)]['number']}/use", {"despite_warnings": True})
        self.client.work()

    @rule()
    def restart(self):
        self.client.desk.close()
        self.start(self.models, self.client.desk.database.path)

    @rule()
    def go_on_with_a_backup(self):
        self.client.desk.database.back_up(path := Path(self.folder.name, f"{next(self.numbers)}.sqlite"))
        self.client.desk.close()
        self.start([], path)

    @invariant()
    def every_word_stands(self):
        shown = self.client.get(f"{API}/documents", params={"limit": 1000}).json()["documents"]
        assert sorted(each["text"] for each in shown) == sorted(self.records)
        for each in shown:
            record = self.records[each["text"]]
            assert (each["status"] == "decided") == bool(record.last), each
            if record.last:
                assert set(each["rubrics"]) == self.today(record.last.rubrics), each
        for each in self.stored():
            assert each.rulings == self.records[each.text].rulings, each
            if each.decision is None:
                assert all((id_ in each.rubrics) == applies for id_, applies in each.rulings.items())

    @invariant()
    def the_scheme_and_the_promise_stand(self):
        model = self.client.project.current.model
        assert {each.id: each.replaced_by for each in model.scheme if each.retired} == self.retired
        assert model.recipe.policy.precision == self.promise


def test_no_decision_is_lost_moved_or_changed(model_path):
    limits = settings(
        max_examples=8,
        stateful_step_count=50,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(0)(lambda: Days(model_path)), settings=limits)
