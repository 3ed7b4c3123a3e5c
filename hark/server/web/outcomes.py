"""Answer a verdict: with JSON to the inbox's script, and with a page to a plain form."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from hark.common import limits
from hark.common.errors import Conflict, Invalid, Refusal
from hark.server.accounts.actor import Actor
from hark.server.projects.access import as_uuid
from hark.server.records.fields import FIELDS, QUICK_EDIT
from hark.server.records.history.past import position_at
from hark.server.records.models import Record
from hark.server.records.policy import Acceptance
from hark.server.records.reading import queries
from hark.server.records.review.undo import first_verdict
from hark.server.records.writing.result import WriteResult
from hark.server.web.visit import person

_MAX_NAMED = 3  # refs or reasons in one message
_TEXT_LABELS = {"reason": "Reason", "comment": "Comment"}
_TEXT_LABELS |= {name: FIELDS[name].label for name in QUICK_EDIT}


class RevisionKey(NamedTuple):
    """A form names one revision of one record with this key."""

    record_id: UUID
    revision: int
    is_snooze: bool = False
    position: int = 0  # for an undo, that of the verdict in the ledger

    def __str__(self) -> str:
        verdict = "snooze" if self.is_snooze else self.position
        return ":".join(map(str, filter(None, [self.record_id, self.revision, verdict])))

    def with_position(self, *, after: int) -> "RevisionKey":
        """Add the ledger position of the revision's first verdict after `after`, for an undo."""
        if self.is_snooze or self.position:
            return self
        return self._replace(position=first_verdict(self.record_id, self.revision, after=after))


class Outcome(NamedTuple):
    message: str
    undo: Sequence[RevisionKey] = ()
    refused: Sequence[RevisionKey] = ()  # of several, those that were left as they were


def _read_revision_keys(values: list[str]) -> list[RevisionKey]:
    keys = []
    for text in " ".join(values).split():
        match = re.fullmatch("([^:]*):([0-9]{1,9})(?::(snooze)|:([0-9]{1,15}))?", text)
        if not (match and (record_id := as_uuid(match[1]))):
            raise Invalid("The form did not say which items you meant. Reload the page.")
        _, number, snooze, position = match.groups()
        keys.append(RevisionKey(record_id, int(number), bool(snooze), int(position or 0)))
    return keys


def judge_ticked(
    request: HttpRequest, verdict: Callable[..., object], *, verb: str, noun: str
) -> HttpResponse:
    """Give one verdict on every ticked revision, and answer with what came of it."""

    def act(actor: Actor, record: Record, key: RevisionKey) -> None:
        verdict(actor, record, revision=key.revision)

    return respond(request, lambda: judge_items(request, act, verb=verb, noun=noun))


def judge_items(
    request: HttpRequest, act: Callable[[Actor, Record, RevisionKey], None], *, verb: str, noun: str
) -> Outcome:
    """Act on every item of the form. A refusal is reported, and does not hold up the others."""
    actor = person(request)
    keys = _read_revision_keys(request.POST.getlist("items"))
    if not 0 < len(keys) <= limits.LIST_ITEMS:
        raise Invalid(f"Tick the {noun} to accept first.")
    done = {}
    refused = {}
    for key in keys:
        try:
            record = queries.get_record_by_id(actor, key.record_id)
            before = position_at(record.project, None)
            act(actor, record, key)
            done[key.with_position(after=before)] = record.ref
        except Refusal as refusal:
            refused[key] = refusal
    reasons = list(dict.fromkeys(map(str, refused.values())))
    if len(reasons) > _MAX_NAMED:
        reasons[_MAX_NAMED:] = [f"{len(reasons) - _MAX_NAMED} more were left as they were."]
    if not done:
        raise refused[keys[0]] if len(reasons) == 1 else Conflict(" ".join(reasons))
    what = ", ".join(done.values()) if len(done) <= _MAX_NAMED else f"{len(done)} {noun}"
    return Outcome(" ".join([f"{verb} {what}.", *reasons]), list(done), list(refused))


def respond(
    request: HttpRequest, act: Callable[[], Outcome], record: Record | None = None
) -> HttpResponse:
    is_scripted = request.headers.get("Accept") == "application/json"
    back = _return_path(request)
    before = position_at(record.project, None) if record else 0
    try:
        outcome = act()
    except Refusal as refusal:
        if is_scripted:
            return JsonResponse({"done": False, "message": str(refusal)})
        if not isinstance(refusal, Conflict | Invalid):
            raise
        posted = request.POST
        typed = {label: posted[name] for name, label in _TEXT_LABELS.items() if posted.get(name)}
        context = {"message": str(refusal), "typed": typed, "record": record, "back": back}
        return render(request, "not_done.html", context, status=refusal.status)
    undo = " ".join(str(key.with_position(after=before)) for key in outcome.undo)
    if is_scripted:
        refused = [str(key) for key in outcome.refused]
        return JsonResponse(
            {"done": True, "message": outcome.message, "undo": undo, "refused": refused}
        )
    level = messages.WARNING if outcome.refused else messages.SUCCESS
    messages.add_message(request, level, outcome.message, extra_tags=undo)
    return redirect(back or record or "inbox")


def _return_path(request: HttpRequest) -> str:
    back = request.POST.get("back", "")
    is_here = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return back if is_here else ""


def written_message(written: WriteResult) -> str:
    ref = written.record.ref
    if written.is_repeat:
        return f"{ref} already has this text, so nothing new was stored."
    if written.revision.state == Acceptance.PROPOSED:
        return f"Proposed {ref}. A reviewer decides."
    return f"{ref} is in force. Agents get it from their next call."
