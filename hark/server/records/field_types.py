"""How a field of `Content` is declared."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from hark.common import limits
from hark.common.checks.definition import Check, describe
from hark.server.records.kinds import KINDS


@dataclass(frozen=True)
class Field:
    label: str
    _: KW_ONLY
    kinds: tuple[str, ...] = tuple(KINDS)  # whose forms offer it. Programs may send it with any
    limit: int = limits.TEXT  # characters, of the text or of each item. Up to `TITLE`, one line
    help: str = ""  # for people, on the form
    agent_help: str = ""  # in the tool's schema, which every conversation loads
    agent_label: str = ""  # in text for agents, where that is not `label`
    choices: tuple[str, ...] = ()
    names_records: bool = False  # it holds refs, which mean nothing in another project
    holds_names: bool = False  # which are matched exactly, so a list in one item is taken apart
    rows: int = 3  # of its box on the form
    is_editable: bool = True
    is_listed: bool = True  # in a list's text, and not only when the record is read whole
    is_prose: bool = False  # searched, and compared with the rules for conflicts
    is_markdown: bool = False
    is_lasting: bool = False  # a write by key keeps it too, and only an explicit empty clears it
    # Filled in from `Content`
    name: str = ""
    type: Any = str

    @property
    def is_list(self) -> bool:
        """Whether it holds a list of texts."""
        return bool(self.type == list[str])

    def lines(self, value: Any) -> list[str]:
        """Put a value of this field into words, one line for each item."""
        if self.type == list[Check]:
            return [describe(check) for check in value]
        return value if self.is_list else [str(value)]

    @property
    def is_one_line(self) -> bool:
        return self.limit <= limits.TITLE


def text_field(label: str, **options: Any) -> str:
    return field(default="", metadata={"field": Field(label, **options)})


def list_field(label: str, **options: Any) -> list[Any]:
    return field(default_factory=list, metadata={"field": Field(label, **options)})


def optional_field(label: str, **options: Any) -> Any:
    return field(default=None, metadata={"field": Field(label, **options)})
