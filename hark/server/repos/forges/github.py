"""GitHub, its Enterprise Server, and its Enterprise Cloud on ghe.com."""

import hmac
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from hark.server.repos.forges.base import DELETED_USER, Forge, Published

API_VERSION = "2022-11-28"
_LISTS = {"pull_request": "pulls?state=closed&sort=updated&direction=desc&", "release": "releases?"}


class GitHub(Forge):
    name = "GitHub"
    label = "GitHub or Enterprise Server"
    public_host = "github.com"
    minutes_between_anonymous_polls = 5  # it allows 60 requests an hour without a token
    publication_path = r"/(?:pull/(\d{1,12})|releases/tag/([^?#]+))"

    @classmethod
    def is_at(cls, host: str) -> bool:
        return host == cls.public_host or host.endswith(".ghe.com")

    @property
    def api(self) -> str:
        host = self.remote.netloc
        return f"https://api.{host}/" if self.is_at(host) else f"{self.remote.site}/api/v3/"

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION}
        return headers | ({"Authorization": f"Bearer {self.token}"} if self.token else {})

    def list_url(self, kind: str) -> str:
        return f"{self.api}repos/{self.remote.name}/{_LISTS[kind]}per_page=100"

    def url_of(self, kind: str, key: str) -> str:
        path = "pull" if kind == "pull_request" else "releases/tag"
        return f"{self.remote.home}/{path}/{quote(key)}"

    def home_of(self, row: dict[str, Any]) -> str:
        return str(row.get("html_url", "")).rpartition("/pull/")[0]

    def pull_request(self, row: dict[str, Any]) -> Published | None:
        if not row["merged_at"]:  # closed is not merged, and `merge_commit_sha` is set either way
            return None
        return Published(
            "pull_request",
            str(row["number"]),
            row["title"],
            (row["user"] or {}).get("login", DELETED_USER),
            datetime.fromisoformat(row["merged_at"]),
            into_branch=row["base"]["ref"],
            head=row.get("head", {}).get("sha", ""),
            merge=row.get("merge_commit_sha") or "",
        )

    def release(self, row: dict[str, Any]) -> Published | None:
        if row["draft"] or not row["published_at"]:  # a token that may push sees drafts too
            return None
        author = (row["author"] or {}).get("login", DELETED_USER)
        at = datetime.fromisoformat(row["published_at"])
        return Published("release", row["tag_name"], row["name"] or row["tag_name"], author, at)

    @staticmethod
    def delivery_id(headers: Mapping[str, str], body: bytes, secret: str) -> str | None:
        expected = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
        sent = headers.get("X-Hub-Signature-256", "")
        is_genuine = hmac.compare_digest(expected.encode(), sent.encode())
        return headers.get("X-GitHub-Delivery", expected) if is_genuine else None
