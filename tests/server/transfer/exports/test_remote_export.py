import pytest

from hark.server.core.jobs.models import Job
from tests.cast import later, run_due, run_jobs

BRANCH = "hark/record"


def settle(seconds=10):
    with later(seconds=seconds):
        run_jobs()


def exports(forge, branch=BRANCH):
    return int(forge.git("rev-list", "--count", "--author=Hark", branch))


def decisions(forge, branch=BRANCH):
    return forge.git("show", f"{branch}:.hark/DECISIONS.md")


@pytest.fixture
def exporting(owner, forge):
    owner.link_url(forge.url, export=True)
    settle()
    return forge


@pytest.mark.slow
def test_a_burst_makes_one_commit_which_is_not_work_and_starts_no_loop(owner, agent, exporting):
    for number in range(5):
        owner.write("decision", f"Rule{number}")
    settle()
    assert (exports(exporting), "Rule4" in decisions(exporting)) == (2, True)
    assert exports(exporting, "main") == 0
    owner.sync()
    settle(600)
    assert (exports(exporting), Job.objects.count()) == (2, 0)
    owner.write("convention", "Run the tests")
    owner.write("decision", "Rule zero", revises="D-1")
    owner.submit("records/D-2/retire/", revision=1)
    settle(700)
    owner.write("blocker", "No sandbox")
    settle(800)
    assert exporting.git("log", "-3", "--format=%s", BRANCH).splitlines() == [
        "Project record: update the plan and handoff",
        "Project record: add C-1; revise D-1; withdraw D-2",
        "Project record: add 5 rules",
    ]
    assert not agent.brief(branch=BRANCH).says("Project record:")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.many_cases
def test_the_branch_merges_cleanly_time_after_time(owner, exporting, checkout, how):
    for number in range(3):
        checkout.commit(f"Our own rule {number}", file="AGENTS.md")
        checkout.git("push", "origin", "main")
        owner.write("convention", f"Rule{number}")
        settle()
        assert "/acme/shop/compare/main...hark/record" in owner.page()
        checkout.git("fetch")
        checkout.git("merge", how, f"origin/{BRANCH}")
        checkout.git("commit", "--message=Merge the record", check=False)
        checkout.git("push", "origin", "main")
        owner.sync()
        assert "lacks the current export" not in owner.page()
    block, _, ours = checkout.read("AGENTS.md").partition("<!-- hark:end -->\n")
    assert ("Rule2" in block, ours.count("Our own rule")) == (True, 3)


def test_when_someone_pushes_first_their_work_is_built_on(owner, exporting, checkout):
    def push_first(query):
        if "receive-pack" in query:
            exporting.before_git = lambda query: None
            checkout.git("push", "origin", BRANCH)

    checkout.git("fetch")
    checkout.git("switch", BRANCH)
    theirs = checkout.commit("Their work", file="theirs.py")
    exporting.before_git = push_first
    owner.write("decision", "Use cents")
    settle()
    assert exporting.git("rev-parse", f"{BRANCH}^") == theirs
    assert "Use cents" in decisions(exporting)


def test_a_refused_push_is_shown_and_retried_with_back_off(owner, exporting):
    hook = exporting.bare / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho This branch is protected; exit 1\n")
    hook.chmod(0o755)
    owner.write("decision", "Use cents")
    for seconds in (10, 11, 13):
        with later(seconds=seconds):
            run_due()
    assert Job.objects.get(task="exports.write").failures == 2
    assert "This branch is protected" in owner.page()
    hook.unlink()
    settle(60)
    assert "Use cents" in decisions(exporting)
    assert "protected" not in owner.page()


def test_an_empty_repository_waits_for_its_first_commit(owner, forge, checkout):
    forge.git("update-ref", "-d", "refs/heads/main")
    owner.link_url(forge.url, export=True)
    settle()
    assert (forge.git("for-each-ref"), "no commit to build on" in owner.page()) == ("", True)
    checkout.git("push", "origin", "main")
    settle(200)
    assert exports(forge) == 1


def test_the_default_branch_can_take_the_export_through_a_link(owner, forge, checkout):
    checkout.commit("Our rules", file="CLAUDE.md")
    (checkout.path / "AGENTS.md").symlink_to("CLAUDE.md")
    checkout.git("add", "--all")
    checkout.git("commit", "--message=Link")
    checkout.git("push", "origin", "main")
    owner.link_url(f"file://{forge.bare}", export=True, export_branch="main")
    settle()
    assert forge.git("show", "main:AGENTS.md") == "CLAUDE.md"
    assert forge.git("show", "main:CLAUDE.md").endswith("<!-- hark:end -->\n\n# Our rules")
    assert "lacks the current export" not in owner.page()


@pytest.mark.slow
def test_what_a_force_push_removed_is_never_offered_back(owner, exporting, checkout):
    checkout.commit("A leak", file="secret.env")
    checkout.git("push", "origin", "main")
    owner.write("decision", "One")
    settle()
    checkout.git("push", "--force", "origin", "main^:main")
    owner.write("decision", "Two")
    settle()
    page = owner.page()
    assert ("delete that branch" in page, "Compare and merge" in page) == (True, False)

    exporting.git("branch", "-D", BRANCH)
    settle(200)
    assert "Two" in decisions(exporting)
    assert "secret.env" not in exporting.git("ls-tree", BRANCH)


def test_a_persons_text_on_the_export_branch_is_kept(owner, exporting, checkout):
    checkout.git("fetch")
    for branch in (BRANCH, "main"):
        checkout.git("switch", branch)
        checkout.commit(f"Written on {branch}", file="AGENTS.md")
        checkout.git("push", "origin", branch)
    owner.write("convention", "Use tabs")
    settle()
    agents = exporting.git("show", f"{BRANCH}:AGENTS.md")
    assert (f"Written on {BRANCH}" in agents, "Use tabs" in agents) == (True, True)


def test_a_branch_that_is_deleted_unmerged_comes_back(owner, exporting):
    exporting.git("branch", "-D", BRANCH)
    owner.sync()
    assert exports(exporting) == 1


def test_a_new_agents_md_names_the_claude_md_that_it_hides(owner, forge, checkout):
    checkout.commit("Our rules", file="CLAUDE.md")
    checkout.git("push", "origin", "main")
    owner.link_url(forge.url, export=True, export_branch="main")
    settle()
    assert "own instructions are in CLAUDE.md" in forge.git("show", "main:AGENTS.md")
