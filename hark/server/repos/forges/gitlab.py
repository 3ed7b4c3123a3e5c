"""GitLab, on gitlab.com or self-managed."""

import hashlib
import hmac
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from hark.server.repos.forges.base import DELETED_USER, Forge, Published

_LISTS = {
    "pull_request": "merge_requests?state=merged&order_by=updated_at&sort=desc&",
    "release": "releases?",
}


class GitLab(Forge):
    name = "GitLab"
    label = "GitLab, hosted or self-managed"
    public_host = "gitlab.com"
    minutes_between_anonymous_polls = 2
    publication_path = r"/-/(?:merge_requests/(\d{1,12})|releases/([^?#]+))"

    @property
    def api(self) -> str:
        return f"{self.remote.site}/api/v4/"

    @property
    def headers(self) -> dict[str, str]:
        return {"PRIVATE-TOKEN": self.token} if self.token else {}

    def list_url(self, kind: str) -> str:
        return f"{self.api}projects/{quote(self.remote.name, safe='')}/{_LISTS[kind]}per_page=100"

    def url_of(self, kind: str, key: str) -> str:
        path = "merge_requests" if kind == "pull_request" else "releases"
        return f"{self.remote.home}/-/{path}/{quote(key, safe='')}"

    def home_of(self, row: dict[str, Any]) -> str:
        return str(row.get("web_url", "")).rpartition("/-/")[0]

    def pull_request(self, row: dict[str, Any]) -> Published | None:
        if row["state"] != "merged":
            return None
        return Published(
            "pull_request",
            str(row["iid"]),
            row["title"],
            _author(row),
            datetime.fromisoformat(row.get("merged_at") or row["updated_at"]),  # old ones lack it
            into_branch=row["target_branch"],
            head=row.get("sha") or "",
            # A fast-forward has neither, and its commits stay as they are.
            merge=row.get("squash_commit_sha") or row.get("merge_commit_sha") or "",
        )

    def release(self, row: dict[str, Any]) -> Published | None:
        if row.get("upcoming_release"):
            return None
        at = datetime.fromisoformat(row["released_at"])
        return Published(
            "release", row["tag_name"], row["name"] or row["tag_name"], _author(row), at
        )

    @staticmethod
    def delivery_id(headers: Mapping[str, str], body: bytes, secret: str) -> str | None:
        """GitLab sends the secret itself. Before 17.4, only the body identifies a delivery."""
        if not hmac.compare_digest(headers.get("X-Gitlab-Token", "").encode(), secret.encode()):
            return None
        return headers.get("Idempotency-Key") or hashlib.sha256(body).hexdigest()


def _author(row: dict[str, Any]) -> str:
    return str((row.get("author") or {}).get("username", DELETED_USER))
