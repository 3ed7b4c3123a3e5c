"""Find the commits on the default branch that broke a check since it came into force."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import Count, Max, QuerySet

from hark.checks.engine import check_change
from hark.checks.git import GitFailed
from hark.ledger.gate import HARK_ITSELF, open_gate
from hark.ledger.models import digest
from hark.lib import clock
from hark.lib.compiled_queries import Param, compiled_query
from hark.projects.models import Project
from hark.records.checking.branches import Branches
from hark.records.checking.trials import COMMITS, SECONDS_FOR_HISTORY, within
from hark.records.kinds import BRIEFED_RULES
from hark.records.models import Breach, CheckWatch, Record
from hark.records.visibility import IN_FORCE
from hark.repos.tree import Branch

PLACES_KEPT = 5
LATELY = timedelta(days=30)


def follow(rule: Record) -> None:
    """Call with the gate open, when a rule changes. Other checks start with a clean slate."""
    checks = rule.revision.scoped_checks if rule.is_in_force else []
    watch = _watch.first(record=rule.pk)
    if watch and watch.fingerprint != digest(checks):
        watch.delete()
        watch = None
    if checks and watch is None:
        CheckWatch.objects.create(
            record=rule,
            project_id=rule.project_id,
            fingerprint=digest(checks),
            since=clock.now().replace(microsecond=0),  # git counts whole seconds
            tips=Branches(rule.project).tips_for(rule.revision),
        )


@compiled_query
def _watch(record: Param) -> QuerySet[CheckWatch]:
    return CheckWatch.objects.filter(record=record)


def breaches_of(rule: Record) -> QuerySet[Breach]:
    on_the_branch = Breach.objects.filter(watch__record=rule, commit__merged=True)
    return on_the_branch.select_related("commit").order_by("-commit__at", "-commit_id")


def broken_lately(project: Project) -> QuerySet[CheckWatch]:
    watches = CheckWatch.objects.filter(
        project=project,
        breaches__commit__merged=True,
        breaches__commit__at__gte=clock.now() - LATELY,
    )
    counted = watches.annotate(commits=Count("breaches"), last_at=Max("breaches__commit__at"))
    return counted.select_related("record__project", "record__revision").order_by("-last_at")


def find_breaches(project: Project) -> None:
    branches = Branches(project)
    watches = CheckWatch.objects.filter(project=project)
    rules = project.records.filter(IN_FORCE, kind__in=BRIEFED_RULES).exclude(revision__checks=[])
    for pk in rules.exclude(pk__in=watches.values("record")).values_list("pk", flat=True):
        with open_gate(project.chain_id, actor=HARK_ITSELF):  # it came from an archive
            follow(Record.objects.get(pk=pk))
    groups: dict[object, list[CheckWatch]] = {}
    for watch in watches.select_related("record__revision"):
        if (tips := branches.tips_for(watch.record.revision)) and tips != watch.tips:
            groups.setdefault((*watch.tips, "to", *tips), []).append(watch)
    for group in groups.values():
        revision = group[0].record.revision
        # The sync reports a repository that cannot be read, and the next commit brings a new try.
        with suppress(GitFailed):
            found = [each for branch in branches.of(revision) for each in _read(branch, group)]
            _keep(project, group, found, branches.tips_for(revision))


def _read(branch: Branch, watches: list[CheckWatch]) -> list[Breach]:
    """A merge counts as one change, so what its branch broke and then mended does not."""
    span = [*branch.tips, *(f"^{tip}" for tip in watches[0].tips)]
    options = ["--first-parent", "--ignore-missing", f"--max-count={COMMITS}"]
    found = []
    with suppress(TimeoutError), branch.git.reader() as git:
        for sha, changes in within(SECONDS_FOR_HISTORY, git.commits(*options, *span)):
            commit = branch.repository.commits.filter(sha=sha).first()
            bound = {
                each.record.ref: each for each in watches if commit and commit.at >= each.since
            }
            rules = [
                {"ref": ref, "checks": watch.record.revision.scoped_checks}
                for ref, watch in bound.items()
            ]
            findings = check_change(rules, changes).findings
            for ref in {each.ref for each in findings}:
                places = [each.place for each in findings if each.ref == ref]
                facts = {"findings": len(places), "places": places[:PLACES_KEPT]}
                found.append(Breach(watch=bound[ref], commit=commit, **facts))
    return found


def _keep(
    project: Project, watches: list[CheckWatch], found: list[Breach], tips: list[str]
) -> None:
    with open_gate(project.chain_id, actor=HARK_ITSELF):
        still_watching = {
            watch.pk
            for watch in watches
            if CheckWatch.objects.filter(
                pk=watch.pk, since=watch.since, fingerprint=watch.fingerprint
            ).update(tips=tips)
        }
        found = [breach for breach in found if breach.watch_id in still_watching]
        Breach.objects.bulk_create(found, ignore_conflicts=True)
