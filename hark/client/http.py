"""Talk to one Hark server. Redirects are never followed, so a token goes nowhere else."""

import json
import time
from typing import IO, Any
from urllib.parse import urlencode

from hark.client.config import Server, load_login, save_login
from hark.client.replies import is_harks
from hark.common.errors import Unwritable
from hark.common.names import CLI_CLIENT, RELEASE_HEADER, VERSION, release_mismatch
from hark.common.network import exchange, explain
from hark.common.text.plain import excerpt

MAX_MESSAGE_LENGTH = 600
ARCHIVE = "application/jsonl"


class Unreachable(Exception):
    pass


class Refused(Exception):
    def __init__(self, status: int, message: str, code: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Client:
    def __init__(self, server: Server, *, timeout: float = 30) -> None:
        self.url = server.url
        self.given_token = server.token
        self.timeout = timeout
        self.server_release: str | None = None  # as its last answer gave it
        self.checkout: list[str] | None = None  # the identifiers of the one that calls are about

    def api(self, method: str, path: str, body: object = None) -> Any:
        """Return the reply's JSON, or None if it has none."""
        return self._send_as_user(method, f"/api/v1/{path}", body)

    def tool(self, tool: str, /, **arguments: object) -> tuple[dict[str, Any], str]:
        """Call an MCP tool, and return both forms of its result."""
        meta = {} if self.checkout is None else {"_meta": {"checkout": self.checkout}}
        params = {"name": tool, "arguments": arguments, **meta}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        match self._send_as_user("POST", "/mcp", message)["result"]:
            case {"isError": True, "content": [{"text": str(text)}, *_]}:
                raise Refused(400, _shortened(text))
            case {"structuredContent": dict(data), "content": [{"text": str(text)}, *_]}:
                return data, text
        raise self._not_hark(200)

    def download(self, path: str, file: IO[bytes]) -> None:
        self._send_as_user("GET", f"/api/v1/{path}", None, file)

    def oauth(self, endpoint: str, **fields: str) -> Any:
        form = urlencode({"client_id": CLI_CLIENT, **fields}).encode()
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return self._send("POST", f"/identity/o/api/{endpoint}", form, headers)

    def keep_tokens(self, tokens: dict[str, Any]) -> None:
        login = {"token": tokens["access_token"], "refresh_token": tokens["refresh_token"]}
        save_login(self.url, {**login, "expires_at": time.time() + tokens["expires_in"]})

    def _send_as_user(
        self, method: str, path: str, body: object, into: IO[bytes] | None = None
    ) -> Any:
        content = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self._token()}"}
        return self._send(method, path, content, headers, into)

    def _token(self) -> str:
        if self.given_token:
            return self.given_token
        login = load_login(self.url)
        if not login.get("token"):
            raise Refused(401, f"You are not signed in to {self.url}.")
        if "refresh_token" in login and login.get("expires_at", 0) < time.time() + 60:
            # Processes that share this login all get the same successor.
            try:
                refresh = {"grant_type": "refresh_token", "refresh_token": login["refresh_token"]}
                tokens = self.oauth("token", **refresh)
            except Refused as refusal:
                raise Refused(401, f"Your sign-in to {self.url} has ended.") from refusal
            try:
                self.keep_tokens(tokens)
            except OSError:  # it still serves this process
                self.given_token = tokens["access_token"]
            return str(tokens["access_token"])
        return str(login["token"])

    def _send(
        self,
        method: str,
        path: str,
        body: bytes | None,
        headers: dict[str, str],
        into: IO[bytes] | None = None,
    ) -> Any:
        headers = {
            "Accept": "application/json, text/event-stream",
            RELEASE_HEADER: VERSION,
            **headers,
        }
        try:
            with exchange(method, self.url + path, body, headers, timeout=self.timeout) as response:
                status = response.status
                self.server_release = response.headers.get(RELEASE_HEADER)
                if into and status == 200 and response.headers.get_content_type() == ARCHIVE:
                    return _copy(response, into)
                content = response.read()
        except (OSError, ValueError) as error:
            raise Unreachable(f"{self.url} is unreachable ({explain(error)})") from error
        return self._parse_reply(path, status, content)

    def _parse_reply(self, path: str, status: int, content: bytes) -> Any:
        try:
            reply = json.loads(content) if content else None
        except (ValueError, RecursionError):
            raise self._not_hark(status) from None
        fields = reply if isinstance(reply, dict) else {}
        message = _shortened(fields.get("detail") or fields.get("error_description") or "")
        if status == 503 and message:
            raise Unreachable(message.rstrip("."))
        if status >= 500 or status in (301, 302, 303, 307, 308):
            raise Unreachable(f"{self.url} answers with the status {status}")
        if status == 401:
            raise Refused(401, f"Your token for {self.url} has expired or was revoked.")
        if status >= 400 and fields:
            message = message or _shortened(json.dumps(fields))
            raise Refused(status, message, str(fields.get("error", "")))
        if path.endswith("/brief/") and "position" in fields and not self.server_release:
            raise Refused(409, release_mismatch(client=VERSION, server=None))
        if status >= 400 or not is_harks(path, status, reply):
            raise self._not_hark(status)
        return reply

    def _not_hark(self, status: int) -> Unreachable:
        return Unreachable(f"{self.url} does not answer as Hark does ({status})")


def _copy(response: Any, file: IO[bytes]) -> None:
    while chunk := response.read(1 << 18):
        try:
            file.write(chunk)
        except OSError as error:  # which is no fault of the server's
            raise Unwritable(error.strerror) from error
    if response.length:
        raise OSError(None, "IncompleteRead")


def _shortened(message: object) -> str:
    """Cut a server's message short: whoever answers chooses it, and a hook tells an agent."""
    return excerpt(str(message)[: MAX_MESSAGE_LENGTH * 2], MAX_MESSAGE_LENGTH)
