"""A project's six places, as the sidebar and their tabs present them."""

from typing import NamedTuple

from django.urls import reverse

from hark.server.projects.models import Project
from hark.server.records.kinds import Kind


class Section(NamedTuple):
    tabs: dict[str, str]  # by route; the sidebar leads to the first
    other_routes: tuple[str, ...] = ()  # they belong here, and have no tab


class Link(NamedTuple):
    text: str
    url: str
    is_current: bool


_SECTIONS = {
    "Overview": Section({"overview": ""}, ("confirm", "start")),
    "Review": Section({"review": ""}, ("curation",)),
    "Rules": Section({"rules": "Rules", "preview": "What agents are told", "areas": "Areas"}),
    "Plan": Section({"plan": ""}),
    "Activity": Section(
        {"activity": "Timeline", "past": "Past dates", "charts": "Charts"},
        ("session", "why", "commit"),
    ),
    "Settings": Section(
        {"settings": "General", "imports": "Import and download", "ledger": "Ledger"},
        ("link", "unlink", "add_repository", "notify", "delete", "batch", "secret"),
    ),
}
# A workspace's rules have no repository, plan or sessions.
_ONLY_IN_PROJECTS = {"overview", "preview", "plan", "charts", "settings"}


def section_of(route: str, kind: Kind | None) -> str:
    """Return the place that a page belongs to. That of a record's page depends on its kind."""
    for name, section in _SECTIONS.items():
        if route in section.tabs or route in section.other_routes:
            return name
    return kind.page if kind else ""


def sidebar(project: Project, current: str) -> list[Link]:
    return [
        Link(name, _url(project, routes[0]), name == current)
        for name in _SECTIONS
        if (routes := _routes(project, name))
    ]


def tabs(project: Project, section: str, route: str) -> list[Link]:
    routes = _routes(project, section) if section else []
    if route not in routes:
        return []
    return [Link(_SECTIONS[section].tabs[tab], _url(project, tab), tab == route) for tab in routes]


def _routes(project: Project, section: str) -> list[str]:
    missing = _ONLY_IN_PROJECTS if project.holds_workspace_rules else ()
    return [route for route in _SECTIONS[section].tabs if route not in missing]


def _url(project: Project, route: str) -> str:
    return reverse(route, args=[project.code])
