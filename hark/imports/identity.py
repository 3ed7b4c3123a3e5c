"""How an import knows a record that it has seen before: by its key, or by its document."""

from django.db.models import QuerySet

from hark import limits
from hark.formats.documents.found import Found
from hark.ledger.models import digest
from hark.projects.models import Project
from hark.records.erasure import erased_key
from hark.records.models import Applicability, Original
from hark.text.plain import one_line

_OF_THE_TEXT = 48  # of a fingerprint's 64 digits


def key_of(found: Found) -> str:
    key = found.anchor if found.form == "record" else f"{found.path}#{found.anchor}".rstrip("#")
    key = one_line(key)
    return key if len(key) <= limits.TITLE else f"{key[:280]}~{digest(key)[:16]}"


def fingerprint_of(found: Found) -> str:
    """Equal for two documents that differ only in encoding and spacing. Its end is their scope."""
    return digest(found.original.split())[:_OF_THE_TEXT] + digest(found.scope_paths)[_OF_THE_TEXT:]


def same_documents(project: Project, found: Found) -> QuerySet[Original]:
    return Original.objects.filter(fingerprint=fingerprint_of(found), revision__project=project)


def is_erased(project: Project, found: Found) -> bool:
    """Whether it has an erased record's key, or its text in whatever scope."""
    text = fingerprint_of(found)[:_OF_THE_TEXT]
    same_text = Original.objects.filter(
        fingerprint__range=(text, text.ljust(64, "f")),
        revision__project=project,
        revision__record__applicability=Applicability.ERASED,
    )
    same_key = project.records.filter(key=erased_key(key_of(found))).exclude(key="")
    return same_key.exists() or same_text.exists()
