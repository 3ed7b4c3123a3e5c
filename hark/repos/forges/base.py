"""What Hark needs of a forge."""

import abc
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from hark.repos.locations import Remote


class ForgeError(Exception):
    """The message is for people, and holds no credential."""


class Throttled(ForgeError):
    def __init__(self, seconds: float) -> None:
        super().__init__("The forge asks Hark to slow down; it will try again by itself.")
        self.seconds = seconds


@dataclass(frozen=True)
class Published:
    """A merged pull request, or a published release."""

    kind: str
    key: str  # its number, or its tag
    title: str
    author: str
    at: datetime
    into_branch: str = ""


@dataclass
class News:
    items: list[Published] = field(default_factory=list)
    is_every: str = ""  # a kind of which these are all that exist, so that any other is gone


class Forge(abc.ABC):
    label: ClassVar[str]  # on the settings page
    public_host: ClassVar[str]  # a repository there is known to be on this forge
    minutes_between_anonymous_polls: ClassVar[int]
    url_token_password: ClassVar[str]  # marks the user's name in a clone URL as a token
    publication_path: ClassVar[
        str
    ]  # a pattern that captures a pull request's number, or else a tag

    def __init__(self, remote: "Remote", token: str, *, is_trusted: bool) -> None:
        self.remote = remote
        self.token = token
        self.is_trusted = is_trusted

    @abc.abstractmethod
    def poll(self, state: dict[str, Any]) -> Iterator[News]:
        """Yield what is new. `state` is the forge's own, and is saved after each yield."""

    @abc.abstractmethod
    def url_of(self, kind: str, key: str) -> str: ...

    @staticmethod
    @abc.abstractmethod
    def delivery_id(headers: Mapping[str, str], body: bytes, secret: str) -> str | None:
        """The id of a webhook's delivery, or None if it is not from the forge."""
