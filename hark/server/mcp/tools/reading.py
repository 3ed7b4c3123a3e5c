"""Looking things up."""

from itertools import accumulate
from typing import Any, TypeVar

from pydantic import Field

from hark.common.errors import Invalid, NotFound
from hark.common.text import stories
from hark.common.text.for_agents import inline
from hark.common.text.plain import excerpt
from hark.server.mcp.arguments import InRepository, Moment, OnProject
from hark.server.mcp.tool import Answer, Call, tool
from hark.server.projects.access import Access
from hark.server.records.kinds import PLAN_FIELDS
from hark.server.records.models import Record
from hark.server.records.reach import reach_of
from hark.server.records.reading import personal, queries
from hark.server.records.reading.lines import observed_line
from hark.server.records.reading.present import (
    RecordJSON,
    found_json,
    record_json,
    whole_record_json,
)
from hark.server.records.search import finding
from hark.server.repos.actions import refresh, repository_activity
from hark.server.repos.activity import observation_json
from hark.server.repos.names import shown_name
from hark.server.telling.entries import entries_text, whole_record_text
from hark.server.work.plan import features
from hark.server.work.stories import reading
from hark.server.work.stories.present import story_json

J = TypeVar("J", bound=RecordJSON)

CANDIDATES_PAGE = 50
INDEX_PAGE = 100
HISTORY_PAGE = 20
CHECK_CHARACTERS = 1_600  # which leaves room for the refs of what does not fit
STEPS_LISTED = 200
_NOTHING_APPLIES = (
    "No rule in force covers those paths or clearly bears on that. "
    "Rules without paths hold everywhere."
)
_PERSONAL = Field(False, description="The user's own memory instead")
_INDEX_FIELDS = ("id", "ref", "kind", "title", "acceptance", "label")
_CHANGE_FIELDS = (
    *_INDEX_FIELDS,
    *("workspace_wide", "directive", "body", "rationale", "rejected_alternatives", "do_instead"),
    *("outcome", "feature_status", "scope_paths", "checks", "matched", "source_changed"),
)
_STEP_FIELDS = (*_INDEX_FIELDS, "parent", "reported_done")


class CheckChange(InRepository):
    paths: list[str] = Field([], description="Files you will change")
    intent: str = Field("", description="The change, in a sentence")


@tool("Check a change", read_only=True)
def check_change(call: Call, arguments: CheckChange) -> Answer:
    """Before you edit: the rules, attempts, features and notes that bear on a change."""
    access = call.access(arguments)
    found = finding.check_change(access, paths=arguments.paths, intent=arguments.intent)
    entries = [_change_json(access, record) for record in found]
    told = _fitting(entries)
    call.note_reading(found[: len(told)])
    if not entries:
        repo = shown_name(access.project, access.repo or "")
        where = f" This is for the repo {repo}." if repo else ""
        return _listing([], none=_NOTHING_APPLIES + where)
    text = entries_text(told, none="")
    if refs := [entry["ref"] for entry in entries[len(told) :]]:
        more = f"These apply too; read them with context_read: {excerpt(', '.join(refs), 300)}"
        return Answer({"entries": entries, "more": more}, f"{text}\n{more}")
    return Answer({"entries": entries}, text)


def _change_json(access: Access, record: Record) -> dict[str, Any]:
    entry: Any = _as_seen_from_project(access, record, found_json(record))
    skipped = "body" if "directive" in entry else ""
    return {name: entry[name] for name in _CHANGE_FIELDS if name in entry and name != skipped}


def _fitting(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the first entries whose text fits, and one in any case."""
    sizes = accumulate(len(entries_text([entry], none="")) + 1 for entry in entries)
    return entries[: max(1, sum(size <= CHECK_CHARACTERS for size in sizes))]


class Search(OnProject):
    query: str
    kind: str = ""
    limit: int = Field(10, ge=1, le=200)
    all_projects: bool = Field(False, description="Also the workspace's other projects")
    personal: bool = _PERSONAL


@tool("Search the record", read_only=True)
def context_search(call: Call, arguments: Search) -> Answer:
    """Search what is in force, by words or a whole sentence."""
    access = call.access(arguments)
    query = arguments.query
    limit = arguments.limit
    if arguments.personal:
        _refuse_filters(arguments.kind)
        where = "your memory"
        found = finding.search_personal(access, query, limit=limit)
    elif arguments.all_projects:
        where = "the workspace's active projects that you can reach"
        found = finding.search_workspace(access, query, kind=arguments.kind, limit=limit)
    else:
        where = "this project"
        found = finding.search(access, query, kind=arguments.kind, limit=limit)
    none = f"Nothing in force matches in {where}. Proposals, history and checks were not searched."
    call.note_reading(found)
    entries = [_as_seen_from_project(access, record, found_json(record)) for record in found]
    return _listing(entries, none=none)


class Index(OnProject):
    kind: str = ""
    area: str = ""
    needs_curation: bool = Field(False, description="Only rules that lack a written directive")
    cursor: str = ""
    personal: bool = _PERSONAL


@tool("List records", read_only=True)
def context_list(call: Call, arguments: Index) -> Answer:
    """An index of what is in force: titles only, newest first."""
    access = call.access(arguments)
    records = queries.list_records(access, kind=arguments.kind, area=arguments.area)
    if arguments.needs_curation:  # one with a revision pending is in someone's hands
        records = records.needing_curation().filter(pending=None)
    if arguments.personal:
        _refuse_filters(arguments.kind, arguments.area, arguments.needs_curation)
        records = personal.in_force(access).order_by("-created_position")
    is_own_only = arguments.personal or arguments.needs_curation or arguments.area
    shared = None if is_own_only else queries.list_workspace_rules(access, kind=arguments.kind)
    page = queries.page_of_both(records, shared, cursor=arguments.cursor, limit=INDEX_PAGE)
    call.note_reading(page.items)
    whole: list[Any] = [record_json(record, cut=True) for record in page.items]
    entries = [{field: entry[field] for field in _INDEX_FIELDS} for entry in whole]
    return paged(_listing(entries, none=_none_listed(arguments)), page.next_cursor)


def _none_listed(arguments: Index) -> str:
    if arguments.needs_curation and not (arguments.kind or arguments.area):
        return "No rule of this project is left to curate."
    if arguments.needs_curation or arguments.area:
        return "Nothing in force matches. The workspace's rules were not searched."
    is_filtered = arguments.personal or arguments.kind
    return "Nothing in force matches." if is_filtered else "Nothing is in force."


class Read(OnProject):
    id: str = Field(description="An id, a key, a ref such as D-12 or V-003/D-1, or a commit's hash")
    cursor: str = ""


@tool("Read a record", read_only=True)
def context_read(call: Call, arguments: Read) -> Answer:
    """Read one record whole, with its history. Check its label: it may be only a proposal."""
    access = call.access(arguments)
    try:
        record = personal.get_from_anywhere(access, arguments.id)
    except NotFound:
        if not reading.HASH.fullmatch(arguments.id.strip()):
            raise
        return _story(access, arguments.id)
    call.note_reading([record], with_pending=True)
    history = queries.page_of(
        queries.history(record), cursor=arguments.cursor, limit=HISTORY_PAGE, by="number"
    )
    whole = _as_seen_from_project(access, record, whole_record_json(record, history.items))
    answer = Answer(whole, whole_record_text(whole))
    if record.kind == "feature" and record.project == access.project and not record.is_erased:
        steps = list(map(step_json, features.checklist(access, record.ref)[:STEPS_LISTED]))
        text = f"## Steps\n{entries_text(steps, none='None is in force.')}"
        answer = answer.adding(text, checklist=steps) if steps else answer.adding(text)
    return paged(answer, history.next_cursor)


def _story(access: Access, prefix: str) -> Answer:
    refresh(access.project, access.repo)
    sha = reading.the_hash_starting(access.project, prefix)
    [story] = reading.of_hashes(access, [sha], unreviewed=access.project.shows_unreviewed)
    result = story_json(story)
    note = stories.caveat([result]) or (
        "" if story.parts else "No session is known to be behind it."
    )
    lines = [stories.headline(result), *stories.details(result), note]
    return Answer(result | ({"note": note} if note else {}), "\n".join(lines).strip())


def step_json(step: Record) -> dict[str, Any]:
    whole: Any = record_json(step, cut=True)
    state = {"applicability": whole["applicability"], "done": whole.get("done", False)}
    return {name: whole[name] for name in _STEP_FIELDS if name in whole} | state


class ListCandidates(OnProject):
    cursor: str = ""


@tool("List proposals", read_only=True)
def list_candidates(call: Call, arguments: ListCandidates) -> Answer:
    """List the proposals that await a person. No tool accepts one: give the user review_url."""
    access = call.access(arguments)
    pending = queries.list_records(access, status="candidate")
    page = queries.page_of(pending, cursor=arguments.cursor, limit=CANDIDATES_PAGE)
    kinds = set(pending.filter(kind__in=PLAN_FIELDS).values_list("kind", flat=True))
    fields = [{"field": field} for kind, field in PLAN_FIELDS.items() if kind in kinds]
    url = access.project.review_url
    none = "Nothing awaits review in this project."
    listed = records_answer(call, page.items, none=none, pending=True)
    answer = listed.adding(
        f"A person reviews these at {url}", build_state_fields=fields, review_url=url
    )
    if page.next_cursor:
        more = f"list_candidates with cursor {page.next_cursor}"
        return Answer({**answer.json, "more": more}, f"{answer.text}\nFor more, call {more}.")
    return answer


class Activity(InRepository):
    query: str = ""
    paths: list[str] = []
    since: Moment | None = Field(None, description="ISO date")
    limit: int = Field(20, ge=1, le=200)


@tool("List commits", read_only=True)
def get_repo_activity(call: Call, arguments: Activity) -> Answer:
    """Recent commits, tags, pull requests and releases. With paths: who made each, and why."""
    access = call.access(arguments)
    activity = repository_activity(
        access,
        branch=call.session.branch if call.session else "",
        since=arguments.since,
        limit=arguments.limit,
        query=arguments.query,
        paths=arguments.paths,
    )
    result: dict[str, Any] = {
        "commits": [observation_json(commit) for commit in activity.commits],
        "tags": [{"name": tag.name, "sha": tag.commit.sha} for tag in activity.tags],
        **{
            f"{kind}s": [
                observation_json(item) for item in activity.publications if item.kind == kind
            ]
            for kind in ("pull_request", "release")
        },
    }
    if arguments.paths:
        unreviewed = access.project.shows_unreviewed
        told = reading.of_commits(access.project, activity.commits, unreviewed=unreviewed)
        result["commits"] = [story_json(story, is_short=True) for story in told]
    lines = list(map(observed_line, activity.publications))
    for commit, entry in zip(activity.commits, result["commits"], strict=True):
        lines += [observed_line(commit), *stories.details(entry)]
    lines += [f"- [Observed] Tag {inline(t.name)} on {t.commit.name}" for t in activity.tags]
    if name := shown_name(access.project, access.repo or ""):
        result["repo"] = name
        lines.insert(0, f"In the repository {name}:")
        for entry in [*result["commits"], *result["pull_requests"], *result["releases"]]:
            entry["repo"] = name
    if note := " ".join(filter(None, [activity.problem, stories.caveat(result["commits"])])):
        result["note"] = note
        lines.append(inline(note))
    if not (activity.commits or activity.tags or activity.publications):
        none = "No commit matches" if arguments.query or arguments.paths else "No activity"
        lines.append(f"{none} in what Hark has read of the default branch and of this session's.")
        result["note"] = " ".join(filter(None, [activity.problem, lines[-1]]))
    return Answer(result, "\n".join(lines))


def records_answer(call: Call, records: list[Record], *, none: str, pending: bool) -> Answer:
    call.note_reading(records, with_pending=pending)
    entries = [record_json(record, cut=True, pending=pending) for record in records]
    return _listing(entries, none=none)


def _listing(entries: list[Any], *, none: str) -> Answer:
    """Without entries, say what was looked at in both forms: some clients show only the JSON."""
    note = {} if entries else {"note": none}
    return Answer({"entries": entries, **note}, entries_text(entries, none=none))


def _as_seen_from_project(access: Access, record: Record, entry: J) -> J:
    """Mark a rule that this project has excepted, and name another project in its record's ref."""
    if (
        record.is_workspace_wide
        and record.is_in_force
        and record.pk in reach_of(access.project).excepted
    ):
        entry["label"] = "Excepted"
        entry["applicability"] = "excepted"
    if record.project_id != access.project.pk and record.project.is_ordinary:
        entry["project"] = record.project.code
        entry["ref"] = f"{record.project.code}/{record.ref}"
    return entry


def paged(answer: Answer, cursor: str | None) -> Answer:
    return answer.adding(f"More: cursor {cursor}", next_cursor=cursor) if cursor else answer


def _refuse_filters(*filters: object) -> None:
    if any(filters):
        raise Invalid("Personal memory has no filters. Leave out kind, area and needs_curation.")
