"""Verdicts and the other one-click actions on a record."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_POST

from hark.common.errors import NotFound
from hark.server.accounts.actor import Actor, Right
from hark.server.erasure import records as erasure
from hark.server.projects.access import access_to
from hark.server.records import fields
from hark.server.records.models import Record
from hark.server.records.policy import Acceptance
from hark.server.records.reading import queries
from hark.server.records.review import (
    conversation,
    inbox,
    promotion,
    staleness,
    verdicts,
    workspace_rules,
)
from hark.server.records.review.undo import undo as undo_verdict
from hark.server.records.writing.shown import Shown
from hark.server.transfer.imports.following import review as following
from hark.server.web import confirmations
from hark.server.web.outcomes import (
    Outcome,
    RevisionKey,
    judge_items,
    judge_ticked,
    respond,
)
from hark.server.web.record_forms import VerdictForm
from hark.server.web.visit import Visit, project_view
from hark.server.work.plan import warnings

Act = Callable[[Actor, Record, dict[str, Any]], Outcome]


def verdict_view(right: Right = Right.REVIEW) -> Callable[[Act], Callable[..., HttpResponseBase]]:
    """Make a POST view out of a function that takes the actor, the record and the form's data."""

    def decorate(act: Act) -> Callable[..., HttpResponseBase]:
        @wraps(act)
        def view(visit: Visit, ref: str) -> HttpResponse:
            record = queries.get_record(visit.access, ref)
            form = VerdictForm(visit.request.POST)
            return respond(
                visit.request, lambda: act(visit.actor, record, form.cleaned_or_refused()), record
            )

        return require_POST(project_view(right, or_memory=True)(view))

    return decorate


@verdict_view()
def accept(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    ref, _, seen = data["replacing"].partition("/")
    old = None
    if ref:
        replaced = queries.get_record(access_to(actor, record.project), ref)
        old = verdicts.SeenRevision(replaced, int(seen))
    with inbox.keeping_cards_true(actor, record):
        accepted = verdicts.accept(
            actor, record, data["shown"], next_steps=data["next_steps"], replacing=old
        )
    message = f"{record.ref} is done." if record.is_reported_done else f"Accepted {record.ref}."
    if old and not record.spec.is_rule:
        message += f" {confirmations.named(old.record)} is superseded."
    return Outcome(
        message + confirmations.consequences(accepted), [RevisionKey(record.pk, data["revision"])]
    )


@verdict_view()
def amend(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    texts = {name: data[name] for name in fields.QUICK_EDIT if name in data}
    with inbox.keeping_cards_true(actor, record):
        written = verdicts.amend_text(actor, record, data["shown"], **texts)
    undo = RevisionKey.of(written.revision)
    message = f"Accepted {record.ref}, with your changes."
    message += confirmations.consequences(written.record)
    warning = confirmations.directive_warning(record.pending or record.revision, written.revision)
    return Outcome(f"{message} {warning}".strip(), [undo], warns=bool(warning))


@verdict_view()
def reject(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    verdicts.reject(actor, record, data["shown"], reason=data["reason"])
    message = f"Rejected {record.ref}.{confirmations.steps_left(record)}"
    return Outcome(message, [RevisionKey(record.pk, data["revision"])])


@verdict_view()
def request_changes(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    conversation.request_changes(actor, record, revision=data["revision"], comment=data["comment"])
    undo = RevisionKey(record.pk, data["revision"])
    return Outcome(f"Asked for changes to {record.ref}.", [undo])


@verdict_view()
def answer(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    written = conversation.answer(actor, record, data["shown"], comment=data["comment"])
    return Outcome(f"Answered {record.ref}.", [RevisionKey.of(written)])


@verdict_view()
def snooze(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    inbox.snooze(actor, record, revision=data["revision"], wake=data["lift"])
    if data["lift"]:
        return Outcome(f"{record.ref} is back in your inbox.")
    undo = RevisionKey(record.pk, data["revision"], undoes="snooze")
    return Outcome(f"Snoozed {record.ref} for a day.", [undo])


@verdict_view()
def promote(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    rule, verdict = promotion.promote(actor, record, data["shown"], lesson=data["lesson"])
    undo = RevisionKey(verdict.record.pk, verdict.revision)
    return Outcome(f"{rule.ref} is now a {rule.spec.noun}.", [undo])


@verdict_view()
def pin(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    verdicts.set_pinned(actor, record, pinned=not data["lift"])
    if data["lift"]:
        return Outcome(f"Unpinned {record.ref}.")
    return Outcome(f"{record.ref} now leads every brief.")


@verdict_view()
def reaffirm(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    written = staleness.reaffirm(actor, record, data["shown"], review_by=data["review_by"])
    return Outcome(f"Reaffirmed {record.ref}.", [RevisionKey.of(written.revision)])


@verdict_view()
def reinstate(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    erasure.reinstate(actor, record, revision=data["revision"])
    return Outcome(f"{record.ref} is in force again.")


@verdict_view(Right.PROPOSE)
def retire(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    if data["done"]:
        written = verdicts.mark_done(actor, record, data["shown"])
    else:
        written = verdicts.retire(actor, record, data["shown"], reason=data["reason"])
    is_done = written.revision.finishes
    if written.record.is_open:
        what = f"Reported {record.ref} done" if is_done else f"Proposed to retire {record.ref}"
        return Outcome(f"{what}. A reviewer decides.")
    message = f"{record.ref} is {'done' if is_done else 'retired'}."
    return Outcome(
        message + confirmations.consequences(written.record), [RevisionKey.of(written.revision)]
    )


@verdict_view(Right.PROPOSE)
def except_path(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    path = data["path"]
    written = verdicts.except_path(actor, record, data["shown"], path=path, reason=data["reason"])
    if written.revision.state == Acceptance.PROPOSED:
        return Outcome(f"Asked for an exception to {record.ref}. A reviewer decides.")
    undo = RevisionKey.of(written.revision)
    return Outcome(f"The checks of {record.ref} now leave out {path}.", [undo])


@verdict_view(Right.PROPOSE)
def move(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    content = replace(record.revision.content, feature_status=data["feature_status"])
    written = verdicts.edit(actor, record, content, replace(data["shown"], was_in_force=True))
    return confirmations.of_a_write(written)


@require_POST
def accept_many(request: HttpRequest) -> HttpResponse:
    return judge_ticked(request, verdicts.accept_report, verb="Accepted", noun="reports")


@require_POST
def judge_commit(request: HttpRequest) -> HttpResponse:
    """Accept or reject each proposal on a commit's card."""
    posted = request.POST
    if "reject" not in posted:
        accept = partial(following.accept, beside=posted.get("beside", "").split())
        return judge_ticked(request, accept, verb="Accepted", noun="changes")

    def reject(actor: Actor, record: Record, *, revision: int) -> None:
        verdicts.reject(actor, record, Shown(revision), reason=posted.get("reason", ""))

    return judge_ticked(request, reject, verb="Rejected", noun="changes")


@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    results: list[str] = []

    def undo_one(actor: Actor, record: Record, key: RevisionKey) -> None:
        if key.undoes == "snooze":
            inbox.snooze(actor, record, revision=key.revision, wake=True)
        elif key.undoes == "warning":
            access = access_to(actor, record.project)
            warnings.undo_dismissal(access, record, line=key.revision)
        else:
            superseded = list(record.superseded.all())
            undone = undo_verdict(actor, record, revision=key.revision, position=key.position)
            results.append(confirmations.after_an_undo(record, [undone, *superseded]))

    def undo_all() -> Outcome:
        outcome = judge_items(request, undo_one, verb="Undone:", noun="verdicts")
        message = " ".join([outcome.message, *(results if len(results) == 1 else [])])
        return outcome._replace(message=message.strip(), undo=())

    return respond(request, undo_all)


@verdict_view()
def share(actor: Actor, record: Record, data: dict[str, Any]) -> Outcome:
    rule, retired = workspace_rules.promote(actor, record, data["shown"])
    message = f"{record.ref} is now {rule.ref}, and applies to all of the workspace's projects."
    return Outcome(message, [RevisionKey.of(retired)], leads_to=rule)


@require_POST
@project_view(Right.MANAGE)
def exception(visit: Visit, ref: str) -> HttpResponse:
    """Make an exception to a workspace rule for this project, or end it."""
    posted = visit.request.POST
    rule = queries.find_workspace_rule(visit.access, ref)
    if rule is None:
        raise NotFound("This project's workspace has no such rule.")

    def act() -> Outcome:
        reason = None if "lift" in posted else posted.get("reason", "")
        workspace_rules.set_exception(visit.access, rule, reason=reason)
        holds = "applies again" if reason is None else "no longer applies"
        return Outcome(f"{rule.ref} {holds} in {visit.project.code}.")

    return respond(visit.request, act, rule)
