import shutil

import pytest

from hark.server.repos.git import Git, GitError
from hark.server.repos.models import Commit, Repository
from tests.cast import ok, run_jobs
from tests.races import interrupted
from tests.repo import Repo


def subjects(agent, **arguments):
    return [each["subject"] for each in agent.call("get_repo_activity", **arguments)["commits"]]


def test_commits_and_tags_are_observed_work(owner, agent, repo):
    sha = repo.commit("Add prévisualisation")
    repo.git("tag", "--annotate", "--message=First", "v1.0")
    activity = agent.call("get_repo_activity")
    assert subjects(agent) == ["Add prévisualisation", "Start the project"]
    assert activity["tags"] == [{"name": "v1.0", "sha": sha}]
    assert subjects(agent, since="2999-01-01") == []
    assert "Add prévisualisation" in owner.page("activity/?only=commits")


def test_commits_without_files_or_a_subject_are_read_too(agent, repo):
    repo.git("commit", "--allow-empty", "--allow-empty-message", "--message=")
    repo.commit("/Looks like a header", file="odd\nname")
    assert subjects(agent) == ["/Looks like a header", "", "Start the project"]
    assert Commit.objects.first().paths == ["odd\nname"]


def test_a_secret_in_a_subject_is_not_copied(agent, repo):
    repo.commit("Set DB_PASSWORD=hunter2")
    assert subjects(agent)[0] == "Set DB_PASSWORD=[redacted]"


@pytest.mark.parametrize("pruned", [False, True])
def test_a_commit_that_was_reset_away_is_neither_work_nor_evidence(owner, agent, repo, pruned):
    sha = repo.commit("A mistake")
    owner.sync()
    repo.git("reset", "--hard", "HEAD^")
    if pruned:
        repo.git("reflog", "expire", "--expire=now", "--all")
        repo.git("gc", "--prune=now")
    assert subjects(agent) == ["Start the project"]
    assert agent.write("ship", "Done", evidence=[sha])["acceptance"] == "proposed"


def test_the_default_branch_does_not_follow_the_checkout(owner, checkout):
    checkout.git("branch", "--move", "trunk")
    owner.link(checkout)
    checkout.git("switch", "--create", "feature")
    checkout.commit("Unfinished")
    assert owner.sync()["default_branch"] == "trunk"


def test_an_empty_repository_can_be_linked(owner, agent, checkout):
    checkout.git("update-ref", "-d", "refs/heads/main")
    owner.link(checkout)
    assert (subjects(agent), owner.sync()["sync_error"]) == ([], None)


def test_linking_another_repository_forgets_the_first_ones_work(owner, agent, repo, tmp_path):
    repo.commit("Only in the first")
    owner.sync()
    owner.link(Repo(tmp_path / "second"))
    assert "Only in the first" not in subjects(agent)


def test_a_sync_does_not_pass_for_one_of_a_repository_that_was_linked_meanwhile(
    team, owner, agent, repo, tmp_path
):
    def link_the_second():
        body = {"location": str(Repo(tmp_path / "second").path), "export": False}
        ok(owner.api("put", f"projects/{team.code}/repo/", body))

    repo.commit("Only in the first")
    with interrupted(after="hark.server.repos.sync._Sync.run", by=link_the_second):
        ok(owner.api("post", f"projects/{team.code}/repo/sync/"))
    assert Repository.objects.values_list("refs", "synced_at").get() == (None, None)
    run_jobs()
    assert subjects(agent) == ["Start the project"]


def test_a_repository_that_has_gone_is_reported_and_agents_carry_on(owner, agent, repo):
    shutil.rmtree(repo.path)
    assert "No such file" in owner.sync()["sync_error"]
    assert "cannot be read" in owner.page()
    assert agent.write("ship", "Done", evidence=["abc1234"])["status"] == "candidate"
    assert agent.call("get_repo_activity").says("may be stale")


def test_a_missing_git_is_reported_by_whichever_command_comes_first(checkout, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GitError, match="could not be started"):
        Git(checkout.path).with_trees(["HEAD"])


class TestLinking:
    def link(self, person, location, code=None):
        body = {"location": str(location), "export": False}
        return person.api("put", f"projects/{code or person.team.code}/repo/", body)

    def test_only_the_administrator_links_a_path(self, team, checkout):
        refusal = self.link(team.person("owner"), checkout.path)
        assert refusal.status_code == 403
        assert "administrator" in refusal.json()["detail"]

    @pytest.mark.parametrize(
        ("location", "cause"),
        [
            ("relative/path", "full path"),
            ("--upload-pack=x", "full path"),
            ("{tmp}/missing", "no such folder"),
            ("{tmp}", "not the top folder of a git checkout"),
        ],
    )
    def test_a_bad_location_is_refused_with_its_cause(self, owner, tmp_path, location, cause):
        refusal = self.link(owner, location.format(tmp=tmp_path))
        assert refusal.status_code == 400
        assert cause in refusal.json()["detail"]

    def test_a_repository_has_one_project(self, owner, repo):
        other = owner.api("post", "projects/", {"name": "Other"}).json()["code"]
        assert "Another project" in self.link(owner, repo.path, other).json()["detail"]
        owner.submit("settings/unlink/")
        assert self.link(owner, repo.path, other).status_code == 200


def test_a_deleted_projects_folder_can_be_linked_before_its_rows_are_gone(owner, repo):
    owner.submit("settings/delete/", code=owner.team.code)
    owner.team.code = owner.api("post", "projects/", {"name": "Again"}).json()["code"]
    owner.link(repo)
    assert owner.agent().call("get_repo_activity").says("Start the project")
