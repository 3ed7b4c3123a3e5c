"""Read a git URL, and decide whether Hark may connect to it."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from hark.common.errors import Invalid
from hark.common.text.remotes import web_host
from hark.server.core import outbound

DEFAULT_PORTS = {"https": 443, "http": 80, "ssh": 22}

_SCP_LIKE = re.compile(r"([\w.-]+)@([\w.-]+):(.*)")
_HOST = re.compile(r"[a-z0-9][a-z0-9.-]*|[0-9a-f:]+")
_PATH = re.compile(r"/?[\w~.][\w~./%+-]*")
_MIN_TOKEN_LENGTH = 16


@dataclass(frozen=True)
class Remote:
    scheme: str
    host: str
    port: int
    user: str
    path: str
    url: str  # as git is given it, and without a password

    @property
    def netloc(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else web_host(self.host)
        is_default = self.scheme == "ssh" or self.port == DEFAULT_PORTS[self.scheme]
        return host if is_default else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        """Return the address that git connects to."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def site(self) -> str:
        """Return the forge's web address."""
        return f"{'http' if self.scheme == 'http' else 'https'}://{self.netloc}"

    @property
    def name(self) -> str:
        return self.path.strip("/").removesuffix(".git")

    @property
    def home(self) -> str:
        """Return the repository's web address."""
        return f"{self.site}/{self.name}"


def is_url(location: str) -> bool:
    return not location.startswith(("/", "~")) and ":" in location[2:]


def parse(location: str, *, has_a_token: bool = False) -> tuple[Remote, str]:
    """Return the remote, and any token that was written into its URL."""
    if scp := _SCP_LIKE.fullmatch(location):
        user, host, path = scp.groups()
        return _checked(Remote("ssh", host.lower(), 22, user, path, location)), ""
    try:
        parts = urlsplit(location)
        port = parts.port
    except ValueError:
        raise refusal("That URL is malformed.") from None
    if parts.scheme == "file" and not parts.netloc and location.startswith("file:///"):
        return Remote("file", "", 0, "", parts.path, location), ""
    if parts.scheme not in DEFAULT_PORTS or not location.startswith(f"{parts.scheme}://"):
        raise refusal("Hark speaks https and ssh to a repository, and no other transport.")
    if parts.query or parts.fragment:
        raise refusal("Give the clone URL, with nothing after its path.")
    user = unquote(parts.username or "")
    token = unquote(parts.password or "")
    address = parts.netloc.rpartition("@")[2]
    if parts.scheme == "ssh":
        address = f"{user}@{address}" if user else address
        token = ""
    elif _is_a_token(user, token, parts.hostname, has_a_token=has_a_token):
        token = user
        user = ""
    port = port or DEFAULT_PORTS[parts.scheme]
    path = parts.path.partition("/-/")[0]  # a page of GitLab's, such as /-/tree/main
    url = f"{parts.scheme}://{address}{path}"
    return _checked(Remote(parts.scheme, parts.hostname or "", port, user, path, url)), token


def _is_a_token(user: str, password: str, host: str | None, *, has_a_token: bool) -> bool:
    """Tell `https://TOKEN@host/` from Bitbucket's `https://alice@host/`, mainly by length."""
    if password:
        return password == "x-oauth-basic"  # which GitHub puts after a token
    is_like_one = len(user) >= _MIN_TOKEN_LENGTH and "@" not in user
    return is_like_one and not has_a_token and host != "bitbucket.org"


def vetted_address(remote: Remote, *, is_trusted: bool) -> str:
    may_be_plain = outbound.may_be_private(remote.host or "file", is_trusted=is_trusted)
    if remote.scheme in ("file", "http") and not may_be_plain:
        raise refusal(f"Only this Hark's administrator may link a {remote.scheme}:// address.")
    try:
        return remote.host and outbound.vetted_address(remote.origin, is_trusted=is_trusted)
    except outbound.Unreachable as error:
        raise refusal(str(error)) from None


def _checked(remote: Remote) -> Remote:
    """Refuse anything that git or ssh could take for an option."""
    is_plain_user = re.fullmatch(r"(\w[\w.@+-]*)?", remote.user)
    if not (_HOST.fullmatch(remote.host) and _PATH.fullmatch(remote.path) and is_plain_user):
        raise refusal("That URL's user, host or path is not one that Hark can pass to git.")
    return remote


def refusal(reason: str) -> Invalid:
    return Invalid(reason, field="location")
