"""Promote a project's rule to its workspace, and except a project from a workspace's rule."""

from dataclasses import replace
from typing import NamedTuple

from hark.common import limits
from hark.common.errors import Conflict, Invalid
from hark.server.accounts.actor import Actor, Right
from hark.server.core import clock
from hark.server.projects.access import Access, access_to, list_projects
from hark.server.projects.models import Project
from hark.server.records.models import Promotion, Record, Revision, RuleException
from hark.server.records.review.verdicts import write_as_verdict
from hark.server.records.writing import transitions
from hark.server.records.writing.destination import workspace_rules
from hark.server.records.writing.edits import retirement
from hark.server.records.writing.request import WriteRequest
from hark.server.records.writing.sharing import note_shared_change
from hark.server.records.writing.shown import Shown, check_shown


class Standing(NamedTuple):
    project: Project
    exception: RuleException | None
    may_change: bool


def promote(actor: Actor, record: Record, shown: Shown) -> tuple[Record, Revision]:
    """Copy a rule to the workspace, where its paths apply everywhere, and retire it here.

    Return the workspace's rule, and the revision that retires the project's.
    """
    access = access_to(actor, record.project)
    access.require(Right.REVIEW)
    if not (record.spec.is_rule and record.project.is_ordinary):
        raise Invalid("Only a project's rule can become the workspace's.")
    shared = workspace_rules(access)
    with shared.gate(Right.REVIEW) as outer, access.gate(Right.REVIEW):
        record = record.project.records.get(pk=record.pk)
        check_shown(actor.user, record, replace(shown, was_in_force=True), ending=[record])
        # It names nothing of this project, which a token of another must not learn of.
        content = replace(
            record.revision.content, scope_repos=[], evidence=[], closes=[], source=""
        )
        copy = write_as_verdict(outer, shared, WriteRequest(kind=record.spec, content=content))
        rule = copy.record
        if record.pinned and not rule.pinned:
            transitions.pin(outer, rule, pinned=True)
        with access.gate(Right.REVIEW) as gate:  # anew, since those events have moved its head
            note = f"It is now the workspace's rule {rule.ref}."
            request = retirement(record, base_revision=shown.revision, reason=note)
            retired = write_as_verdict(gate, access, request).revision
        if not copy.is_repeat:
            Promotion.objects.create(retirement=retired, copy=copy.revision)
    return rule, retired


def set_exception(access: Access, rule: Record, *, reason: str | None) -> None:
    """Except the project from a workspace's rule. With no reason, lift the exception."""
    project = access.project
    if not (rule.is_workspace_wide and rule.project.workspace_id == project.workspace_id):
        raise Invalid(f"{rule.ref} is not a rule of this project's workspace.")
    if reason is not None:
        reason = limits.clean_name("reason", reason, limits.PATH)
    with access.gate(Right.MANAGE) as gate:
        access.require_open()
        rule = Record.objects.get(pk=rule.pk)
        if not rule.is_in_force:
            fate = f": it is {rule.fate}" if rule.was_approved else ""
            raise Conflict(f"{rule.ref} is not in force{fate}.")
        facts = {"is_lifted": reason is None, "by": str(access.actor), "at": clock.now()}
        exception, _ = project.exceptions.update_or_create(
            rule=rule, defaults={**facts, "reason": reason or ""}
        )
        action = "exception.lifted" if reason is None else "exception.made"
        note_shared_change(gate, project, action, [rule], [exception])


def standings(actor: Actor, rule: Record) -> list[Standing]:
    workspace_id = rule.project.workspace_id
    assert workspace_id is not None
    exceptions = {exception.project_id: exception for exception in rule.exceptions.standing()}
    is_owner = Right.MANAGE in actor.rights_in(workspace_id)
    return [
        Standing(project, exceptions.get(project.pk), is_owner and not project.is_archived)
        for project in list_projects(actor).filter(workspace=workspace_id)
    ]
