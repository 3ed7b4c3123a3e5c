"""A bare copy of a hosted repository, and the only code that lets git use the network."""

import base64
import os
import re
import shlex
import shutil
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from hark.common import network
from hark.common.errors import Invalid
from hark.common.files import read_text, write_bytes
from hark.common.text.plain import excerpt
from hark.common.text.secrets import scrub
from hark.server.core.sealing import unseal
from hark.server.repos import locations
from hark.server.repos.git import MEMORY_LIMITS, GitError
from hark.server.repos.models import Repository
from hark.server.repos.refs import ORIGIN

TIMEOUT_SECONDS = 1800
TOKEN_USER = "x-access-token"  # the tokens of GitHub's apps need this name; other forges take any

_KEPT_VARIABLES = ("PATH", "SYSTEMROOT")
_SHA256 = re.compile("[0-9a-f]{64}")
_MOVED = "The repository has moved. Link its new address."
_LOST_RACE_SIGNS = ("fetch first", "non-fast-forward", "cannot lock ref")
_MESSAGES_BY_SIGN = {
    "CONNECT": "The proxy refused to connect to the forge.",
    "certificate": "The forge's certificate is refused. SSL_CERT_FILE can name its authority.",
    "could not read Username": "The forge wants a token, or has refused this one.",
    "Authentication failed": "The forge refused the token.",
    "returned error: 403": "The forge does not let this token do that.",
    "returned error: 30": _MOVED,
    "Permission denied (publickey": "The forge does not know the deploy key yet.",
    "Host key verification failed": "The server's ssh key is not the one that Hark first saw.",
    "not found": "The forge has no such repository, or does not show it to these credentials.",
    "does not appear to be a git repository": "There is no git repository at that address.",
    "onnect to": "The forge cannot be reached.",
}


class PushRejected(GitError):
    """Someone else pushed first."""


class Mirror:
    def __init__(self, repository: Repository, renew: Callable[[], None]) -> None:
        """`renew` keeps the caller's lease while git takes its time."""
        self.repository = repository
        self.renew = renew
        self.git = repository.git
        self.url = repository.location

    def fetch(self) -> None:
        """Bring the mirror up to date. The refs are listed first, since usually none has moved."""
        if not (self.git.root / "HEAD").exists():
            self._create("sha1")
        patterns = ["HEAD", "refs/heads/*", "refs/tags/*"]
        remote_refs = {}
        listing = self._connect(["ls-remote", "--symref"], patterns)
        for line in filter(None, listing.split("\n")):  # a name may hold other line breaks
            if "\trefs/remotes/" in line:  # a clone's own origin/HEAD matches the pattern too
                continue
            target, name = line.removeprefix("ref: ").replace("refs/heads/", ORIGIN).split("\t")
            if name != "HEAD":
                remote_refs[name.removesuffix("^{}")] = target
            elif line.startswith("ref: "):
                remote_refs[f"{ORIGIN}HEAD"] = target
        if remote_refs == self.git.refs():
            return
        # An empty remote does not say how it hashes, so this is learnt with its first commit.
        algorithm = "sha256" if any(map(_SHA256.fullmatch, remote_refs.values())) else "sha1"
        if remote_refs and algorithm != self.git.text("rev-parse", "--show-object-format"):
            self._create(algorithm)
        for lock in self.git.root.glob("refs/**/*.lock"):  # left by a process that was killed
            lock.unlink(missing_ok=True)
        refspecs = [f"+refs/heads/*:{ORIGIN}*", "+refs/tags/*:refs/tags/*"]
        self._connect(["fetch", "--quiet", "--prune", "--no-write-fetch-head"], refspecs)
        if default := remote_refs.get(f"{ORIGIN}HEAD"):
            self.git.text("symbolic-ref", f"{ORIGIN}HEAD", default)

    def push(self, commit: str, branch: str) -> None:
        """Push without force, so the remote takes the commit on top of its own, or nothing."""
        self._connect(["push"], [f"{commit}:refs/heads/{branch}"])

    def _create(self, algorithm: str) -> None:
        self.git.root.mkdir(parents=True, exist_ok=True)
        for path in self.git.root.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != "known_hosts":
                path.unlink()
        self.git.text("init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}")

    def _connect(self, command: list[str], refs: list[str]) -> str:
        """Run a command on the remote, and once more with .git added if GitLab redirects."""
        try:
            return self._run(*command, "--", self.url, *refs)
        except GitError as error:
            if str(error) != _MOVED or self.url.endswith(".git"):
                raise
        self.url = f"{self.url.rstrip('/')}.git"
        return self._connect(command, refs)

    def _run(self, *arguments: str) -> str:
        with self._environment() as environment:
            process = subprocess.Popen(
                ["git", "--git-dir", str(self.git.root), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                encoding="utf-8",
                errors="replace",
            )
            with process:
                try:
                    output, complaint = self._wait(process)
                finally:
                    process.kill()
        if process.returncode:
            raise self._error(complaint)
        return output

    def _wait(self, process: subprocess.Popen[str]) -> tuple[str, str]:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            try:
                return process.communicate(timeout=5)
            except subprocess.TimeoutExpired:
                self.renew()
        raise GitError("The forge took too long.")

    @contextmanager
    def _environment(self) -> Iterator[dict[str, str]]:
        """Yield git's environment, with Hark's credentials and none of the server user's.

        Credentials go here and not into arguments, which other users of the machine can read.
        """
        repository = self.repository
        remote = repository.remote
        try:
            address = locations.vetted_address(remote, is_trusted=repository.is_trusted)
        except Invalid as refusal:
            raise GitError(str(refusal)) from None
        config = {
            "protocol.allow": "never",
            f"protocol.{remote.scheme}.allow": "always",
            "http.followRedirects": "false",  # a redirect would carry the token along
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "60",
            "gc.autoDetach": "false",
            **MEMORY_LIMITS,
        }
        if remote.scheme.startswith("http"):
            config |= self._http_config(remote, address)
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        environment |= {"HOME": str(self.git.root), "LC_ALL": "C", "GIT_CONFIG_NOSYSTEM": "1"}
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(config))}
        for index, (key, value) in enumerate(config.items()):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        if remote.scheme != "ssh":
            yield environment
            return
        with tempfile.TemporaryDirectory(dir=settings.HARK_DATA_DIR) as folder:
            # It is closed before ssh runs, which on Windows could not open it otherwise.
            key_file = Path(folder, "key")
            key_file.touch(0o600)
            key_file.write_bytes(unseal(repository.deploy_key).encode())
            options = [
                "BatchMode=yes",
                "IdentitiesOnly=yes",
                "IdentityAgent=none",
                "ConnectTimeout=20",
                "ServerAliveInterval=20",
                "StrictHostKeyChecking=accept-new",
                f'UserKnownHostsFile="{self.git.root / "known_hosts"}"',
                f"HostName={address}",
                f"HostKeyAlias={remote.host}",
            ]
            ssh = ["ssh", "-F", os.devnull, "-i", str(key_file)]
            ssh += [f"-o{option}" for option in options]
            yield environment | {"GIT_SSH_COMMAND": shlex.join(ssh)}

    def _http_config(self, remote: locations.Remote, address: str) -> dict[str, str]:
        """Give git the vetted address, the token, and Hark's own proxy and authorities."""
        config = {}
        if address != remote.host:
            pinned = f"[{address}]" if ":" in address else address
            config["http.curloptResolve"] = f"{remote.host}:{remote.port}:{pinned}"
        if self.repository.token:
            config["http.extraHeader"] = f"Authorization: Basic {self._basic_credentials()}"
        if proxy := network.proxy_for(remote.origin):
            proxy = proxy._replace(netloc=proxy.netloc + ("" if proxy.port else ":80"))
            config |= {"http.proxy": proxy.geturl(), "http.proxyAuthMethod": "basic"}
        if authorities := network.authorities():  # git takes one file, in place of the system's
            system = filter(os.path.isfile, [ssl.get_default_verify_paths().openssl_cafile])
            bundle = str(self.git.root / "authorities.pem")
            write_bytes(bundle, "\n".join(map(read_text, [*system, *authorities])).encode())
            config["http.sslCAInfo"] = bundle
        return config

    def _basic_credentials(self) -> str:
        user = unseal(self.repository.token_user) or TOKEN_USER
        return base64.b64encode(f"{user}:{unseal(self.repository.token)}".encode()).decode()

    def _error(self, complaint: str) -> GitError:
        if self.repository.token:  # a server may quote what it was sent
            for secret in (self._basic_credentials(), unseal(self.repository.token)):
                complaint = complaint.replace(secret, "[redacted]")
        if "exists; cannot create" in complaint:
            return GitError("Another branch's name is in the export branch's way. Choose another.")
        if any(sign in complaint for sign in _LOST_RACE_SIGNS):
            return PushRejected("Someone else keeps pushing to the export branch first.")
        lines = [line for line in complaint.splitlines() if not line.startswith(("To ", "hint:"))]
        said = excerpt(scrub(" ".join(lines)).text, 300)
        if "[remote rejected]" in complaint:
            return GitError(f"The forge refused the push. It said: {said}")
        messages = (message for sign, message in _MESSAGES_BY_SIGN.items() if sign in complaint)
        return GitError(next(messages, said))
