"""A change to a workspace's rule is an event in each of its projects, whose caches follow those."""

from collections.abc import Sequence

from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.core.ledger.gate import Gate, open_gate
from hark.server.projects.actions import note_reach_changed, reached_by
from hark.server.projects.models import Project
from hark.server.records.models import Record, RuleException, SharedChange, new_salt
from hark.server.repos.actions import queue_export


def spread(gate: Gate, rules: Project, changed: Sequence[Record]) -> None:
    """Log changed workspace rules in each project that they reach. `gate` is the rules' own."""
    erased = [rule for rule in changed if rule.is_erased]
    for project in reached_by(rules):
        with open_gate(project.chain_id, actor=gate.actor) as project_gate:
            blanked = list(project.exceptions.filter(rule__in=erased))
            for exception in blanked:  # its reason may well quote the rule
                exception.reason = ""
                exception.salt = new_salt()
                exception.save()
            exceptions = blanked + _pass_on_exceptions(project, changed)
            exceptions += _take_back_exceptions(project, changed)
            note_shared_change(project_gate, project, "workspace_rule.changed", changed, exceptions)


def _pass_on_exceptions(project: Project, changed: Sequence[Record]) -> list[RuleException]:
    """Give a rule's exception to its successor, since only an owner ends an exception."""
    successors = {rule.pk: rule.superseded_by_id for rule in changed if rule.superseded_by_id}
    made = []
    for old in project.exceptions.standing().filter(rule__in=successors):
        facts = {"reason": old.reason, "by": old.by, "at": old.at}
        new, is_new = project.exceptions.get_or_create(
            rule_id=successors[old.rule_id], defaults=facts
        )
        was_taken_back = new.is_lifted and new.reason  # an owner who ends one leaves no reason
        if was_taken_back:
            vars(new).update(facts, is_lifted=False)
            new.save()
        if is_new or was_taken_back:
            made.append(new)
    return made


def _take_back_exceptions(project: Project, changed: Sequence[Record]) -> list[RuleException]:
    """Lift the exception that a successor was given, if an undo has brought back the old rule."""
    *others, judged = changed
    standing = project.exceptions.standing()
    originals = standing.filter(rule__in=[rule for rule in others if rule.is_in_force])
    copies = list(standing.filter(rule=judged, at__in=originals.values("at")))
    for copy in copies:
        copy.is_lifted = True
        copy.save()
    return copies


def note_shared_change(
    gate: Gate,
    project: Project,
    action: str,
    rules: Sequence[Record],
    exceptions: Sequence[RuleException],
) -> None:
    gate.append(action, *exceptions)
    note_reach_changed(gate, project)
    SharedChange.objects.bulk_create(
        [SharedChange(project=project, rule=rule, position=gate.chain.position) for rule in rules],
        update_conflicts=True,
        unique_fields=["project", "rule"],
        update_fields=["position"],
    )
    queue_export(project)
    enqueue(Task.CHECK_CONFLICTS, project.pk)
