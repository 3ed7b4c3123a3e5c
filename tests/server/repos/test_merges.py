"""Squashed and rebased work is followed to the default branch."""

import pytest

from tests.cast import exported, ok, titles


def work_on_a_branch(agent, repo, sync=lambda: None):
    repo.git("switch", "--quiet", "--create", "refunds")
    session = {"session_id": agent.brief(branch="refunds")["session_id"]}
    first = repo.commit("Begin refunds", "refunds.py")
    last = repo.commit("Finish refunds", "totals.py")
    sync()
    ship = agent.write("ship", "Refunds", evidence=[first], **session)
    agent.hand_off("Built refunds", whats_next="Review the PR\nReview the PR template", **session)
    repo.git("switch", "--quiet", "main")
    return ship, first, last


def squash(repo):
    repo.git("merge", "--squash", "refunds")
    repo.git("commit", "--quiet", "--message", "Refunds (#1)")
    return repo.git("rev-parse", "HEAD")


def rebase(repo):
    repo.git("cherry-pick", "main..refunds")
    return repo.git("rev-parse", "HEAD~")


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("merge", [squash, rebase])
@pytest.mark.many_cases
def test_a_ship_shows_the_commit_that_it_became(owner, agent, repo, merge, is_deleted):
    ship, first, _ = work_on_a_branch(agent, repo)
    repo.commit("Meanwhile")
    owner.sync()
    assert (
        agent.brief()["handoff"]["latest"]["whats_next"] == "Review the PR\nReview the PR template"
    )
    assert agent.call("list_journal_entries", kind="ship")["entries"] == []

    became = merge(repo)
    if is_deleted:
        repo.git("branch", "--delete", "--force", "refunds")
    owner.sync()
    [shown] = agent.call("list_journal_entries", kind="ship")["entries"]
    assert shown["evidence"] == [became]
    assert f"{first[:8]}</span> was merged as" in owner.page(f"records/{ship['ref']}/")
    brief = agent.brief(branch="refunds")
    assert titles(brief["suggested_next"]) == ["Review the PR template"]
    assert all(each["merged"] for each in brief["observed"])
    assert became[:8] in exported(repo)
    assert agent.write("ship", "Cited late", evidence=[first[:9]])["evidence"] == [became]


def test_other_work_on_the_same_files_is_not_taken_for_it(owner, agent, repo):
    work_on_a_branch(agent, repo)
    repo.commit("Something else", "refunds.py")
    owner.sync()
    assert agent.call("list_journal_entries", kind="ship")["entries"] == []


def test_work_that_is_done_again_after_a_revert_has_not_merged(owner, agent, repo):
    old = repo.commit("Add refunds", "refunds.py")
    repo.git("revert", "--no-edit", old)
    repo.git("switch", "--quiet", "--create", "again")
    agent.write("ship", "Again", evidence=[repo.commit("Add refunds", "refunds.py")])
    owner.sync()
    assert agent.call("list_journal_entries", kind="ship")["entries"] == []


@pytest.mark.parametrize("name", ["github", "gitlab"])
def test_the_forge_names_a_squash_that_no_patch_matches(owner, agent, checkout, forge, name):
    def push():
        checkout.git("push", "--all", "origin")
        owner.sync()

    ok(owner.link_url(forge.url, forge=name))
    _, _, last = work_on_a_branch(agent, checkout, push)
    became = checkout.commit("Refunds, with a conflict resolved", "refunds.py")
    if name == "github":
        forge.close_pull(1, "Refunds", head={"sha": last}, merge_commit_sha=became)
    else:
        forge.merge_request(1, "Refunds", sha=last, squash_commit_sha=became)
    checkout.git("branch", "--delete", "--force", "refunds")
    checkout.git("push", "origin", ":refunds")
    push()
    [shown] = agent.call("list_journal_entries", kind="ship")["entries"]
    assert shown["evidence"] == [became]
