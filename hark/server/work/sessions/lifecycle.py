"""Decide which session a call belongs to. One person often runs several agents at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from hark.common import limits
from hark.common.digests import digest
from hark.common.errors import Conflict
from hark.common.text.plain import one_line
from hark.common.text.secrets import scrub
from hark.server.accounts.actor import Actor, Right
from hark.server.accounts.models import User
from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query, insert
from hark.server.projects.access import Access, as_uuid, reachable
from hark.server.projects.models import Project
from hark.server.records.writing.request import Origin, WriteRequest
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.writer import write_record
from hark.server.repos import names
from hark.server.work.models import Ending, Harness, Session, client_key


@dataclass(frozen=True, kw_only=True)
class CallInfo:
    """What a call says about itself, apart from its arguments."""

    session_id: str = ""
    conversation: str = ""
    idempotency_key: str = ""
    harness: str = ""
    checkout: Sequence[str] | None = None  # its remotes, and the name in its .hark/repo

    @property
    def names_a_session(self) -> bool:
        return bool(self.session_id or self.conversation)

    @property
    def conversation_digest(self) -> str:
        return digest(self.conversation) if self.conversation else ""


def locate(access: Access, call_info: CallInfo, *, repo: str = "", joins: bool = True) -> Access:
    """Say which repository a call is made in: by its word, its checkout, or else its session.

    Without `joins`, only a session that the call names counts.
    """
    project = access.project
    limits.check_text("repo", repo, limits.PATH)
    if not names.has_several(project):
        return access
    if repo := repo.strip():
        return replace(access, repo=names.find_by_name_or_url(project, repo).key)
    if call_info.checkout is not None:
        return replace(access, repo=names.of_checkout(project, call_info.checkout).key)
    session = for_reading(access, call_info) if joins or call_info.names_a_session else None
    return replace(access, repo=session.repo) if session else access


def find(
    actor: Actor, call_info: CallInfo, project: Project | None = None, repo: str | None = None
) -> Session | None:
    """Return the session that the call names, on any project, or else the only open one."""
    whose = _whose(actor, only=actor.only_project)
    session_id = as_uuid(call_info.session_id)
    if session_id and (named := _named.first(pk=session_id, **whose)):
        return named
    whose["project"] = project.pk if project else None
    if call_info.conversation:
        return _of_conversation.first(conversation=call_info.conversation_digest, **whose)
    if call_info.session_id:  # a wrong id must not land the call in some other agent's session
        return None
    candidates = _two_open(**_client_of(actor), **whose, repo=repo)
    return candidates[0] if len(candidates) == 1 else None


def for_brief(access: Access, call_info: CallInfo, *, branch: str) -> Session | None:
    """Begin a session, or carry on the named one. None if that one is open on another project.

    A new one is left for the caller to `store`, together with its first receipt.
    """
    project = access.project
    access.require(Right.READ)
    if not project.is_ordinary:
        return None
    session = find(access.actor, call_info, project) if call_info.names_a_session else None
    if session and session.is_open and session.project != project:
        return None
    if session and session.project == project and session.ending in ("", Ending.STOPPED):
        if access.repo not in (None, session.repo):
            session.repo = access.repo or ""
            session.save(update_fields=["repo"])
        return _resume(session, branch)
    return _new_session(access, call_info, branch)


def for_reading(access: Access, call_info: CallInfo) -> Session | None:
    session = find(access.actor, call_info, access.project, access.repo)
    return session if session and session.project == access.project else None


def bound_to(access: Access, call_info: CallInfo) -> Session | None:
    """Return the session of a write, and refuse the write if that is on another project."""
    project = access.project
    access.require(Right.PROPOSE)
    session = find(access.actor, call_info, project, access.repo) if project.is_ordinary else None
    if session and session.project != project:
        raise Conflict(
            f"This session is on {session.project.code}. Call get_agent_brief with {project.code} "
            "and this session_id, then use the session_id that it returns."
        )
    return session


def for_writing(access: Access, call_info: CallInfo) -> Session | None:
    if session := bound_to(access, call_info):
        return _resume(session)
    may_open = call_info.conversation and access.project.is_ordinary
    return open_session(access, call_info, branch="") if may_open else None


def origin(access: Access, session: Session | None, call_info: CallInfo, *, call: str) -> Origin:
    key = f"{call}:{call_info.idempotency_key}" if call_info.idempotency_key else ""
    if session is None:
        return Origin(branch=_shared_branch(access, access.actor.client), idempotency_key=key)
    # An agent with hooks may have opened a second session by a tool, and named no branch there.
    branch = session.branch or (_shared_branch(access, client="") if call == "end" else "")
    return Origin(
        session_id=session.pk,
        names_its_session=call_info.names_a_session,
        branch=branch,
        idempotency_key=key,
    )


def _shared_branch(access: Access, client: str) -> str:
    """Return the branch of the caller's open sessions, by this client or by hooks, if all agree."""
    branches = _two_open_branches(
        **_client_of(access.actor) | {"client": client},
        **_whose(access.actor, only=None),
        project=access.project.pk,
        repo=access.repo,
    )
    return branches[0] if len(branches) == 1 else ""


def as_its_agent(access: Access, session: Session) -> tuple[Access, Origin]:
    """Return the access and the origin with which Hark writes in the name of a session's agent."""
    agent = replace(access.actor, client=session.agent_name, is_person=False)
    origin = Origin(session_id=session.pk, names_its_session=True, branch=session.branch)
    return replace(access, actor=agent, repo=session.repo), origin


def write_as_agent(access: Access, session: Session, request: WriteRequest) -> WriteResult:
    agent, origin = as_its_agent(access, session)
    return write_record(agent, request, origin)


def private_origin(access: Access, call_info: CallInfo) -> Origin:
    """Return the origin of a write to personal memory or workspace rules: they have no sessions."""
    key = call_info.idempotency_key
    return Origin(idempotency_key=key and f"{access.project.pk}:{access.actor.only_project}:{key}")


def close(actor: Actor, call_info: CallInfo, *, reason: str) -> Session | None:
    """End a session without a handoff. Having none open is no error."""
    limits.check_text("reason", reason)
    session = find(actor, call_info)
    if session is None or not session.is_open:
        return None
    session.ending = Ending.CLOSED
    session.closing_note = scrub(reason).text
    session.last_seen_at = clock.now()
    session.save(update_fields=["ending", "closing_note", "last_seen_at"])
    return session


def clean_branch(branch: str) -> str:
    limits.check_text("branch", branch, limits.TITLE)
    return scrub(one_line(branch)).text.removeprefix("refs/heads/")


def _whose(actor: Actor, *, only: UUID | None) -> dict[str, object]:
    return {"user": actor.user.pk, "service": actor.service, "only": only}


def _sessions_of(user: Param, service: Param, only: Param) -> QuerySet[Session]:
    reached = reachable(user, only)
    sessions = Session.objects.filter(user=user, first_user=service, project__in=reached)
    return sessions.select_related("project")


@compiled_query
def _named(pk: Param, **whose: Param) -> QuerySet[Session]:
    return _sessions_of(**whose).filter(pk=pk)


@compiled_query
def _of_conversation(conversation: Param, project: Param, **whose: Param) -> QuerySet[Session]:
    sessions = _sessions_of(**whose).filter(conversation=conversation)
    sessions = sessions.filter(Q(ending="") | Q(project=project))
    return sessions.order_by("ending", "-started_at")[:1]  # an open one sorts first


def _open(
    client: Param, harnesses: Param, project: Param, repo: Param, **whose: Param
) -> QuerySet[Session]:
    sessions = _sessions_of(**whose).filter(Q(client=client) | Q(harness__in=harnesses), ending="")
    sessions = sessions if repo is None else sessions.filter(repo=repo)
    return sessions.filter(project=project) if project else sessions


@compiled_query
def _two_open(**whose: Param) -> QuerySet[Session]:
    return _open(**whose)[:2]


@compiled_query
def _two_open_branches(**whose: Param) -> QuerySet[Session, str]:
    return _open(**whose).values_list("branch", flat=True).distinct()[:2]


def _client_of(actor: Actor) -> dict[str, object]:
    harness = client_key(actor.client)
    return {"client": actor.client, "harnesses": [harness] if harness in Harness.values else []}


def open_session(access: Access, call_info: CallInfo, branch: str) -> Session:
    return store(access.actor, _new_session(access, call_info, branch))


def closed_session(access: Access) -> Session:
    """Store a session that no later call joins, to hold the receipt of a call without one."""
    session = _new_session(access, CallInfo(), branch="")
    session.ending = Ending.CLOSED
    return store(access.actor, session)


def store(actor: Actor, session: Session) -> Session:
    """Return the session, or the one that another call of its conversation has just opened."""
    if not session._state.adding:
        return session
    if not session.conversation:  # no other call can name it
        insert(session)
        return session
    with locking_user(actor):
        whose = {"project": session.project_id, **_whose(actor, only=session.project_id)}
        rival = _of_conversation.first(conversation=session.conversation, **whose)
        if rival and rival.is_open:
            return rival
        insert(session)
    return session


def locked(session: Session) -> Session:
    """Read the session afresh, and lock it until this transaction ends."""
    current = _locked(pk=session.pk)[0]
    current.project = session.project
    return current


@compiled_query
def _locked(pk: Param) -> QuerySet[Session]:
    return Session.objects.select_for_update().filter(pk=pk)


@contextmanager
def locking_user(actor: Actor) -> Iterator[None]:
    """Open a transaction in which no other call of this user's opens a session."""
    with transaction.atomic():
        _locked_user(pk=actor.user.pk)
        yield


@compiled_query
def _locked_user(pk: Param) -> QuerySet[User, UUID]:
    return User.objects.select_for_update(no_key=True).filter(pk=pk).values_list("pk", flat=True)


def _new_session(access: Access, call_info: CallInfo, branch: str) -> Session:
    actor = access.actor
    return Session(
        project=access.project,
        user=actor.user,
        first_user=actor.service,
        client=actor.client,
        harness=call_info.harness,
        can_write=actor.can_write,
        conversation=call_info.conversation_digest,
        branch=branch,
        repo=access.repo or "",
    )


def _resume(session: Session, branch: str = "") -> Session:
    if session.ending or branch not in ("", session.branch) or not session.was_just_seen:
        fields = {"ending": "", "last_seen_at": clock.now(), "branch": branch or session.branch}
        endings = ["", Ending.STOPPED, session.ending]  # not a handoff made since it was read
        Session.objects.filter(pk=session.pk, ending__in=endings).update(**fields)
        vars(session).update(fields)
    return session
