"""The default branches on which a rule's checks are tried."""

from functools import cached_property

from hark.server.projects.actions import reached_by
from hark.server.projects.models import Project
from hark.server.records.models import Revision
from hark.server.records.reach import repositories_of
from hark.server.repos.models import Repository
from hark.server.repos.tree import Branch


class Branches:
    """The default branches of a project or, for a workspace's rules, of all its projects."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def _linked(self) -> list[Branch]:
        project = self.project
        projects = reached_by(project) if project.holds_workspace_rules else [project]
        linked = Repository.objects.filter(project__in=projects).exclude(location="")
        return [branch for branch in map(Branch, linked) if branch.tips]

    def of(self, revision: Revision) -> list[Branch]:
        if self.project.holds_workspace_rules:
            exempt = revision.record.exceptions.standing().values_list("project", flat=True)
            return [branch for branch in self._linked if branch.repository.project_id not in exempt]
        wanted = repositories_of(self.project, revision.content)
        return [branch for branch in self._linked if branch.repository.pk in wanted]

    def tips_for(self, revision: Revision) -> list[str]:
        return sorted(tip for branch in self.of(revision) for tip in branch.tips)
