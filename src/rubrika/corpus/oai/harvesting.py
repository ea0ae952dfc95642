"""Asking an OAI-PMH repository for the records that have changed since the last time."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from importlib.metadata import version
from math import ceil
from typing import IO, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import msgspec
from lxml import etree
from oaipmh_scythe import HTTPConfig, RetryConfig, Scythe, exceptions

from rubrika._util.wording import counted
from rubrika.corpus.oai.replies import cause_of, parse_reply
from rubrika.errors import InputError

OAI = "{http://www.openarchives.org/OAI/2.0/}"
RETRIES = 6
LONGEST_WAIT = 3600
_SECONDS_TO_ANSWER = 300
_BUSY = (429, 500, 502, 503, 504)
_OWN_ARGUMENTS = ("verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken")
_WHOLE_REPLY = re.compile(rb"</(\w+:)?OAI-PMH\s*>")
_TAIL_BYTES = 10_000
_log = logging.getLogger("rubrika")


class Feed(NamedTuple):
    address: str
    prefix: str = "oai_dc"
    set_: str = ""

    @classmethod
    def of(cls, address: str, prefix: str | None = None, set_: str | None = None) -> "Feed":
        """Take a base address, or a whole request as it stands in a browser."""
        try:
            parts = urlsplit(address.strip())
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(
                f"{address!r} is not a repository's address. Give one such as https://example.org/oai."
            )
        query = dict(parse_qsl(parts.query))
        others = urlencode({name: value for name, value in query.items() if name not in _OWN_ARGUMENTS})
        base = parts._replace(query=others, fragment="").geturl()
        return cls(base, prefix or query.get("metadataPrefix", "oai_dc"), set_ or query.get("set", ""))

    @property
    def place(self) -> str:
        """The address as it is stored and shown, without a password or a key."""
        parts = urlsplit(self.address)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()

    def __str__(self) -> str:
        return f"{self.place} {self.prefix} {self.set_}".rstrip()


class Progress(msgspec.Struct, frozen=True):
    """How far a feed has been harvested. Times are the repository's, so our own clock does not matter."""

    since: str = ""
    """When the last harvest that reached its end began."""
    began: str = ""
    token: str = ""
    """When an interrupted one began, and where it goes on."""

    def reaching_back_to(self, day: date) -> "Progress":
        """A day after the last harvest changes nothing, since what came between would be missed for good."""
        return Progress(day.isoformat()) if not self.since or day.isoformat() < self.since else self


class Page(NamedTuple):
    records: dict[str, bytes | None]
    """Each identifier's `record` element, or None if the repository has deleted it."""
    progress: Progress
    """What holds once the page is stored."""
    total: int | None
    broken: dict[str, str]
    """Why each record that is not XML was left out."""


def harvest(feed: Feed, progress: Progress) -> Iterator[Page]:
    """Yield what has changed, a page at a time. The last page says that the harvest has ended."""
    try:
        with _client(feed) as client:
            yield from _pages(client, feed, progress)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = f"status {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else error
        raise InputError(
            f"{feed.place}: the repository does not answer ({cause}). Try again later."
        ) from None
    except exceptions.OAIPMHException as error:
        raise InputError(f"{feed.place}: the repository refuses ({type(error).__name__}). {error}") from None


def write_records(file: IO[bytes], records: Iterable[bytes], instruction: bytes = b"") -> None:
    """Write records as one reply to `ListRecords`, which the readers of corpora know."""
    file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n%s' % instruction)
    file.write(b'<OAI-PMH xmlns="%s"><ListRecords>\n' % OAI.strip("{}").encode())
    file.writelines(record + b"\n" for record in records)
    file.write(b"</ListRecords></OAI-PMH>\n")


def identifier_of(record: etree._Element) -> str:
    return record.findtext(f"{OAI}header/{OAI}identifier", "").strip()


def serialised(record: etree._Element) -> bytes:
    return etree.tostring(record, encoding="utf-8", with_tail=False)


def _pages(client: Scythe, feed: Feed, progress: Progress) -> Iterator[Page]:
    identity, _ = _ask(client, feed, "Identify")
    if progress.token:
        pages = _listed(client, feed, progress, {"resumptionToken": progress.token})
        try:
            first = next(pages)
        except (exceptions.OAIPMHException, httpx2.HTTPStatusError, _BadReplyError):
            # A token lasts for hours at most, and repositories refuse a stale one in many ways.
            _log.warning("The repository cannot go on with the interrupted harvest, so it starts over.")
        else:
            yield first
            yield from pages
            return
    since = _datestamp(progress.since)
    if "hh" not in identity.findtext(f".//{OAI}granularity", ""):
        since = since[:10]
    began = _datestamp(identity.findtext(f"{OAI}responseDate", "")) or progress.since
    query = {"metadataPrefix": feed.prefix, "from": since, "set": feed.set_}
    try:
        yield from _listed(client, feed, Progress(progress.since, began), query)
    except exceptions.CannotDisseminateFormat:
        formats = _ask(client, feed, "ListMetadataFormats")[0].iterfind(f".//{OAI}metadataPrefix")
        offered = ", ".join(each.text or "" for each in formats)
        raise InputError(
            f"{feed.place}: the repository has no format {feed.prefix!r}. It has: {offered}."
        ) from None


def _listed(client: Scythe, feed: Feed, progress: Progress, query: dict[str, str]) -> Iterator[Page]:
    last = None
    while True:
        try:
            listing, broken = _ask(client, feed, "ListRecords", **query)
        except exceptions.NoRecordsMatch:
            if progress.token and last is None:  # a stale token, perhaps, rather than the end
                raise
            yield Page({}, Progress(progress.began), None, {})
            return
        records = {identifier_of(each): _content(each) for each in listing.iterfind(f"*/{OAI}record")}
        mark = listing.find(f"*/{OAI}resumptionToken")
        token, size = (
            ("", "") if mark is None else ((mark.text or "").strip(), mark.get("completeListSize", ""))
        )
        if last == (last := (token, [*records])):
            raise InputError(f"{feed.place}: the repository gives the same page again and again.")
        reached = Progress(progress.since, progress.began, token) if token else Progress(progress.began)
        yield Page(records, reached, int(size) if size.isdecimal() else None, broken)
        if not token:
            return
        query = {"resumptionToken": token}


def _ask(client: Scythe, feed: Feed, verb: str, **query: str) -> tuple[etree._Element, dict[str, str]]:
    """The client would wait only for a 503 with a number of seconds."""
    query = {"verb": verb} | {name: value for name, value in query.items() if value}
    tries = 0
    while True:
        tries += 1
        try:
            return parse_reply(client.harvest(query).http_response.content)
        except etree.XMLSyntaxError as error:
            raise _BadReplyError(
                f"{feed.place}: the reply is broken XML ({cause_of(error)}). Tell the repository's keepers."
            ) from None
        except _BusyError as busy:
            seconds = _seconds(busy.retry_after, 2**tries)
            state = f"{feed.place}: the repository is busy (status {busy.status})."
            if tries > RETRIES or seconds > LONGEST_WAIT:
                # A 500 may be the fault of this one request; the others speak of the whole server.
                kind = _BadReplyError if busy.status == httpx2.codes.INTERNAL_SERVER_ERROR else InputError
                raise kind(f"{state} Try again later.") from None
            _log.warning("%s Trying again in %s.", state, counted(seconds, "second"))
            time.sleep(seconds)


def _datestamp(stated: str) -> str:
    """Return a time as the protocol wants it: in UTC, to the second. What is no time gives ""."""
    try:
        moment = datetime.fromisoformat(stated := stated.strip())
    except ValueError:
        return ""
    if len(stated) <= len("YYYY-MM-DD"):
        return moment.date().isoformat()
    return f"{moment.astimezone(UTC) if moment.tzinfo else moment:%Y-%m-%dT%H:%M:%SZ}"


def _content(record: etree._Element) -> bytes | None:
    return None if record.find(f"{OAI}header[@status='deleted']") is not None else serialised(record)


def _client(feed: Feed) -> Scythe:
    client = Scythe(
        feed.address,
        http_config=HTTPConfig(timeout=_SECONDS_TO_ANSWER, user_agent=f"rubrika/{version('rubrika')}"),
        retry_config=RetryConfig(max_retries=RETRIES, retry_on_transport_error=True, initial_backoff=0.5),
    )
    client.client.follow_redirects = True
    client.client.params = urlsplit(feed.address).query
    client.client.event_hooks = {"response": [partial(_check_reply, feed)]}
    return client


class _BadReplyError(InputError):
    pass


class _BusyError(Exception):
    def __init__(self, reply: httpx2.Response) -> None:
        self.status, self.retry_after = reply.status_code, reply.headers.get("retry-after", "")


def _check_reply(feed: Feed, reply: httpx2.Response) -> None:
    """Look at each reply before the client does."""
    if reply.has_redirect_location:
        return
    if reply.status_code in _BUSY:
        raise _BusyError(reply)
    if not _WHOLE_REPLY.search(reply.read()[-_TAIL_BYTES:]):
        raise _BadReplyError(
            f"{feed.place}: the reply (status {reply.status_code}) is not OAI-PMH, or was cut off. "
            "Check the address, or try again later."
        )


def _seconds(retry_after: str, otherwise: int) -> int:
    """`Retry-After` is a number of seconds, or a date."""
    if retry_after.strip().isdecimal():
        return int(retry_after)
    try:
        return max(ceil((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()), 0)
    except (ValueError, TypeError):
        return otherwise
