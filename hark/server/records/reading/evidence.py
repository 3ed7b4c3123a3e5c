"""Look up the evidence that a revision cites, and describe observed work from the repository."""

from collections.abc import Sequence

from hark.server.projects.models import Project
from hark.server.records.fields import Content
from hark.server.records.models import ERASED_TITLE, Citation, Revision
from hark.server.records.policy import Acceptance, Evidence
from hark.server.repos.actions import refresh
from hark.server.repos.activity import FoundEvidence, find_evidence
from hark.server.repos.names import repos_of, shown_name


def look_up(project: Project, evidence: list[str], repo: str | None) -> list[FoundEvidence | None]:
    """Run git, so call this before opening the gate. `repo` is where to look first."""
    found: list[FoundEvidence | None] = [None] * len(evidence)
    keys = [repo or ""]
    for some in (keys, [each.key for each in repos_of(project) if each.key not in keys]):
        if some and not all(found):
            for key in some:
                refresh(project, key)
            found = [find_evidence(project, cited, repo) for cited in evidence]
    return found


def weigh(findings: Sequence[FoundEvidence | None]) -> Evidence:
    if not findings:
        return Evidence.NONE
    return Evidence.FOUND if all(findings) else Evidence.MISSING


def save_citations(revision: Revision, findings: Sequence[FoundEvidence | None]) -> None:
    citations = [Citation(revision=revision, index=index) for index in range(len(findings))]
    for citation, found in zip(citations, findings, strict=True):
        if found:
            citation.point_to(found)
    if citations:
        Citation.objects.bulk_create(citations)


def findings_of(revision: Revision) -> list[FoundEvidence | None]:
    """For a new revision that cites the same, where git may not be run."""
    citations = revision.citations.order_by("index") if revision.evidence else ()
    return [FoundEvidence(each.source, each.tag) if each.source else None for each in citations]


def found_in(revision: Revision) -> list[FoundEvidence]:
    """What the revision's citations led to, merged commits first."""
    found = [
        FoundEvidence(each.source, each.tag) for each in revision.citations.all() if each.source
    ]
    return sorted(dict.fromkeys(found), key=lambda each: not each.source.merged)


def visible_content(revision: Revision) -> Content:
    """The content that agents and exports get.

    A commit that exists does not make the agent's description of it true. So an observed revision
    is shown with the repository's text, and none of the agent's.
    """
    if revision.state != Acceptance.OBSERVED:
        return revision.content
    found = found_in(revision)
    if not found:
        return Content(title=ERASED_TITLE)
    shown = [each for each in found if each.source.merged] or found
    return Content(
        title=shown[0].source.subject,
        body="\n".join(describe(revision.record.project, each) for each in shown),
        evidence=[each.tag or each.source.reference for each in shown],
    )


def describe(project: Project, found: FoundEvidence) -> str:
    source = found.source
    tag = f", tagged {found.tag}" if found.tag else ""
    tag += f", in {name}" if (name := shown_name(project, source.repository_id)) else ""
    merged = "" if source.merged else ", unmerged"
    return (
        f"{source.name} ({source.at:%Y-%m-%d}{tag}{merged}), "
        f"{source.author} wrote: “{source.subject}”"
    )
