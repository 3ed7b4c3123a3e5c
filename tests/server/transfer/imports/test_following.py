"""What a commit changes in an imported file is proposed, and one verdict accepts it."""

import random
import re

import pytest

from hark.common.formats import importable
from hark.server.projects.models import Project
from hark.server.records.models import Record, Revision
from hark.server.transfer.imports.following import staging
from hark.server.transfer.imports.models import Batch
from tests.cast import exported, ok, run_jobs
from tests.server.transfer.imports.samples import INSTRUCTIONS, adr

JAVA = "docs/adr/0001-language.md"
FILES = {"AGENTS.md": INSTRUCTIONS, JAVA: adr("Language", decision="We write Java.")}
SPACES = INSTRUCTIONS.replace("with tabs", "with spaces")
GO = adr("Language", decision="We write Go.")


def import_the_repository(owner, code=None):
    owner.submit(f"/projects/{code or owner.team.code}/imports/", repository="")
    run_jobs()
    owner.accept_batch({"batch": Batch.objects.latest("created_at").pk})


@pytest.fixture
def merge(owner, checkout):
    """The files are imported and in force. This commits more, and syncs."""

    def merge(files, subject="Change the rules"):
        sha = checkout.commit_all(subject, files)
        owner.sync()
        return sha

    owner.link(checkout, export=False)
    merge(FILES)
    import_the_repository(owner)
    return merge


def edit_in_hark(owner, ref, **fields):
    ok(owner.api("post", f"projects/{owner.team.code}/records/", {"revises": ref, **fields}))


def pending():
    revisions = Revision.objects.pending().order_by("record__kind", "record__number")
    return [f"{'-' * each.retires}{each.record.ref}" for each in revisions]


def in_force(code=None):
    records = Record.objects.in_force().filter(**{"project__code": code} if code else {})
    fields = ("source", "title", "body", "scope_paths")
    return sorted(records.values_list(*(f"revision__{name}" for name in fields)))


def test_a_commit_is_one_card_with_each_diff(owner, agent, merge):
    sections = SPACES.partition("## Commit")[0] + "## Reviews\n\nAsk for two.\n"
    sha = merge({"AGENTS.md": sections, JAVA: GO, "docs/adr/0002-queue.md": adr("Queue")})

    assert pending() == ["C-1", "-C-2", "C-3", "D-1", "D-2"]
    page = owner.open("review/")
    assert page.text.count("<article") == 1
    assert f"{sha[:8]}</span> by <bdi>Test Author</bdi>" in page
    assert "<del>Java</del><ins>Go</ins>" in page
    assert "It was removed from AGENTS.md." in page
    assert agent.read("D-1")["pending"]["provenance"]["commit"] == sha
    assert "We write Java." in str(in_force())

    assert "Accepted 5 changes." in page.press("Accept all 5")
    assert [title for _, title, *_ in in_force()] == ["Indentation", "Reviews", "Language", "Queue"]
    assert (agent.brief()["conventions"], agent.brief()["outdated"]) == ([], [])


def test_meanwhile_a_rule_is_told_with_the_fact_and_a_dropped_one_is_not_newly_told(
    owner, agent, machine, merge
):
    machine.conversation().start()
    merge({"AGENTS.md": SPACES.partition("## Commit")[0], JAVA: GO})

    brief = agent.brief()
    assert (brief["conventions"], brief["outdated"]) == ([], [])
    assert brief["recent_decisions"][0]["source_changed"]
    for text in (brief.text, agent.call("context_search", query="Java").text):
        assert "the repository has since changed it" in text
    talk = machine.conversation("cursor", "two")
    talk.start()
    assert "has since changed it" in talk.prompt("Which language do we write, Java?")
    files = ok(agent.api("get", f"projects/{owner.team.code}/files/"))["files"]
    assert "tabs" not in files["AGENTS.md"]

    owner.open("review/").press("Reject", reason="Keep them")

    brief = agent.brief()
    assert {rule["ref"] for rule in brief["conventions"]} == {"C-1", "C-2"}
    assert "has since changed" not in brief.text
    merge({"AGENTS.md": SPACES.partition("## Commit")[0] + "## Other\n\nMore.\n"})
    assert pending() == ["C-3"]


def test_a_newer_commit_replaces_an_older_one_and_a_revert_withdraws_it(owner, agent, merge):
    merge({JAVA: GO, "docs/adr/0002-queue.md": adr("Queue"), "AGENTS.md": None})
    merge({JAVA: adr("Language", decision="We write Rust.")})
    assert Record.objects.get(key=JAVA).pending.body == "We write Rust."

    merge(FILES | {"docs/adr/0002-queue.md": None})
    assert pending() == []
    assert "since changed" not in agent.brief().text
    assert agent.brief()["conventions"] == []

    merge({JAVA: GO, "docs/adr/0002-queue.md": adr("Queue")})
    assert pending() == ["D-1", "D-2"]


def test_a_change_waits_behind_an_agents_proposal(owner, agent, merge):
    theirs = agent.call("add_journal_entry", revises="D-1", keywords=["jvm"])
    merge({JAVA: GO})

    assert Record.objects.get(key=JAVA).pending.keywords == ["jvm"]
    assert "A commit has changed its source too." in owner.page("review/")
    assert "has since changed it" in agent.brief().text

    owner.accept(theirs)
    owner.sync()
    owner.open("review/").press("Accept")
    rule = agent.read("D-1")
    assert (rule["body"], rule["keywords"]) == ("We write Go.", ["jvm"])


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("edit", "change", "why"),
    [
        ({"body": "We write Java 21."}, GO, "replace what was written in Hark"),
        ({"checks": [{"forbid": "func "}]}, None, "end a check"),
        ({"checks": [{"forbid": "func "}]}, adr("Language", "Deprecated"), "end a check"),
    ],
)
def test_what_is_reviewed_alone(owner, merge, edit, change, why):
    edit_in_hark(owner, "D-1", **edit)
    merge({JAVA: change, "AGENTS.md": SPACES})

    page = owner.open("review/")
    assert re.search(f"reviewed alone: [^<]*{why}", page.text)
    page.press("Accept")
    assert pending() == ["D-1" if change == GO else "-D-1"]


def test_a_proposal_that_an_edit_in_hark_overtook_gives_way_to_the_files_next_version(
    owner, agent, merge
):
    rust = adr("Language", decision="We write Rust.")
    merge({JAVA: GO, "AGENTS.md": SPACES.replace("imperative", "past")})
    for ref in ("D-1", "C-1", "C-2"):
        edit_in_hark(owner, ref, keywords=["style"])

    merge({"AGENTS.md": INSTRUCTIONS.partition("## Commit")[0]})
    assert agent.import_files({JAVA: rust})["skipped"] == []

    assert pending() == ["-C-2", "D-1"]
    proposal = Record.objects.get(key=JAVA).pending
    assert (proposal.body, proposal.keywords) == ("We write Rust.", ["style"])
    assert proposal.import_items.get().doubt == ""


def test_paths_given_in_hark_outlast_a_change_of_text_and_a_directive_is_not_dropped_unread(
    owner, merge
):
    edit_in_hark(owner, "C-1", scope_paths=["src/**"], directive="Tabs, always.")
    merge({"AGENTS.md": SPACES})

    assert Revision.objects.pending().get().scope_paths == ["src/**"]
    assert "would replace what was written in Hark: directive" in owner.page("review/")


def test_a_section_that_two_files_share_stays_one_rule_when_both_change(merge):
    merge({".cursorrules": INSTRUCTIONS})
    merge({".cursorrules": SPACES, "AGENTS.md": SPACES})
    assert pending() == ["C-1"]


def test_a_fetch_does_not_undo_a_commit_that_is_not_yet_pushed(owner, checkout, merge):
    fork = checkout.git("rev-parse", "HEAD")
    merge({"docs/adr/0002-queue.md": adr("Queue")})
    checkout.git("switch", "--detach", fork)
    checkout.commit_all("Theirs", {JAVA: GO})
    checkout.git("commit", "--amend", "--no-edit", GIT_COMMITTER_DATE="2099-01-01T00:00:00Z")
    checkout.git("update-ref", "refs/remotes/origin/main", "HEAD")
    owner.sync()
    assert pending() == ["D-2"]

    checkout.git("rebase", "origin/main", "main")
    owner.sync()
    assert pending() == ["D-1", "D-2"]


def test_a_move_keeps_the_record(owner, agent, merge):
    moved = "decisions/0001-our-language.md"
    merge({JAVA: None, moved: FILES[JAVA], "AGENTS.md": None, "api/AGENTS.md": INSTRUCTIONS})
    assert pending() == ["C-1", "C-2", "D-1"]
    owner.open("review/").press("Accept all 3")
    assert (agent.read("C-1")["scope_paths"], agent.read("D-1")["source"]) == (["api/**"], moved)

    merge({moved: None})
    merge({JAVA: FILES[JAVA]})
    merge({JAVA: GO})
    assert pending() == ["D-1"]


def test_a_supersession_becomes_history_from_either_page(owner, agent, merge):
    old = adr("Language", "Superseded by [2](0002-go.md)", decision="We write Java.")
    merge({JAVA: old, "docs/adr/0002-go.md": adr("Go", decision="We write Go.")})

    page = owner.open("records/D-1/")
    assert "accepting this takes it out of force" in page
    page.press("Accept")
    owner.open("review/").press("Accept")

    assert agent.read("D-1")["superseded_by_ref"] == "D-2"
    assert "Java" not in str(in_force())


def test_a_decision_that_returns_is_the_successor_of_the_one_that_had_replaced_it(
    owner, agent, merge
):
    go = "docs/adr/0002-go.md"
    merge({JAVA: adr("Language", "Superseded by [2](0002-go.md)"), go: adr("Go")})
    owner.open("review/").press("Accept all 2")

    merge({JAVA: FILES[JAVA], go: adr("Go", "Superseded by [1](0001-language.md)")})
    owner.open("records/D-2/").press("Accept")

    assert agent.read("D-2")["superseded_by_ref"] == "D-3"


def test_what_changes_no_rule_proposes_nothing(owner, merge, repo):
    owner.write("convention", "Name things plainly")
    exported(repo)
    merge({"README.md": "# Hello\n", "docs/adr/README.md": "# Index\n\n- one\n"}, "Export")
    first, second = repo.read("AGENTS.md").partition("## Commit")[::2]
    merge({"AGENTS.md": first.replace("## Indent", f"## Commit{second}\n## Indent")}, "Reorder")

    assert (pending(), Batch.objects.filter(way="commit").count()) == ([], 0)


def test_only_what_was_imported_is_followed_and_what_comes_beside_it(owner, agent, repo):
    left_out = "docs/adr/0002-left-out.md"
    repo.commit_all("Add", FILES | {left_out: adr("Left out")})
    owner.sync()
    owner.accept_batch(agent.import_files({JAVA: FILES[JAVA]}))

    changes = {"AGENTS.md": SPACES, left_out: adr("Changed"), "other/adr/0001-a.md": adr("A")}
    repo.commit_all("Change", changes | {"docs/adr/0003-queue.md": adr("Queue")})
    owner.sync()

    assert [each.title for each in Revision.objects.pending()] == ["Queue"]


def test_an_upload_is_followed_where_its_text_shows_which_file_it_was(owner, repo):
    repo.commit_all("Add", FILES)
    owner.sync()
    owner.accept_batch(owner.import_files({"adr/0001-language.md": FILES[JAVA]}))

    repo.commit_all("Change", {JAVA: GO})
    owner.sync()

    assert pending() == ["D-1"]


def test_a_file_from_an_unmerged_branch_is_followed_once_it_lands(owner, agent, checkout, merge):
    checkout.git("switch", "--create", "topic")
    branch = {"AGENTS.md": f"## Reviews\n\nAsk for two.\n\n{INSTRUCTIONS}", "adr/9.md": adr("Nine")}
    checkout.commit_all("On a branch", branch)
    owner.accept_batch(agent.import_files(branch))
    checkout.git("switch", "main")
    merge({"AGENTS.md": INSTRUCTIONS.replace("imperative", "past tense")})
    assert pending() == ["C-2"]

    checkout.git("merge", "--no-ff", "--strategy-option=theirs", "-m", "Merge", "topic")
    owner.sync()
    assert pending() == ["C-2"]
    merge({"adr/9.md": adr("Nine", decision="Otherwise.")})
    assert pending() == ["C-2", "D-2"]


def test_what_drifted_before_the_link_and_a_rewritten_history_are_caught_up(owner, agent, checkout):
    checkout.commit_all("Add", FILES)
    owner.accept_batch(agent.import_files(FILES))
    checkout.commit_all("Change", {JAVA: GO})
    checkout.git("commit", "--amend", "--no-edit", GIT_COMMITTER_DATE="2099-01-01T00:00:00Z")
    owner.link(checkout, export=False)
    assert pending() == ["D-1"]

    checkout.git("reset", "--hard", "HEAD^")
    owner.sync()
    assert pending() == []


@pytest.mark.many_cases
@pytest.mark.parametrize("is_restored", [False, True])
def test_a_new_link_goes_on_where_the_last_one_stopped(
    team, owner, agent, checkout, merge, is_restored
):
    def commit_later(files):
        checkout.commit_all("Change", files)
        checkout.git("commit", "--amend", "--no-edit", GIT_COMMITTER_DATE="2099-01-01T00:00:00Z")

    commit_later({JAVA: GO, "docs/adr/0002-queue.md": adr("Queue")})
    owner.sync()
    owner.reject(agent.read("D-1"))
    owner.accept(agent.read("D-2"))
    owner.submit("settings/unlink/")
    commit_later({"docs/adr/0002-queue.md": None})
    if is_restored:
        owner.restore(agent.archive())
        team.code = Project.objects.last().code

    owner.link(checkout, export=False)
    assert pending() == ["-D-2"]


def test_a_revert_withdraws_a_retirement_that_came_with_an_archive(
    team, owner, agent, checkout, merge
):
    merge({JAVA: None})
    owner.submit("settings/unlink/")
    owner.restore(agent.archive())
    team.code = Project.objects.last().code
    owner.link(checkout, export=False)
    assert "pending" in agent.read("D-1")

    merge(FILES, "Revert")
    assert "pending" not in agent.read("D-1")


def test_a_change_that_waited_is_proposed_after_the_first_owner_has_left(team, owner, agent, merge):
    theirs = agent.call("add_journal_entry", revises="D-1", keywords=["jvm"])
    merge({JAVA: None})
    successor = team.person("owner")
    owner.user.memberships.all().delete()

    successor.accept(theirs)
    successor.sync()
    assert pending() == ["-D-1"]


def test_a_sync_reads_only_the_files_that_changed(owner, merge, monkeypatch):
    read = []

    def read_file(path, *rest):
        read.append(path)
        return importable.read_file(path, *rest)

    monkeypatch.setattr(staging, "read_file", read_file)
    owner.sync()
    merge({JAVA: GO, "app.py": "print(1)\n"})

    assert read == [JAVA, JAVA]


def test_an_archive_keeps_a_commits_proposal(owner, agent, merge):
    sha = merge({JAVA: GO})
    owner.restore(agent.archive())

    restored = Record.objects.exclude(project__code=owner.team.code).get(kind="decision")
    assert (restored.pending.source_commit, restored.source_changed) == (sha, True)


def changed(files, chance):
    """Return the files after one random change to a record or a section."""
    files = dict(files)
    word = f"word{chance.randrange(10**6)}"
    records = sorted(path for path in files if "adr/" in path)
    path = chance.choice(records) if records else None
    number = f"{chance.randrange(1, 9999):04}"
    agents = chance.choice([path for path in files if path.endswith("AGENTS.md")] or ["AGENTS.md"])
    sections = re.findall(r"(?ms)^## .*?(?=^## |\Z)", files.get(agents, ""))
    at = chance.randrange(len(sections) + 1)
    match chance.randrange(11) if path else 0:
        case 0 | 1:
            files[f"docs/adr/{number}-{word}.md"] = adr(f"Use {word}", decision=f"Keep {word}.")
        case 2:
            files[path] = files[path].replace("Keep ", f"Keep {word} ")
        case 3:
            status = chance.choice(["Accepted", "Accepted", "Deprecated", "Rejected", "Proposed"])
            files[path] = re.sub(r"(?<=## Status\n\n)\w+", status, files[path])
        case 4:
            files[f"{chance.choice(['docs', 'old'])}/adr/{number}-{word}.md"] = files.pop(path)
        case 5:
            del files[path]
        case 6 | 7:
            sections.insert(at, f"## {chance.choice(['Tests', word])}\n\nMind {word}.\n\n")
        case 8:
            sections[at : at + 1] = []
        case 9:
            old, new = chance.choice([("Mind", f"Mind {word}"), ("## ", f"## {word} ")])
            sections[at : at + 1] = [text.replace(old, new) for text in sections[at : at + 1]]
        case 10:
            files.pop(agents, None)
            agents = chance.choice(["AGENTS.md", "api/AGENTS.md"])
    return files | {agents: "".join(sections)}


def accept_each_commit(owner):
    while "/inbox/commit/" in (page := owner.open("review/")):
        label = re.search(r'data-key="a">(Accept[^<]*)', page.text.partition("<article")[2])[1]
        assert page.press(label).status == 200


MORE_SEEDS = [pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 20)]


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.slow), *MORE_SEEDS])
def test_any_history_ends_where_a_fresh_import_of_its_tip_does(owner, checkout, seed):
    chance = random.Random(seed)
    owner.link(checkout, export=False)
    import_the_repository(owner)
    history = [{}]
    for _ in range(20):
        files = chance.choice(history[-4:]) if chance.random() < 0.15 else history[-1]
        for _ in range(chance.randrange(1, 4)):
            files = changed(files, chance)
        checkout.commit_all("Change", dict.fromkeys(history[-1]) | files)
        history.append(files)
        if chance.random() < 0.6:
            owner.sync()
        if chance.random() < 0.6:
            accept_each_commit(owner)
    owner.sync()
    accept_each_commit(owner)

    owner.submit("settings/unlink/")
    code = ok(owner.api("post", "projects/", {"name": "Fresh"}))["code"]
    link = {"location": str(checkout.path), "export": False}
    ok(owner.api("put", f"projects/{code}/repo/", link))
    import_the_repository(owner, code)
    assert in_force(owner.team.code) == in_force(code) != []
