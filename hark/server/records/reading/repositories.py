"""What depends on one repository, for a person who is about to replace or unlink it."""

from typing import NamedTuple

from django.db.models import Q

from hark.server.records.kinds import RULES
from hark.server.records.models import Citation, Record
from hark.server.records.policy import Acceptance
from hark.server.repos.models import Repository


class Tied(NamedTuple):
    rules: list[Record]  # the first ten
    rule_count: int
    citing: int  # records whose evidence was found there
    observed: int  # of those, the ones that are in force only because it was


def tied_to(repository: Repository) -> Tied:
    in_force = repository.project.records.whole().in_force()
    rules = in_force.filter(kind__in=RULES, repos__lists=repository.key)
    there = Q(commit__repository=repository) | Q(publication__repository=repository)
    citing = in_force.filter(revision__in=Citation.objects.filter(there).values("revision"))
    return Tied(
        list(rules.order_by("kind", "number")[:10]),
        rules.count(),
        citing.count(),
        citing.filter(acceptance=Acceptance.OBSERVED).count(),
    )
