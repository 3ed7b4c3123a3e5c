"""The revision that a full form edits, and what its page shows beside the form."""

from dataclasses import dataclass
from typing import Any

from hark.server.accounts.actor import Right
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.review.inbox import read_card
from hark.server.records.writing.shown import Shown
from hark.server.web.record_forms import read_shown
from hark.server.web.visit import Visit


@dataclass(frozen=True)
class Editing:
    """With `?pending` in its address, a form edits the proposal and not the text in force.

    That may name the revision which the person had before them when they followed the link.
    """

    visit: Visit
    record: Record

    @property
    def wants_pending(self) -> bool:
        return "pending" in self.visit.request.GET

    @property
    def base(self) -> Revision:
        record = self.record
        return record.pending if self.wants_pending and record.pending else record.revision

    @property
    def is_accepting(self) -> bool:
        return Right.REVIEW in self.visit.access.rights and self.base.state == Acceptance.PROPOSED

    def shown(self, revision: int | None) -> Shown:
        posted = self.visit.request.POST
        awaited_a_verdict = self.wants_pending or "accepting" in posted
        return read_shown(posted, revision or 0, awaited_a_verdict=awaited_a_verdict)

    def context(self) -> dict[str, Any]:
        return {
            "record": self.record,
            "revision": read_card(self.base),
            "accepting": self.is_accepting,
            "last_read": self._last_read(),
        }

    def _last_read(self) -> Revision | None:
        """The revision that the person had read, if another has since taken its place."""
        request = self.visit.request
        number = request.GET.get("pending", "")
        if request.method == "POST" or not (number.isdecimal() and len(number) < 10):
            return None
        return self.record.revisions.exclude(pk=self.base.pk).filter(number=number).first()
