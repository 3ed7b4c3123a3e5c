"""Decide which items start unticked although their source accepted them, and say why."""

from django.db.models import Exists, OuterRef, Q

from hark.common.formats.documents.places import Place
from hark.common.text import exported
from hark.common.text.secrets import ERASED
from hark.server.projects.models import Project
from hark.server.records.fields import FIELDS, Content
from hark.server.records.models import Applicability, Record, Revision, Unjudged
from hark.server.records.policy import Acceptance
from hark.server.repos.actions import linked_repository
from hark.server.repos.names import repo_with_key
from hark.server.transfer.imports.models import Batch, Item

_FIELDS_FROM_FILES = ("title", "body", "rationale", "rejected_alternatives")


def mark(batch: Batch) -> None:
    """Untick what was left out before, and one agent's own files. Call once all is written."""
    left_out = Item.objects.filter(revision=OuterRef("revision"), is_left_out=True)
    batch.items.filter(Exists(left_out)).update(is_left_out=True)
    instructions = batch.items.filter(form="instructions", is_personal=False)
    paths = set(instructions.exclude(revision=None).values_list("path", flat=True))
    known = batch.project.statements.filter(repo=batch.repo).values_list("path", flat=True)
    if any(Place(path).is_for_every_agent for path in paths.union(known)):
        one_agents = [path for path in paths if not Place(path).is_for_every_agent]
        # A section that AGENTS.md has too is stated under that name.
        unshared = instructions.exclude(revision__record__statement__path=exported.AGENTS)
        unshared.filter(path__in=one_agents, doubt="").update(doubt=Item.Doubt.ONE_AGENT)


def standing_import(record: Record) -> Revision | None:
    """Return the version of its file that the record stands for, unless a commit took that away."""
    if not record.was_approved:
        return None
    is_of_its_file = Q(original__isnull=False, number__lte=record.revision.number)
    is_its_removal = Q(retires=True, source_commit__gt="", state=Acceptance.ACCEPTED)
    revisions = record.revisions.filter(is_of_its_file | is_its_removal)
    never_held = [Acceptance.PROPOSED, Acceptance.REJECTED, Unjudged.WITHDRAWN]
    return revisions.exclude(state__in=never_held).order_by("-number").first()


def what_it_undoes(record: Record, last_import: Revision, new: Content) -> str:
    """Return what a person did in Hark that accepting this version of the file would take back."""
    if record.applicability == Applicability.RETIRED:
        return f"{record.ref} was retired, and this would reinstate it"
    if _may_bring_back_a_secret(record, new):
        return f"a secret was erased from {record.ref}, and this may bring it back"
    if not record.was_approved:
        return f"{record.ref} was rejected" if record.acceptance == "rejected" else ""
    replaced = replaced_fields(record, standing_import(record) or last_import, new)
    if record.revision.content.written_directive not in ("", new.directive):
        replaced.append("directive")
    return f"this would replace what was written in Hark: {', '.join(replaced)}" if replaced else ""


def _may_bring_back_a_secret(record: Record, new: Content) -> bool:
    """Say whether the text has fewer marks, or a path that an erasure may have removed."""
    old = record.revision.content
    if str(old.values()).count(ERASED) > str(new.values()).count(ERASED):
        return True
    gains_a_path = not set(new.scope_paths) <= set(old.scope_paths)
    return gains_a_path and record.changes.filter(verb="redacted").exists()


def replaced_fields(record: Record, imported: Revision, new: Content) -> list[str]:
    """Name the fields that someone has edited since the import, and that `new` does not keep."""
    return [
        (FIELDS[name].agent_label or FIELDS[name].label).lower()
        for name in _FIELDS_FROM_FILES
        if getattr(record.revision, name) not in (getattr(imported, name), getattr(new, name))
    ]


def whose_file_it_was(item: Item, record: Record) -> str:
    """Return a reason to doubt, unless the record came from this checkout or its repository."""
    batch = item.batch
    earlier = Item.objects.filter(revision__record=record).exclude(batch=batch)
    known = {
        *earlier.values_list("batch__origin", flat=True),
        *origins_of(batch.project, batch.repo),
    }
    if item.form == "record" or item.path.startswith(("~", "/")) or batch.origin in {"", *known}:
        return ""
    return f"Hark cannot tell whether {record.ref} came from this checkout, or from another's file"


def origins_of(project: Project, key: str) -> list[str]:
    """Return what `hark import` calls the linked repository: its remote, or its folder's digest."""
    linked = linked_repository(project, key)
    folder = [exported.checksum(linked.location)[:16]] if linked and not linked.is_remote else []
    return list(filter(None, [repo_with_key(project, key).remote, *folder]))
