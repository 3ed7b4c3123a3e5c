"""A forge on loopback: git over smart HTTP, and the parts of two APIs that Hark reads.

They follow GitHub's documentation, at the paths of an Enterprise Server, and GitLab's.
"""

import base64
import hashlib
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlencode, urlsplit

TOKEN = "made-up-forge-token"
PAGE = 2


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        forge = self.server
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        basic = base64.b64encode(f"{forge.user}:{TOKEN}".encode()).decode()
        is_known = self.headers["Authorization"] in (f"Basic {basic}", f"Bearer {TOKEN}")
        if url.path.startswith("/api/v4/"):
            self.gitlab(url)
        elif not is_known:
            self.reply(401, {"WWW-Authenticate": "Basic"})
        elif url.path.endswith("/shop/info/refs"):  # as GitLab answers an address without .git
            self.reply(301, {"Location": f"{forge.url}/info/refs?{url.query}"})
        elif url.path.startswith("/api/v3/"):
            forge.api_calls.append(self.path)
            forge.api_versions.add(self.headers["X-GitHub-Api-Version"])
            self.api(url)
        else:
            is_push = url.path.endswith("/git-receive-pack")
            forge.before_git(url.query)
            reply = self.git(url, body)
            if is_push:
                forge.after_push()
            self.reply(*reply)

    do_GET = do_POST = answer  # noqa: N815

    def git(self, url, body):
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "hark",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        run = subprocess.run(
            ["git", "http-backend"], input=body, env=environment, capture_output=True
        )
        head, _, content = run.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), headers, content

    def api(self, url):
        forge = self.server
        if refusal := forge.refusals.pop(len(forge.api_calls), None):
            return self.reply(*refusal)
        feed = url.path.rpartition("/")[2]
        rows = forge.releases
        if feed == "pulls":
            rows = sorted(forge.pulls, key=lambda row: row["updated_at"], reverse=True)
        page = int(parse_qs(url.query).get("page", [1])[0])
        body = json.dumps(rows[(page - 1) * PAGE : page * PAGE]).encode()
        headers = {"ETag": f'W/"{hashlib.sha256(body).hexdigest()}"'}
        if self.headers["If-None-Match"] == headers["ETag"]:
            forge.not_modified += 1
            return self.reply(304, headers)
        if len(rows) > page * PAGE:
            following = f"{forge.links_to}/api/v3/repositories/1/{feed}?page={page + 1}"
            headers["Link"] = f'<{following}>; rel="next"'
        return self.reply(200, headers, body)

    def gitlab(self, url):
        forge = self.server
        forge.api_calls.append(self.path)
        project, _, feed = url.path.removeprefix("/api/v4/projects/").partition("/")
        if self.headers["PRIVATE-TOKEN"] != TOKEN:
            return self.reply(401, {}, b'{"message":"401 Unauthorized"}')
        if project != "acme%2Fshop":
            return self.reply(404, {}, b'{"message":"404 Project Not Found"}')
        if refusal := forge.refusals.pop(len(forge.api_calls), None):
            return self.reply(*refusal)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        rows = forge.releases
        if feed == "merge_requests":
            rows = [row for row in forge.pulls if query.get("state") in (None, row["state"])]
            rows.sort(key=lambda row: row[query.get("order_by", "iid")], reverse=True)
        page = int(query.get("page", 1))
        following = f"{forge.links_to}{url.path}?{urlencode(query | {'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if len(rows) > page * PAGE else {}
        return self.reply(200, headers, json.dumps(rows[(page - 1) * PAGE : page * PAGE]).encode())

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Forge(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = root
        self.bare = root / "acme/shop.git"
        self.site = self.links_to = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.site}/acme/shop.git"
        self.pulls = []
        self.releases = []
        self.api_calls = []
        self.api_versions = set()
        self.user = "x-access-token"
        self.refusals = {}
        self.not_modified = 0
        self.before_git = lambda query: None
        self.after_push = lambda: None
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", self.bare], check=True)

    def git(self, *arguments):
        return subprocess.check_output(["git", "-C", self.bare, *arguments], text=True).strip()

    def close_pull(self, number, title, *, merged=True, into="main", **more):
        at = f"2026-01-01T00:{number:02}:00Z"
        row = {"number": number, "title": title, "user": {"login": "someone"}, "updated_at": at}
        row |= {"merged_at": at if merged else None, "merge_commit_sha": "a" * 40}
        self.pulls.append(row | {"base": {"ref": into}} | more)
        return f"{self.site}/acme/shop/pull/{number}"

    def release(self, tag, *, draft=False):
        at = None if draft else "2026-01-02T00:00:00Z"
        row = {"tag_name": tag, "name": f"Version {tag}", "author": None}
        self.releases.insert(0, row | {"draft": draft, "published_at": at})
        return f"{self.site}/acme/shop/releases/tag/{tag}"

    def merge_request(self, number, title, *, state="merged", **more):
        at = f"2026-01-01T00:{number:02}:00.000Z"
        url = f"{self.site}/acme/shop/-/merge_requests/{number}"
        row = {"id": 900 + number, "iid": number, "title": title, "state": state, "web_url": url}
        row |= {"updated_at": at, "merged_at": at if state == "merged" else None}
        row |= {"author": {"username": "someone"}, "target_branch": "main", "sha": "b" * 40}
        self.pulls.append(row | {"merge_commit_sha": None, "squash_commit_sha": None} | more)
        return url

    def gitlab_release(self, tag, *, upcoming=False):
        row = {"tag_name": tag, "name": f"Version {tag}", "released_at": "2026-01-02T00:00:00.000Z"}
        self.releases.insert(0, row | {"upcoming_release": upcoming})
        return f"{self.site}/acme/shop/-/releases/{quote(tag, safe='')}"


@contextmanager
def running_forge(root):
    with Forge(root) as forge:
        threading.Thread(target=forge.serve_forever, args=[0.05], daemon=True).start()
        yield forge
        forge.shutdown()
