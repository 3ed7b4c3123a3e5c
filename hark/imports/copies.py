"""Find a text in what a project keeps beside its records."""

from collections.abc import Iterator

from django.db.models import Q

from hark.imports.models import Item
from hark.projects.access import Access
from hark.records.review.copies import Sought
from hark.repos.models import Commit, Publication
from hark.work.models import Activity


def copies_elsewhere(access: Access, sought: Sought) -> Iterator[str]:
    """Where it is, in words. Erasing a record reaches none of these."""
    project = access.project
    visible = Q(is_personal=False) | Q(batch__author=access.actor.user)
    items = Item.objects.filter(visible, batch__project=project)
    activity = Activity.objects.filter(session__project=project)
    sources = {
        "The branch or closing note of session {}": project.sessions.values_list(
            "pk", "branch", "closing_note"
        ),
        "The reason for an exception to workspace rule number {}": project.exceptions.values_list(
            "rule__number", "reason"
        ),
        "A path that session {} edited": activity.values_list("session", "value"),
        "The list of files of import {}": items.values_list(
            "batch", "path", "notes", "superseded_by", "supersedes", "found"
        ),
        "The subject or paths of commit {}": Commit.objects.filter(
            repository__project=project
        ).values_list("sha", "subject", "paths"),
        "The title of {}": Publication.objects.filter(repository__project=project).values_list(
            "url", "subject"
        ),
    }
    for words, rows in sources.items():
        names = (name for name, *values in rows.iterator(500) if sought.is_in(values))
        yield from map(words.format, dict.fromkeys(names))
