"""A desk as a service: its accounts sign in, and its projects are offered."""

from collections.abc import Iterator
from hashlib import sha256

from prometheus_client.core import GaugeMetricFamily, Metric

from rubrika.desk import quality
from rubrika.desk.desk import Desk
from rubrika.desk.service.offers import Credentials, Offer
from rubrika.desk.store import accounts, documents, jobs
from rubrika.desk.store.accounts import Account


def cookie_name(desk: Desk, purpose: str) -> str:
    """Cookies ignore ports, so two desks on one machine need different names."""
    return f"rubrika_{purpose}_{sha256(desk.secret).hexdigest()[:6]}"


class WholeDesk:
    any_name = False
    public: tuple[str, ...] = ()
    remedy = "Behind a proxy the desk needs accounts. Add one with `rubrika account add`."

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.options = desk.options
        self.working = desk.working
        self.session_cookie = cookie_name(desk, "session")

    @property
    def closed(self) -> bool:
        return self.desk.has_accounts

    def identify(self, credentials: Credentials) -> Account | None:
        # A proxy that asks for a password passes it on, where it looks like a wrong token.
        return (
            self._holder(credentials.token) or self._vouched(credentials) or self._holder(credentials.session)
        )

    def offers(self) -> dict[str, Offer]:
        currents = ((id_, served.project.current) for id_, served in self.desk.projects.items())
        return {id_: Offer(id_, current.model, current.version.created) for id_, current in currents}

    def check(self) -> None:
        self.desk.database.value("SELECT count(*) FROM projects")

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"rubrika_{name}", meaning, labels=["project", *labels])

        stored = gauge("documents", "Stored documents.", "status")
        queue = gauge("queue_documents", "Documents that wait for a person.", "reason")
        promised = gauge("promised_precision", "The precision that the model in use promises.")
        observed = gauge("observed_precision", "The precision in the checked sample.")
        interval = gauge("observed_precision_bound", "The ends of its 95% interval.", "bound")
        for id_, served in self.desk.projects.items():
            tallies, figures = (
                documents.tallies(served.project),
                quality.measure(served.project, served.queue.sample),
            )
            for status in documents.STATUSES:
                stored.add_metric([id_, status], tallies[status])
            for reason, count in zip(("doubtful", "sampled"), served.queue.waiting(), strict=True):
                queue.add_metric([id_, reason], count)
            if figures.promise is not None:
                promised.add_metric([id_], figures.promise)
            if figures.observed:
                observed.add_metric([id_], figures.observed.precision)
                interval.add_metric([id_, "low"], figures.observed.low)
                interval.add_metric([id_, "high"], figures.observed.high)
        yield from (stored, queue, promised, observed, interval)
        unfinished = len(jobs.unfinished(self.desk.database))
        yield GaugeMetricFamily("rubrika_open_jobs", "Imports and trainings that wait or run.", unfinished)

    def _holder(self, token: str) -> Account | None:
        return accounts.token_holder(self.desk.database, token) if token else None

    def _vouched(self, credentials: Credentials) -> Account | None:
        """The role comes from the proxy if it gives groups, and else from an account of the same name."""
        if not credentials.user:
            return None
        account = accounts.named(self.desk.database, credentials.user) or Account(credentials.user, "reader")
        if not self.options.role_header:
            return account
        edits = not set(credentials.groups).isdisjoint(self.options.editor_groups)
        return account._replace(role="editor" if edits else "reader")
