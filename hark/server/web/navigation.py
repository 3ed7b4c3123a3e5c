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
_SECTION_OF_ROUTE = {
    route: name
    for name, section in _SECTIONS.items()
    for route in (*section.tabs, *section.other_routes)
}
# A workspace's rules have no repository, plan or sessions.
_ONLY_IN_PROJECTS = {"overview", "preview", "plan", "charts", "settings"}


def context_for(project: Project, route: str, kind: Kind | None) -> dict[str, object]:
    """Return a page's section, the sidebar and its tabs. A record's section follows its kind."""
    missing = _ONLY_IN_PROJECTS if project.holds_workspace_rules else ()
    current = _SECTION_OF_ROUTE.get(route, kind.page if kind else "")

    def link(text: str, to: str, is_current: bool) -> Link:
        return Link(text, reverse(to, args=[project.code]), is_current)

    sidebar, tabs = [], []
    for name, section in _SECTIONS.items():
        if routes := [tab for tab in section.tabs if tab not in missing]:
            sidebar.append(link(name, routes[0], name == current))
        if route in routes:
            tabs = [link(section.tabs[tab], tab, tab == route) for tab in routes]
    return {"section": current, "sections": sidebar, "tabs": tabs}
