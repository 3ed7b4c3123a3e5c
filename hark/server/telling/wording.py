"""Tell a rule: what to do first, and then why."""

from typing import NamedTuple

from hark.common import limits
from hark.common.formats.documents.prose import opening
from hark.common.text.for_agents import inline
from hark.common.text.plain import normalise
from hark.server.records.models import Record


class Wording(NamedTuple):
    title: str
    directive: str  # empty if the title says what to do
    rationale: str = ""
    body: str = ""

    def lines(self) -> list[str]:
        """What follows the title. A reason always follows its directive, if there is one."""
        only_repeats = not self.rationale and normalise(self.directive) == normalise(self.title)
        text_is_told = self.body in self.directive or self.directive in self.title
        parts = {
            "Directive": "" if only_repeats else self.directive,
            "Why": self.rationale,
            "Text": "" if text_is_told else self.body,
        }
        return [f"  {name}: {inline(text)}" for name, text in parts.items() if text]

    def json(self) -> dict[str, str]:
        reasons = {name: text for name in ("rationale", "body") if (text := getattr(self, name))}
        is_more = self.directive or reasons
        return {"directive": self.directive or self.title, **reasons} if is_more else {}


def tell(rule: Record, *, reason: int = 0, with_text: bool = False) -> Wording:
    """`reason` is about how many characters to spend on why, or else on the rule's own text."""
    revision = rule.revision
    told = Wording(revision.title, rule.told_directive)
    if reason and revision.rationale:
        return told._replace(rationale=opening(revision.rationale, reason, limits.TITLE))
    if reason and with_text and revision.body:
        return told._replace(body=opening(revision.body, reason, limits.TITLE))
    return told
