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
    """Find each piece of evidence, in `repo` first. This runs git, so keep the gate closed."""
    if not evidence:
        return []
    first = repo or ""
    refresh(project, first)
    findings = [find_evidence(project, cited, repo) for cited in evidence]
    others = [other.key for other in repos_of(project) if other.key != first]
    if all(findings) or not others:
        return findings
    for key in others:
        refresh(project, key)
    return [find_evidence(project, cited, repo) for cited in evidence]


def weigh(findings: Sequence[FoundEvidence | None]) -> Evidence:
    if not findings:
        return Evidence.NONE
    return Evidence.FOUND if all(findings) else Evidence.MISSING


def save_citations(revision: Revision, findings: Sequence[FoundEvidence | None]) -> None:
    citations = [Citation(revision=revision, index=index) for index in range(len(findings))]
    for citation, found in zip(citations, findings, strict=True):
        if found:
            citation.point_to(found)
    Citation.objects.bulk_create(citations)


def findings_of(revision: Revision) -> list[FoundEvidence | None]:
    """Return what was found for each of the revision's citations, without running git."""
    return [
        FoundEvidence(citation.source, citation.tag) if citation.source else None
        for citation in revision.citations.all()
    ]


def found_in(revision: Revision) -> list[FoundEvidence]:
    """Return the distinct evidence that the revision's citations led to, merged work first."""
    distinct = dict.fromkeys(filter(None, findings_of(revision)))
    return sorted(distinct, key=lambda finding: not finding.source.merged)


def visible_content(revision: Revision) -> Content:
    """Return the content that agents and exports get.

    A commit that exists does not make the agent's description of it true. So an observed revision
    is shown with the repository's text, and none of the agent's.
    """
    if revision.state != Acceptance.OBSERVED:
        return revision.content
    findings = found_in(revision)
    if not findings:
        return Content(title=ERASED_TITLE)
    shown = [finding for finding in findings if finding.source.merged] or findings
    return Content(
        title=shown[0].source.subject,
        body="\n".join(describe(revision.record.project, finding) for finding in shown),
        evidence=[finding.tag or finding.source.reference for finding in shown],
    )


def describe(project: Project, found: FoundEvidence) -> str:
    source = found.source
    tag = f", tagged {found.tag}" if found.tag else ""
    name = shown_name(project, source.repository_id)
    place = f", in {name}" if name else ""
    merged = "" if source.merged else ", unmerged"
    return (
        f"{source.name} ({source.at:%Y-%m-%d}{tag}{place}{merged}), "
        f"{source.author} wrote: “{source.subject}”"
    )
