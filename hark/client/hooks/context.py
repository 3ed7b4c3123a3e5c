"""All that one run of a hook knows."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from hark.client.checkout import Checkout
from hark.client.config import choose_server
from hark.client.hooks.event import Event, Reply
from hark.client.hooks.told import ToldLog
from hark.client.state import TRANSCRIPTS, Conversation, Store, file_name
from hark.client.vouching import is_vouched_for

if TYPE_CHECKING:  # most hooks select nothing
    from hark.common.selection import Item

OUTPUT_LIMIT = 8_500  # harnesses cut at 10,000 characters, and JSON adds some


class Context:
    def __init__(
        self, harness: str, event: Event, checkout: Checkout, settings: dict[str, Any]
    ) -> None:
        self.event = event
        self.checkout = checkout
        self.settings = settings
        self.store = Store(choose_server(settings, checkout), checkout.code)
        self.conversation = Conversation(self.store, harness, event.conversation, checkout)
        self.guard_mode: str = settings.get("guard", "refuse")
        # Codex takes a question for a failed hook, and Gemini CLI ends a headless run on one.
        self.can_ask = self.guard_mode == "ask" and harness == "claude-code"

    def in_checkout(self, checkout: Checkout) -> "Context":
        """Return the context of the same event in another checkout."""
        if checkout == self.checkout:
            return self
        return Context(self.conversation.harness, self.event, checkout, self.settings)

    @property
    def is_vouched_for(self) -> bool:
        return is_vouched_for(self.checkout, self.settings, self.store)

    @cached_property
    def told(self) -> ToldLog:
        return ToldLog(self.conversation, self.event.subagent)

    @cached_property
    def checked_rules(self) -> list["Item"]:
        rules: list[Any] = [] if self.guard_mode == "off" else self.items("checks")
        # The cache of release 0.2 serves until the server has answered.
        return [{"kind": "rule", "key": rule.get("revision")} | rule for rule in rules]

    @cached_property
    def covering_rules(self) -> list["Item"]:
        """Return the rules without checks whose paths cover the files of this event."""
        from hark.common.selection import covering

        return covering(self.items("scoped"), self.paths)

    def items(self, part: str) -> list["Item"]:
        return list(self.cached(part).get("items", []))

    def cached(self, part: str) -> dict[str, Any]:
        """Return a part of the feed, without what holds only in the other repositories."""
        cache = self.store.read(part)
        if not cache.get("repos"):
            return cache
        key = cache["repos"][self.repo_index(cache)]["key"]
        items = [item for item in cache["items"] if key in item.get("repos", [key])]
        return cache | {"items": items}

    def repo_index(self, cache: dict[str, Any]) -> int:
        """Return which of the cache's repositories this checkout is. By default it is the first."""
        from hark.common.text.remotes import find_repo_index

        repos = [(repo["name"], repo["remote"]) for repo in cache.get("repos", [])]
        return find_repo_index(repos, self.checkout.identifiers) or 0

    @property
    def has_any_check(self) -> bool:
        """Return whether a check is in force in any of the project's repositories."""
        if self.guard_mode == "off":
            return False
        return bool(self.checked_rules or self.store.read("checks").get("items"))

    def note_the_transcript(self) -> None:
        """Keep where the harness has its transcript, for `hark why --prompts`."""
        event = self.event
        if event.subagent:  # in Codex it has the conversation's id, and a transcript of its own
            return
        name = f"{TRANSCRIPTS}/{file_name(event.conversation)}"
        known = self.store.read(name)
        # When Gemini CLI resumes, its start names a new file, which it then abandons.
        has_moved = event.kind == "prompt" and event.transcript not in ("", known.get("path"))
        if has_moved or not known:
            names = {"id": self.conversation.id, "harness": self.conversation.harness}
            self.store.write(name, names | {"path": event.transcript, "folder": event.cwd})

    @cached_property
    def paths(self) -> list[str]:
        """Return the checkout's files that the tool edits or reads."""
        names = self.event.edit.paths
        if self.event.kind == "ran":
            from hark.client.hooks.places import files_read_by

            names = files_read_by(self.event)
        paths = (self.checkout.relative(name, self.event.cwd) for name in names)
        return list(dict.fromkeys(filter(None, paths)))

    def refusing(self, rules: str, *, advice: str) -> Reply:
        """Return a refusal, or a question for the person. Either way the model hears the rules."""
        if not self.can_ask:
            return Reply(refusal=f"{rules}\n{advice}")
        # Only the person is shown the reason of a question.
        return Reply(f"{rules}\nHark has asked the user whether to allow it.", rules, ask=True)
