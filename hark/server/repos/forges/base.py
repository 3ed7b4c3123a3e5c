"""What Hark needs of a forge."""

import abc
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urljoin

from hark.server.core import clock, outbound
from hark.server.repos.locations import Remote

MAX_PAGES_PER_POLL = 30
MAX_PAUSE_SECONDS = 3600
DELETED_USER = "ghost"  # as both forges show one

_COMPLAINTS = {
    401: "{forge} refused the token.",
    403: "The token may not read {rows}, or they are switched off.",
    404: "{forge}'s API does not show this repository. A private one needs a token.",
}
_OTHER_COMPLAINT = "{forge} answered {status} when asked for {rows}."


class ForgeError(Exception):
    """A forge could not be read. The message is for people, and holds no credential."""


class Throttled(ForgeError):
    def __init__(self, seconds: float) -> None:
        super().__init__("The forge asks Hark to slow down; it will try again by itself.")
        self.pause = timedelta(seconds=min(MAX_PAUSE_SECONDS, seconds))


class _Refused(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


@dataclass(frozen=True)
class Published:
    """A merged pull request, or a published release."""

    kind: str
    key: str  # its number, or its tag
    title: str
    author: str
    at: datetime
    into_branch: str = ""
    head: str = ""  # a pull request's last commit
    merge: str = ""  # the commit that merging it left on `into_branch`


class News(NamedTuple):
    items: list[Published]
    has_every_release: bool = False  # so any other release has been withdrawn


class Page(NamedTuple):
    rows: list[dict[str, Any]]
    etag: str
    next_url: str


class Forge(abc.ABC):
    """A forge lists merged pull requests and releases. A subclass says where, and how."""

    name: ClassVar[str]
    label: ClassVar[str]  # on the settings page
    public_host: ClassVar[str]  # a repository there is known to be on this forge
    minutes_between_anonymous_polls: ClassVar[int]
    publication_path: ClassVar[str]  # a regex that captures a pull request's number, or a tag

    def __init__(self, remote: Remote, token: str, *, is_trusted: bool) -> None:
        self.remote = remote
        self.token = token
        self.is_trusted = is_trusted

    @classmethod
    def is_at(cls, host: str) -> bool:
        return host == cls.public_host

    @property
    @abc.abstractmethod
    def api(self) -> str:
        """Return the API's address. No request goes elsewhere, since each carries the token."""

    @property
    @abc.abstractmethod
    def headers(self) -> dict[str, str]: ...

    @abc.abstractmethod
    def list_url(self, kind: str) -> str:
        """Return a list's first page. Pull requests must come with the last changed first."""

    @abc.abstractmethod
    def pull_request(self, row: dict[str, Any]) -> Published | None:
        """Read a row of the list of pull requests. Return None if it was not merged."""

    @abc.abstractmethod
    def release(self, row: dict[str, Any]) -> Published | None:
        """Read a row of the list of releases. Return None if it is not published."""

    @abc.abstractmethod
    def home_of(self, row: dict[str, Any]) -> str:
        """Return the repository's web address, as one of its pull requests has it."""

    @abc.abstractmethod
    def url_of(self, kind: str, key: str) -> str: ...

    @staticmethod
    @abc.abstractmethod
    def delivery_id(headers: Mapping[str, str], body: bytes, secret: str) -> str | None:
        """Return the id of a webhook's delivery, or None if it is not from the forge."""

    def poll(self, state: dict[str, Any]) -> Iterator[News]:
        """Yield the news of both lists. One's failure is raised once the other has been read."""
        lists = {
            "releases": self._releases(state.setdefault("releases", {})),
            "pull requests": self._pull_requests(state.setdefault("pulls", {})),
        }
        complaints = []
        for rows, news in lists.items():
            try:
                yield from news
            except Throttled:  # the two share one quota
                raise
            except _Refused as refusal:
                complaint = _COMPLAINTS.get(refusal.status, _OTHER_COMPLAINT)
                complaints.append(
                    complaint.format(forge=self.name, rows=rows, status=refusal.status)
                )
            except ForgeError as error:
                complaints.append(str(error))
            except (KeyError, TypeError, ValueError, AttributeError):
                complaints.append(f"The API does not answer as {self.name}'s does.")
        if complaints:
            raise ForgeError(" ".join(dict.fromkeys(complaints)))

    def _pull_requests(self, state: dict[str, Any]) -> Iterator[News]:
        """Walk the pages back to where the last walk began. An interrupted walk resumes."""
        first = self.list_url("pull_request")
        for _ in range(MAX_PAGES_PER_POLL):
            walk = state.get("walk")
            page = self._get(walk["next"]) if walk else self._get(first, state.get("etag", ""))
            if page is None:
                return
            times = [row["updated_at"] for row in page.rows]
            walk = walk or {"etag": page.etag, "newest": max(times, default="")}
            is_done = not page.next_url or min(times, default="") < state.get("newest", "")
            state["walk"] = None if is_done else {**walk, "next": page.next_url}
            if is_done:
                state |= {"etag": walk["etag"], "newest": walk["newest"]}
            home = self.home_of(page.rows[0]) if page.rows else ""
            if home.startswith(f"{self.remote.site}/"):
                state["home"] = home  # which differs from the linked address after a rename
            yield News([*filter(None, map(self.pull_request, page.rows))])
            if is_done:
                return

    def _releases(self, state: dict[str, Any]) -> Iterator[News]:
        """Read all of the releases, since that is the only way to see that one was withdrawn."""
        # An old release can go without changing page one; but without a token, a 304 costs too.
        known_pages = list(state.get("etags", {}).items())
        if not self.token:
            known_pages = known_pages[:1]
        if known_pages and not any(self._get(url, etag) for url, etag in known_pages):
            return
        rows: list[dict[str, Any]] = []
        etags = dict[str, str]()
        url = self.list_url("release")
        while url and url not in etags and len(etags) < MAX_PAGES_PER_POLL:
            try:
                page = self._get(url)
            except _Refused as refusal:
                if refusal.status != 422 or not rows:
                    raise
                break  # GitHub lists only the newest 1,000
            if page is None:
                break
            rows += page.rows
            etags[url] = page.etag
            url = page.next_url
        items = [*filter(None, map(self.release, rows))]
        state["etags"] = etags  # only now, since the other list's news saves this state too
        yield News(items, has_every_release=not url)

    def _get(self, url: str, etag: str = "") -> Page | None:
        """Fetch a page, or return None if it has not changed since the ETag."""
        headers = {"User-Agent": "Hark", **self.headers}
        headers |= {"If-None-Match": etag} if etag else {}
        for _ in range(4):
            if not url.startswith(self.api):
                raise ForgeError(
                    f"{self.name} pointed to another host, where the token may not go."
                )
            try:
                reply = outbound.request(url, headers, is_trusted=self.is_trusted)
            except outbound.Unreachable as error:
                raise ForgeError(str(error)) from None
            if reply.status not in (301, 302, 307, 308):
                break
            url = urljoin(url, reply.headers["Location"])
        if reply.status == 304:
            return None
        if wait := _seconds_to_wait(reply):
            raise Throttled(wait)
        if reply.status != 200:
            raise _Refused(reply.status)
        following = re.search(r'<([^>]+)>;\s*rel="next"', reply.headers.get("Link", ""))
        next_url = following[1] if following else ""
        return Page(json.loads(reply.body), reply.headers.get("ETag", ""), next_url)


def _seconds_to_wait(reply: outbound.Reply) -> float | None:
    """Return None unless the reply says that too many requests were made."""
    if reply.status not in (403, 429):
        return None
    if seconds := reply.headers.get("Retry-After"):
        return max(float(seconds), 1)
    if reply.headers.get("X-RateLimit-Remaining") == "0":
        return max(float(reply.headers["X-RateLimit-Reset"]) - clock.now().timestamp(), 1)
    return 60 if reply.status == 429 or b"rate limit" in reply.body.lower() else None
