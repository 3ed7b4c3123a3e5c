"""A project's pages, as the sidebar and the tabs present them."""

from typing import NamedTuple

from django.urls import reverse

from hark.server.projects.models import Project


class Section(NamedTuple):
    name: str
    tabs: dict[str, str]  # by route; the sidebar leads to the first
    also: tuple[str, ...] = ()  # routes that belong here without a tab


class Link(NamedTuple):
    text: str
    url: str
    is_current: bool


SECTIONS = [
    Section("Overview", {"overview": ""}, ("confirm", "start")),
    Section("Review", {"review": ""}, ("curation",)),
    Section("Features", {"features": ""}),
    Section("Feed", {"feed": "Feed", "lessons": "Lessons"}),
    Section(
        "Records",
        {"decisions": "Decision log", "records": "All records", "areas": "Areas"},
        (
            "record",
            "new",
            "edit",
            "supersede",
            "erase",
            "new_check",
            "check",
            "revision",
            "secret",
        ),
    ),
    Section("Sessions", {"sessions": "Log", "weekly": "By week"}, ("session",)),
    Section(
        "History",
        {
            "timeline": "Timeline",
            "activity": "Commits",
            "as_of": "As of",
            "changes": "Compare",
            "ledger": "Ledger",
        },
    ),
    Section("Brief", {"preview": ""}),
    Section("Import and export", {"imports": ""}, ("batch",)),
    Section("Settings", {"settings": ""}, ("link", "unlink", "add_repository", "notify", "delete")),
]
_BY_NAME = {each.name: each for each in SECTIONS}
_OF_WORKSPACE_RULES = [
    Section(
        "Rules", {"decisions": "Decision log", "records": "All records"}, _BY_NAME["Records"].also
    ),
    _BY_NAME["Review"],
    Section(
        "History",
        {route: text for route, text in _BY_NAME["History"].tabs.items() if route != "activity"},
    ),
    _BY_NAME["Import and export"],
]


def sidebar(project: Project, route: str) -> list[Link]:
    return [
        Link(each.name, _url(project, next(iter(each.tabs))), route in (*each.tabs, *each.also))
        for each in _sections(project)
    ]


def tabs(project: Project, route: str) -> list[Link]:
    routes = next((each.tabs for each in _sections(project) if route in each.tabs), {})
    return [Link(text, _url(project, to), to == route) for to, text in routes.items() if text]


def _sections(project: Project) -> list[Section]:
    return _OF_WORKSPACE_RULES if project.holds_workspace_rules else SECTIONS


def _url(project: Project, route: str) -> str:
    return reverse(route, args=[project.code])
