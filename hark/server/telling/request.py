"""What a brief is asked for, and how much it may say."""

from dataclasses import dataclass, field
from typing import Literal

Mode = Literal["qa", "plan", "code"]
Depth = Literal["compact", "full"]


@dataclass(frozen=True, kw_only=True)
class Sizes:
    characters: int  # of the whole brief, as text or as JSON
    title: int  # characters, as are the next two
    reason: int
    line: int
    rules: int  # how many are named
    rules_for_a_task: int  # named, besides the pinned, where some bear on a task
    told: int  # of those, with their directive
    reasons: int  # of those, with their reason too
    listed: int  # the usual length of any other list


QA = Sizes(
    characters=2_000,
    title=100,
    reason=120,
    line=0,
    rules=15,
    rules_for_a_task=8,
    told=3,
    reasons=1,
    listed=0,
)
COMPACT = Sizes(
    characters=6_000,
    title=100,
    reason=140,
    line=160,
    rules=25,
    rules_for_a_task=10,
    told=10,
    reasons=1,
    listed=6,
)
FULL = Sizes(
    characters=40_000,
    title=300,
    reason=800,
    line=800,
    rules=150,
    rules_for_a_task=120,
    told=40,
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

    @property
    def sizes(self) -> Sizes:
        if self.mode == "qa":
            return QA
        return FULL if self.depth == "full" else COMPACT
