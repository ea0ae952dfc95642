"""Asking an OAI-PMH repository for the records that have changed since the last time."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from math import ceil
from typing import IO, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import msgspec
from lxml import etree
from oaipmh_scythe import HTTPConfig, RetryConfig, Scythe, exceptions
from oaipmh_scythe.iterator import OAIResponseIterator

from rubrika.errors import InputError

OAI = "{http://www.openarchives.org/OAI/2.0/}"
RETRIES = 6
LONGEST_WAIT = 3600
_SECONDS_TO_ANSWER = 300
_BUSY = (429, 500, 502, 503, 504)
_OWN_ARGUMENTS = ("verb", "metadataPrefix", "set", "from", "until", "identifier", "resumptionToken")
_WHOLE_REPLY = re.compile(rb"</(\w+:)?OAI-PMH\s*>")
_TAIL_BYTES = 10_000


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


def harvest(feed: Feed, progress: Progress) -> Iterator[Page]:
    """Yield what has changed, a page at a time. The last page says that the harvest has ended."""
    try:
        with _client(feed) as client:
            if progress.token:
                # A token lasts for hours at most. After that the harvest starts over.
                with suppress(exceptions.BadResumptionToken):
                    yield from _pages(client, feed, progress)
                    return
            yield from _pages(client, feed, Progress(progress.since))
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
    identity = client.harvest({"verb": "Identify"}).xml
    began = progress.began or identity.findtext(f"{OAI}responseDate", "").strip()
    since = progress.since if "hh" in identity.findtext(f".//{OAI}granularity", "") else progress.since[:10]
    replies = client.list_records(since or None, None, feed.prefix, feed.set_ or None, progress.token or None)
    last = None
    try:
        for reply in replies:
            listing = reply.xml
            records = {identifier_of(each): _content(each) for each in listing.iterfind(f"*/{OAI}record")}
            mark = listing.find(f"*/{OAI}resumptionToken")
            token, size = (
                ("", "") if mark is None else ((mark.text or "").strip(), mark.get("completeListSize", ""))
            )
            if last == (last := (token, [*records])):
                raise InputError(f"{feed.place}: the repository gives the same page again and again.")
            reached = Progress(progress.since, began, token) if token else Progress(began)
            yield Page(records, reached, int(size) if size.isdecimal() else None)
            if not token:
                return
    except exceptions.NoRecordsMatch:
        yield Page({}, Progress(began), None)
    except exceptions.CannotDisseminateFormat:
        formats = client.harvest({"verb": "ListMetadataFormats"}).xml.iterfind(f".//{OAI}metadataPrefix")
        offered = ", ".join(each.text or "" for each in formats)
        raise InputError(
            f"{feed.place}: the repository has no format {feed.prefix!r}. It has: {offered}."
        ) from None


def _content(record: etree._Element) -> bytes | None:
    return None if record.find(f"{OAI}header[@status='deleted']") is not None else serialised(record)


def _client(feed: Feed) -> Scythe:
    client = Scythe(
        feed.address,
        iterator=OAIResponseIterator,
        http_config=HTTPConfig(timeout=_SECONDS_TO_ANSWER, user_agent=f"rubrika/{version('rubrika')}"),
        retry_config=RetryConfig(max_retries=RETRIES, retry_on_transport_error=True, initial_backoff=0.5),
    )
    client.client.follow_redirects = True
    client.client.params = urlsplit(feed.address).query
    client.client.event_hooks = {"response": [_ReplyCheck(feed)]}
    return client


class _ReplyCheck:
    """Looks at each reply before the client does.

    The client waits only for a 503 with a number of seconds, and takes a page that was cut off for the last.
    """

    def __init__(self, feed: Feed) -> None:
        self.place = feed.place
        self._refusals = 0

    def __call__(self, reply: httpx2.Response) -> None:
        if reply.has_redirect_location:
            return
        if reply.status_code in _BUSY:
            self._refusals += 1
            seconds = _seconds(reply.headers.get("retry-after", ""), 2**self._refusals)
            if self._refusals > RETRIES or seconds > LONGEST_WAIT:
                raise InputError(
                    f"{self.place}: the repository is busy (status {reply.status_code}). Try again later."
                )
            reply.status_code, reply.headers["retry-after"] = 503, str(seconds)
            return
        self._refusals = 0
        if not _WHOLE_REPLY.search(reply.read()[-_TAIL_BYTES:]):
            raise InputError(
                f"{self.place}: the reply (status {reply.status_code}) is not OAI-PMH, or was cut off. "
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
