"""A hook's input and output, in words that no harness owns."""

from typing import Literal, NamedTuple

Kind = Literal[
    "start", "compacted", "prompt", "before_edit", "edited", "ran", "handed_off", "said", "end"
]


class Edit(NamedTuple):
    paths: list[str]
    # Read on this machine only, to tell whether an edit touches Hark's block in AGENTS.md
    removes: str = ""
    writes_whole: str | None = None


class Event(NamedTuple):
    kind: Kind
    conversation: str
    cwd: str
    text: str = ""  # a prompt, a command, or the agent's message
    edit: Edit = Edit([])
    output: str = ""
    exit_code: int | None = None
    subagent: str = ""
    can_inject: bool = True


class Reply(NamedTuple):
    context: str = ""
    refusal: str = ""
    ask: bool = False  # put the refusal to the user, if the harness can
