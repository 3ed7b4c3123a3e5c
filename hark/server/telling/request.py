"""What a brief is asked for, and how much it may say."""

from dataclasses import dataclass, field, replace
from typing import Literal

Mode = Literal["qa", "plan", "code"]
Depth = Literal["compact", "full"]


@dataclass(frozen=True, kw_only=True)
class Sizes:
    characters: int  # of the whole text, pinned rules and preferences aside
    json: int  # characters of the whole JSON, which spends more on each item
    title: int  # characters, as are the next two
    reason: int
    line: int
    rules: int  # the most that could fit by their titles
    rules_for_a_task: int
    reasons: int  # of the rules for a task, so many come with their reason
    listed: int  # the usual length of any other list


COMPACT = Sizes(
    characters=2_500,
    json=6_000,
    title=100,
    reason=140,
    line=160,
    rules=50,
    rules_for_a_task=6,
    reasons=1,
    listed=6,
)
FOR_A_TASK = replace(COMPACT, characters=3_500)
QA = replace(COMPACT, characters=2_000, reason=120, line=0, listed=0)
FULL = Sizes(
    characters=40_000,
    json=40_000,
    title=300,
    reason=800,
    line=800,
    rules=150,
    rules_for_a_task=40,
    reasons=20,
    listed=30,
)


@dataclass(frozen=True, kw_only=True)
class BriefRequest:
    task: str = ""
    paths: list[str] = field(default_factory=list)
    branch: str = ""
    agent: str = ""  # its name, which tells what instruction files it loads
    mode: Mode | Literal["recap"] = "code"  # a recap follows a compaction
    depth: Depth = "compact"
    by_hook: bool = False  # so the agent is in a checkout, and is told more as it works

    @property
    def has_a_task(self) -> bool:
        return bool(self.task.strip() or self.paths)

    @property
    def is_full(self) -> bool:
        return self.depth == "full" and self.mode != "qa"

    @property
    def sizes(self) -> Sizes:
        if self.mode == "qa":
            return QA
        return FULL if self.is_full else FOR_A_TASK if self.has_a_task else COMPACT
