"""Repositories that git keeps in another way: reftable, SHA-256 and partial clones."""

import subprocess

import pytest

from hark.server.repos.models import Commit
from tests.cast import exported, later, ok, run_jobs
from tests.repo import Repo

QUIET = {"checks": [{"forbid": r"print\("}], "scope_paths": ["src/**"]}


def has_reftable():
    return b"ref-format" in subprocess.run(["git", "init", "-h"], capture_output=True).stdout


@pytest.mark.skipif(not has_reftable(), reason="reftable came with git 2.45")
class TestReftable:
    @pytest.fixture
    def checkout(self, tmp_path):
        return Repo(tmp_path / "repo", "--ref-format=reftable")

    def test_the_hooks_know_the_branch_and_the_agents_own_commits(self, owner, machine, checkout):
        owner.write("decision", "Stay quiet", **QUIET)
        checkout.git("switch", "--create", "refunds")
        talk = machine.conversation()
        talk.start()
        checkout.commit_all("Be loud", {"src/loud.py": "print(1)\n"})
        assert "src/loud.py:1" in talk.stop()
        assert "refunds" in owner.page("activity/?only=sessions")

    def test_an_export_waits_for_a_revert(self, owner, repo):
        first = repo.commit("One")
        repo.commit("Two")
        repo.git("revert", first, check=False)
        owner.write("decision", "Use cents")
        assert "Use cents" not in exported(repo)


def test_a_sha256_remote_is_mirrored_and_exported_to(owner, agent, tmp_path):
    source = Repo(tmp_path / "source", "--object-format=sha256")
    source.git("switch", "--detach")
    sha = source.git("rev-parse", "main")
    owner.write("decision", "Use cents")
    ok(owner.link_url(f"file://{source.path}", export=True, export_branch="main"))
    with later(seconds=10):
        assert owner.sync()["sync_error"] is None
    assert Commit.objects.filter(sha=sha).exists()
    assert "Use cents" in source.git("show", "main:.hark/DECISIONS.md")
    assert agent.write("ship", "Started", evidence=[sha])["label"] == "Observed"


def test_the_tip_that_is_ahead_is_read_whatever_its_date(owner, checkout):
    checkout.git("update-ref", "refs/remotes/origin/main", "main")
    checkout.commit_all("Be loud", {"src/a.py": "print(1)\n"})
    checkout.backdate()
    owner.link(checkout)
    rule = owner.write("decision", "Stay quiet", **QUIET)
    run_jobs()
    assert "1 line breaks it today" in owner.page(f"records/{rule['ref']}/")


@pytest.fixture(params=["tree:0", "blob:none"])
def partial(request, tmp_path, checkout):
    """It has fetched a commit that it has not checked out, and made one of its own."""
    checkout.git("config", "uploadpack.allowFilter", "true")
    checkout.commit_all("Be loud", {"src/a.py": "print(1)\n", "src/gone.py": ""})
    checkout.commit_all("Be quiet", {"src/a.py": "log(1)\n", "src/gone.py": None})
    checkout.commit_all("Explain", {"AGENTS.md": "# Style\nUse tabs.\n"})
    clone = Repo.__new__(Repo)
    clone.path = tmp_path / "partial"
    checkout.git("clone", f"--filter={request.param}", checkout.path.as_uri(), clone.path)
    clone.commit_all("Work here", {"src/b.py": "print(2)\n"})
    checkout.commit_all("Work elsewhere", {"src/c.py": "log(3)\n"})
    checkout.backdate()  # of two tips that have diverged, the newer is tried
    clone.git("fetch")
    return clone


def test_a_partial_clone_is_read_as_far_as_it_goes(owner, agent, partial):
    before = partial.git("count-objects", "-v")
    owner.link(partial)
    rule = owner.write("decision", "Stay quiet", **QUIET)
    assert "Stay quiet" in exported(partial)
    assert owner.sync()["sync_error"] is None
    commits = dict(Commit.objects.values_list("subject", "paths"))
    assert (len(commits), commits["Work here"]) == (6, ["src/b.py"])
    run_jobs()
    page = owner.page(f"records/{rule['ref']}/")
    assert "It would have flagged 1 of the last" in page
    assert "src/b.py:1" in page
    assert partial.git("count-objects", "-v") == before


def test_the_command_lets_git_fetch_what_a_partial_clone_lacks(team, owner, machine, partial):
    owner.write("decision", "Stay quiet", **QUIET)
    machine.folder = partial.path
    machine.join(team.code)
    assert "src/a.py" in machine.hark("check", "--history", "10")
