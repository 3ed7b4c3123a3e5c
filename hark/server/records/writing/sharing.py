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
    """`gate` is that of the workspace's rules."""
    erased = [each for each in changed if each.is_erased]
    for project in reached_by(rules):
        with open_gate(project.chain_id, actor=gate.actor) as own:
            blanked = list(project.exceptions.filter(rule__in=erased)) if erased else []
            for exception in blanked:  # its reason may well quote the rule
                exception.reason = ""
                exception.salt = new_salt()
                exception.save()
            passed_on = _pass_on_exceptions(project, changed)
            note_shared_change(own, project, "workspace_rule.changed", changed, blanked + passed_on)


def _pass_on_exceptions(project: Project, changed: Sequence[Record]) -> list[RuleException]:
    """Only an owner ends an exception, so a rule's successor has it too."""
    successors = {rule.pk: rule.superseded_by_id for rule in changed if rule.superseded_by_id}
    made = []
    for old in (
        project.exceptions.filter(rule__in=successors, is_lifted=False) if successors else []
    ):
        facts = {"reason": old.reason, "by": old.by, "at": old.at}
        new, is_new = project.exceptions.get_or_create(
            rule_id=successors[old.rule_id], defaults=facts
        )
        made += [new] if is_new else []
    return made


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
        [SharedChange(project=project, rule=each, position=gate.chain.position) for each in rules],
        update_conflicts=True,
        unique_fields=["project", "rule"],
        update_fields=["position"],
    )
    queue_export(project)
    enqueue(Task.CHECK_CONFLICTS, project.pk)
