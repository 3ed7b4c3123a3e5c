"""GitHub and GitHub Enterprise Server."""

import hmac
import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

from hark.lib import clock, outbound
from hark.repos.forges.base import Forge, ForgeError, News, Published, Throttled

TOKEN_USER = "x-access-token"  # its apps' tokens need this name; other forges take any
PAGES_A_POLL = 30
_DELETED_USER = "ghost"  # as GitHub shows one
_COMPLAINTS = {
    401: "GitHub refused the token.",
    403: "The token may not read pull requests and releases.",
    404: "GitHub's API does not show this repository. A private one needs a token.",
}


class _Page(NamedTuple):
    rows: list[dict[str, Any]]
    etag: str
    next_url: str


class GitHub(Forge):
    label = "GitHub or Enterprise Server"
    public_host = "github.com"
    minutes_between_anonymous_polls = 5  # it allows 60 requests an hour without a token
    url_token_password = "x-oauth-basic"
    publication_path = r"/(?:pull/(\d{1,12})|releases/tag/([^?#]+))"

    @property
    def api(self) -> str:
        is_hosted = self.remote.host == self.public_host
        return "https://api.github.com/" if is_hosted else f"{self.remote.site}/api/v3/"

    def url_of(self, kind: str, key: str) -> str:
        path = "pull" if kind == "pull_request" else "releases/tag"
        return f"{self.remote.site}/{self.remote.name}/{path}/{quote(key)}"

    @staticmethod
    def delivery_id(headers: Mapping[str, str], body: bytes, secret: str) -> str | None:
        expected = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
        sent = headers.get("X-Hub-Signature-256", "")
        is_genuine = hmac.compare_digest(expected.encode(), sent.encode())
        return headers.get("X-GitHub-Delivery", expected) if is_genuine else None

    def poll(self, state: dict[str, Any]) -> Iterator[News]:
        try:
            yield from self._releases(state.setdefault("releases", {}))
            yield from self._pull_requests(state.setdefault("pulls", {}))
        except (KeyError, TypeError, ValueError, AttributeError):
            raise ForgeError("The API does not answer as GitHub's does.") from None

    def _pull_requests(self, state: dict[str, Any]) -> Iterator[News]:
        """Newest change first, back to where the last walk began. A broken walk resumes."""
        first = self._url("pulls?state=closed&sort=updated&direction=desc&per_page=100")
        for _ in range(PAGES_A_POLL):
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
            # Closed is not merged, and `merge_commit_sha` is set either way.
            yield News([_pull_request(row) for row in page.rows if row["merged_at"]])
            if is_done:
                return

    def _releases(self, state: dict[str, Any]) -> Iterator[News]:
        """Read whole, since that is the only way to see that one was withdrawn."""
        # An old release can go without changing page one; but without a token, a 304 costs too.
        known = list(state.get("etags", {}).items())[: None if self.token else 1]
        if known and not any(self._get(url, etag) for url, etag in known):
            return
        rows: list[dict[str, Any]] = []
        etags = dict[str, str]()
        url = self._url("releases?per_page=100")
        while url and len(etags) < PAGES_A_POLL and url not in etags and (page := self._get(url)):
            rows += page.rows
            etags[url] = page.etag
            url = page.next_url
        state["etags"] = etags
        # A token that may push sees drafts too.
        items = [_release(row) for row in rows if row["published_at"] and not row["draft"]]
        yield News(items, is_every="" if url else "release")

    def _url(self, path: str) -> str:
        return f"{self.api}repos/{self.remote.name}/{path}"

    def _get(self, url: str, etag: str = "") -> _Page | None:
        """None if it has not changed since the ETag."""
        headers = {"Accept": "application/vnd.github+json", "User-Agent": "Hark"}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers |= {"If-None-Match": etag} if etag else {}
        for _ in range(4):
            if not url.startswith(self.api):
                raise ForgeError("GitHub pointed to another host, where the token may not go.")
            try:
                reply = outbound.request(url, headers, is_trusted=self.is_trusted)
            except outbound.Unreachable as error:
                raise ForgeError(str(error)) from None
            if reply.status not in (301, 302, 307, 308):
                break
            url = urljoin(url, reply.headers["Location"])
        if reply.status == 304:
            return None
        if wait := _throttle(reply):
            raise Throttled(wait)
        if reply.status != 200:
            raise ForgeError(_COMPLAINTS.get(reply.status, f"GitHub answered {reply.status}."))
        following = re.search(r'<([^>]+)>;\s*rel="next"', reply.headers.get("Link", ""))
        next_url = following[1] if following else ""
        return _Page(json.loads(reply.body), reply.headers.get("ETag", ""), next_url)


def _throttle(reply: outbound.Reply) -> float | None:
    if reply.status not in (403, 429):
        return None
    if seconds := reply.headers.get("Retry-After"):
        return max(float(seconds), 1)
    if reply.headers.get("X-RateLimit-Remaining") == "0":
        return max(float(reply.headers["X-RateLimit-Reset"]) - clock.now().timestamp(), 1)
    return 60 if reply.status == 429 or b"rate limit" in reply.body.lower() else None


def _pull_request(row: dict[str, Any]) -> Published:
    author = (row["user"] or {}).get("login", _DELETED_USER)
    at = datetime.fromisoformat(row["merged_at"])
    number = str(row["number"])
    into = row["base"]["ref"]
    return Published("pull_request", number, row["title"], author, at, into)


def _release(row: dict[str, Any]) -> Published:
    author = (row["author"] or {}).get("login", _DELETED_USER)
    at = datetime.fromisoformat(row["published_at"])
    return Published("release", row["tag_name"], row["name"] or row["tag_name"], author, at)
