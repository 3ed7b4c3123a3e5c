"""A project's rules in one list, with the workspace's, and what each has done."""

from django.db.models import Q
from django.http import HttpResponse

from hark.server.projects.models import Project
from hark.server.records import brief_groups
from hark.server.records.history.endings import endings_of
from hark.server.records.history.predecessors import predecessors
from hark.server.records.kinds import KINDS, RULES
from hark.server.records.models import Record, RecordQuerySet
from hark.server.records.policy import Acceptance
from hark.server.records.reach import reach_of
from hark.server.records.reading import areas, queries
from hark.server.records.review import curation
from hark.server.web.paging import paged_in_runs
from hark.server.web.visit import Visit, project_view
from hark.server.work.sessions import rule_use

PAGE_SIZE = 25
_FILTERS = {"": "In force", "ended": "Retired or superseded", "rejected": "Rejected", "all": "All"}


@project_view()
def rules(visit: Visit) -> HttpResponse:
    project = visit.project
    params = visit.request.GET
    show = params["show"] if params.get("show") in _FILTERS else ""
    listed = _listed(project, show)
    if params.get("kind") in RULES:
        listed = listed.filter(kind=params["kind"])
    if area := params.get("area"):
        listed = listed.filter(revision__area_key__in=areas.keys_of(project, area))

    runs = rule_use.in_order(listed, params.get("sort", ""))
    page = paged_in_runs(
        visit.request, [run.values_list("pk", flat=True) for run in runs], PAGE_SIZE
    )
    whole = Record.objects.select_related(
        "project", "revision__decided_by", "pending", "superseded_by"
    )
    by_id = rule_use.with_use(whole).in_bulk(page)
    shown = [by_id[pk] for pk in page if pk in by_id]
    chains = predecessors(shown)
    endings = endings_of(shown)

    exceptions = project.exceptions.standing().select_related("rule__revision", "rule__project")
    return visit.render(
        "project/rules.html",
        page=page,
        rows=[(rule, chains[rule.pk], endings.get(rule.pk)) for rule in shown],
        filters=_FILTERS,
        show=show,
        kinds=[KINDS[name] for name in RULES],
        orders=rule_use.ORDERS,
        areas=areas.list_areas(project)[: areas.COMPARED],
        exceptions=[exception for exception in exceptions if exception.rule.is_in_force],
        uncurated=curation.count_lacking(project),
    )


def _listed(project: Project, show: str) -> RecordQuerySet:
    if show == "ended":  # as a subquery, or sorting by date would read every rule
        return Record.objects.filter(pk__in=queries.ended_rules(project).values("pk"))
    if show == "rejected":
        rejected = project.revisions.filter(state=Acceptance.REJECTED)
        return Record.objects.filter(revision__in=rejected, kind__in=RULES)
    if show == "all":
        return Record.objects.reaching(reach_of(project)).filter(kind__in=RULES)
    is_in_force = Q(brief_group__in=[brief_groups.RULE, "skill"])
    return Record.objects.reaching(reach_of(project)).filter(is_in_force)
