from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import slugify
from django.utils.timesince import timesince

from hark.common import limits
from hark.common.checks.definition import Check, in_words
from hark.common.limits import MAX_COUNTED
from hark.common.text.plain import clip
from hark.common.text.stories import HANDOFF_PARTS
from hark.server.accounts.actor import Actor
from hark.server.accounts.first_owner import needs_owner
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.projects.models import Project
from hark.server.records.field_types import Field
from hark.server.records.fields import Content
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.reading import lines
from hark.server.records.reading.evidence import visible_content
from hark.server.records.reading.status import status_of
from hark.server.records.review import authors, inbox
from hark.server.records.writing.shown import is_open_to_verdict
from hark.server.repos.models import Repository
from hark.server.repos.names import shown_name
from hark.server.web import diff, markdown
from hark.server.work.models import Moment, Receipt
from hark.server.work.sessions.receipts import CALLS

register = template.Library()

register.filter("open_to_verdict", is_open_to_verdict)
register.filter("markdown", markdown.rendered)
register.filter("clip", clip)  # truncatechars takes quadratic time on combining marks
register.simple_tag(needs_owner)
register.filter("repo_name", shown_name)
register.filter("whole_text", lines.whole_text)


@register.simple_tag
def badge(name: str, implied: str = "") -> str:
    """Render a badge, unless it is empty or is one of the words that its place implies."""
    if not name or name in implied.split(","):
        return ""
    return format_html('<span class="label label-{}">{}</span>', slugify(name), name)


@register.simple_tag
def status(record: Record, implied: str = "") -> str:
    return badge(status_of(record), implied)


@register.simple_tag
def revision_status(revision: Revision) -> str:
    """Say where a revision's record stands, unless the revision is not the text that it shows."""
    record = revision.record
    if record.was_approved and revision.pk == record.pending_id:
        return badge("Proposed")
    return badge("Rejected" if revision.state == Acceptance.REJECTED else status_of(record))


@register.simple_tag(takes_context=True)
def repo_of(context: template.Context, revision: Revision) -> str:
    """Name a revision's repository; the primary only on its project's pages, to spare a query."""
    project = context.get("project")
    is_its_project = project and project.pk == revision.project_id
    return shown_name(project, revision.repo) if project and is_its_project else revision.repo


@register.simple_tag
def when(moment: datetime) -> SafeString:
    now = clock.now()
    moment = timezone.localtime(moment)
    if timedelta(0) <= now - moment < timedelta(minutes=1):
        text = "just now"
    elif timedelta(0) <= now - moment < timedelta(days=30):
        text = f"{timesince(moment, now, depth=1)} ago"
        text += "" if moment.date() == timezone.localdate(now) else f" ({moment.day} {moment:%b})"
    else:
        text = f"{moment.day} {moment:%b %Y}"
    exact = f"{moment:%Y-%m-%d %H:%M %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.simple_tag
def never_read(project: Project) -> list[Repository]:
    """Return the linked repositories whose first sync failed."""
    failed = project.repositories.exclude(location="").exclude(sync_error="")
    return list(failed.filter(refs__isnull=True).select_related("project"))


@register.simple_tag
def server() -> dict[str, object]:
    """Return this Hark's address, and which optional features its operator has switched on."""
    return {
        "address": settings.HARK_BASE_URL,
        "mail": settings.HARK_SENDS_MAIL,
        "open_signup": settings.HARK_OPEN_SIGNUP,
        "two_factor": settings.HARK_TWO_FACTOR,
        "outside_sign_in": bool(settings.SOCIALACCOUNT_PROVIDERS),
    }


@register.simple_tag
def inbox_count(user: User) -> int:
    actor = Actor.person(user)
    waiting = inbox.count_waiting(actor, list(inbox.reviewed_by(actor)))
    return waiting + authors.to_revise(actor).count()


@register.filter
def button_classes(tags: Iterable[str]) -> str:
    """Return the CSS classes for a button that allauth describes with these tags."""
    if {"danger", "delete"}.intersection(tags):
        return "button danger"
    if {"secondary", "outline", "link", "cancel"}.intersection(tags):
        return "button"
    return "button primary"


@register.filter
def counted(count: int) -> str:
    return f"{MAX_COUNTED - 1}+" if count >= MAX_COUNTED else str(count)


@register.filter
def described(check: Check) -> str:
    """Describe a check in words, with its patterns and globs as code."""
    pieces = [
        format_html("<code>{}</code>", text) if is_code else text
        for text, is_code in in_words(check)
    ]
    return format_html_join("", "{}", ([piece] for piece in pieces))


@register.filter
def joined(texts: list[str]) -> str:
    """Join texts and, unlike `join`, leave escaping for later, so that the result can be cut."""
    return "; ".join(texts)


@register.filter
def worded(name: str) -> str:
    return name.replace("auto_", "auto-").replace("_", " ").capitalize()


@register.filter
def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


@register.filter
def what_happened(change: Any) -> str:
    """Word a change for the timeline, such as “Decision, revision 2 accepted”."""
    kind = change.record.spec
    is_an_edit = (change.subject or 1) > 1 and change.verb in ("proposed", "accepted", "rejected")
    if kind.name in ("handoff", "spark") and change.verb == "proposed":
        return f"{kind.noun.capitalize()} written"
    if change.finishes and change.verb == "proposed":
        return f"{kind.noun.capitalize()} reported done"
    verb = {"undone": "verdict undone", "changes_requested": "changes requested"}.get(change.verb)
    what = f"{kind.noun.capitalize()}{f', revision {change.subject}' * is_an_edit}"
    return f"{what}: {verb}" if verb else f"{what} {change.verb.replace('_', '-')}"


@register.filter
def occasion(receipt: Receipt) -> str:
    """Say when a session was told something, without the name of a tool."""
    if receipt.characters:
        purposes = {"plan": ", for planning", "qa": ", for a question", "recap": ", once more"}
        return "The brief" + purposes.get(receipt.call.removesuffix(" brief"), "")
    return str(CALLS.get(receipt.call, Moment.LIST).label)


@register.filter
def class_name(value: object) -> str:
    """Return the name by which a template tells apart the entries of a mixed list."""
    return type(value).__name__.lower()


@register.filter
def visible_title(record: Record) -> str:
    return visible_content(record.revision).title


@register.filter
def details(revision: Revision) -> list[tuple[Field, str]]:
    """Return the revision's fields with their texts, but for those that have their own place."""
    elsewhere = ["title", "evidence", "checks"]
    if revision.pk == revision.record.revision_id and revision.record.was_approved:
        elsewhere.append("feature_status")  # its badge also knows of the work logged on it
    return diff.field_texts(revision.content, without=elsewhere)


@register.filter
def changes(new: Revision | Content, old: Revision) -> dict[str, list[diff.Piece]]:
    return diff.changes(old.content, Content.of(new))


@register.filter
def marked(piece: diff.Piece) -> str:
    """Mark up a piece of a diff. A template would add white space, which would show."""
    tag = {"added": "ins", "removed": "del"}.get(piece.change)
    return format_html("<{0}>{1}</{0}>", tag, piece.text) if tag else piece.text


@register.filter
def handoff_parts(revision: Revision) -> list[dict[str, Any]]:
    return [
        {
            "name": part,
            "heading": "Warnings" if part == "watch_out_for" else HANDOFF_PARTS[part],
            "items": items[: limits.LIST_ITEMS],
            "more": max(len(items) - limits.LIST_ITEMS, 0),
        }
        for part, items in lines.handoff_items(revision).items()
    ]
