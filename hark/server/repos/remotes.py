"""The address of a repository on a forge."""

from dataclasses import dataclass

from hark.common.text.remotes import web_host

DEFAULT_PORTS = {"https": 443, "http": 80, "ssh": 22}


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
