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
from hark.server.records.models import Record, Revision
from hark.server.records.reading import queries
from hark.server.records.review.undo import first_verdict
from hark.server.web.refusals import for_a_person
from hark.server.web.visit import person

_MAX_NAMED = 3  # refs or reasons in one message
_TEXT_LABELS = {"reason": "Reason", "comment": "Comment"}
_TEXT_LABELS |= {name: FIELDS[name].label for name in QUICK_EDIT}


class RevisionKey(NamedTuple):
    """A form names one revision of one record with this key."""

    record_id: UUID
    revision: int
    undoes: str = ""  # a `snooze`; or a `warning`'s dismissal, with its line as `revision`
    position: int = 0  # for an undo, that of the verdict in the ledger

    @classmethod
    def of(cls, revision: Revision) -> "RevisionKey":
        return cls(revision.record_id, revision.number)

    def __str__(self) -> str:
        verdict = self.undoes or self.position
        return ":".join(map(str, filter(None, [self.record_id, self.revision, verdict])))

    def with_position(self, *, after: int) -> "RevisionKey":
        """Add the ledger position of the revision's first verdict after `after`, for an undo."""
        if self.undoes or self.position:
            return self
        return self._replace(position=first_verdict(self.record_id, self.revision, after=after))


class Outcome(NamedTuple):
    message: str
    undo: Sequence[RevisionKey] = ()
    refused: Sequence[RevisionKey] = ()  # of several, those that were left as they were
    warns: bool = False
    leads_to: Record | None = None  # in place of the page that the form was on


def _read_revision_keys(values: list[str]) -> list[RevisionKey]:
    keys = []
    for text in " ".join(values).split():
        match = re.fullmatch("([^:]*):([0-9]{1,9})(?::(snooze|warning)|:([0-9]{1,15}))?", text)
        if not (match and (record_id := as_uuid(match[1]))):
            raise Invalid("The form did not say which items you meant. Reload the page.")
        _, number, undoes, position = match.groups()
        keys.append(RevisionKey(record_id, int(number), undoes or "", int(position or 0)))
    return keys


def judge_ticked(
    request: HttpRequest, verdict: Callable[..., object], *, verb: str, noun: str
) -> HttpResponse:
    """Give one verdict on every ticked revision, and answer with what came of it."""

    def act(actor: Actor, record: Record, key: RevisionKey) -> None:
        verdict(actor, record, revision=key.revision)

    return respond(request, lambda: judge_items(request, act, verb=verb, noun=noun))


def judge_items(
    request: HttpRequest,
    act: Callable[[Actor, Record, RevisionKey], RevisionKey | None],
    *,
    verb: str,
    noun: str,
) -> Outcome:
    """Act on every item of the form. A refusal is reported, and does not hold up the others.

    If `act` writes a new revision, it returns that one's key, for the undo.
    """
    actor = person(request)
    keys = _read_revision_keys(request.POST.getlist("items"))
    if not 0 < len(keys) <= limits.LIST_ITEMS:
        raise Invalid(f"Select the {noun} first.")
    done = {}
    refused = {}
    for key in keys:
        try:
            record = queries.get_record_by_id(actor, key.record_id)
            before = position_at(record.project, None)
            judged = act(actor, record, key) or key
            line = f".{key.revision}" if key.undoes == "warning" else ""
            done[judged.with_position(after=before)] = record.ref + line
        except Refusal as refusal:
            refused[key] = refusal
    reasons = list(dict.fromkeys(map(for_a_person, refused.values())))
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
    back = return_path(request)
    before = position_at(record.project, None) if record else 0
    try:
        outcome = act()
    except Refusal as refusal:
        if is_scripted:
            return JsonResponse({"done": False, "message": for_a_person(refusal)})
        if not isinstance(refusal, Conflict | Invalid):
            raise
        posted = request.POST
        typed = {label: posted[name] for name, label in _TEXT_LABELS.items() if posted.get(name)}
        context = {"message": for_a_person(refusal), "typed": typed, "record": record, "back": back}
        return render(request, "not_done.html", context, status=refusal.status)
    if not is_scripted:
        announce(request, outcome, after=before)
        return redirect(outcome.leads_to or back or record or "inbox")
    answer = {"done": True, "message": outcome.message, "undo": _undo_keys(outcome, before)}
    return JsonResponse(answer | {"refused": [str(key) for key in outcome.refused]})


def announce(request: HttpRequest, outcome: Outcome, *, after: int) -> None:
    """Leave the message for the next page. `after` is the ledger's position before the action."""
    level = messages.WARNING if outcome.refused or outcome.warns else messages.SUCCESS
    messages.add_message(request, level, outcome.message, extra_tags=_undo_keys(outcome, after))


def _undo_keys(outcome: Outcome, after: int) -> str:
    return " ".join(str(key.with_position(after=after)) for key in outcome.undo)


def return_path(request: HttpRequest) -> str:
    back = request.POST.get("back", "")
    is_here = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return back if is_here else ""
