"""Pull requests, releases and webhooks, against a stand-in for GitHub's API."""

import hmac
import json
import time

import pytest
from django.test import Client
from django.utils.html import escape

from hark.server.accounts.actor import Actor
from hark.server.accounts.models import User
from hark.server.core.jobs.models import Job
from hark.server.repos.deliveries import webhook_secret
from hark.server.repos.models import Commit, Repository
from tests.cast import later, run_jobs
from tests.forge import running_forge


@pytest.fixture
def github(owner, forge):
    owner.link_url(forge.url, forge="github")
    forge.api_calls.clear()
    return forge


def names(agent, kind):
    return [each["subject"] for each in agent.call("get_repo_activity")[kind]]


def deliver(delivery, payload=None, secret=None):
    repository = Repository.objects.get()
    body = json.dumps(payload or {}).encode()
    secret = secret or webhook_secret(Actor.person(User.objects.get()), repository)
    digest = hmac.new(secret.encode(), body, "sha256").hexdigest()
    headers = {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Delivery": delivery}
    return Client().post(f"/webhooks/{repository.pk}/", body, "application/json", headers=headers)


def test_only_what_was_merged_or_published_here_is_evidence(owner, agent, github):
    merged = github.close_pull(1, "Add previews")
    cited = {
        merged: "observed",
        f"{merged}/files": "observed",
        "#1": "observed",
        github.release("v1.0"): "observed",
        github.close_pull(2, "Abandoned", merged=False): "proposed",
        github.release("v2.0", draft=True): "proposed",
        merged.replace("acme/shop", "acme/other"): "proposed",
        merged.replace("/pull/1", "/pull/11"): "proposed",
    }
    owner.sync()
    outcomes = {url: agent.write("ship", "zqclaim", evidence=[url])["acceptance"] for url in cited}
    assert outcomes == cited
    brief = agent.brief()
    assert (brief.says("Add previews"), brief.says("Version v1.0")) == (True, True)
    assert not brief.says("zqclaim")
    assert agent.search("previews")[0] == "Add previews"
    assert "Pull request 1" in owner.page("activity/?only=commits")


def test_a_request_merged_into_another_branch_has_not_shipped(owner, agent, github):
    github.close_pull(1, "Stacked", into="feature")
    owner.sync()
    assert names(agent, "pull_requests") == []


def test_waiting_evidence_arrives_and_a_withdrawn_release_leaves(owner, agent, github):
    ship = agent.write("ship", "Released", body=f"See {github.site}/acme/shop/releases/tag/v1.0.")
    github.release("v1.0")
    owner.sync()
    assert (owner.read(ship)["acceptance"], agent.search("version")) == (
        "observed",
        ["Version v1.0"],
    )
    github.releases.clear()
    owner.sync()
    assert (names(agent, "releases"), agent.search("version")) == ([], [])


def test_pages_are_followed_once_and_then_etags_answer(owner, agent, github):
    for number in range(1, 8):
        github.close_pull(number, f"Change {number}")
        github.release(f"v{number}")
    owner.sync()
    assert len(set(github.api_calls)) == 8
    github.api_calls = []
    github.not_modified = 0
    owner.sync()
    assert len(github.api_calls) == github.not_modified == 5
    github.api_calls.clear()
    github.close_pull(8, "Change 8")
    owner.sync()
    assert len(github.api_calls) == 4 + 2  # releases, and pulls back to the last one known
    assert (len(names(agent, "pull_requests")), len(names(agent, "releases"))) == (8, 7)
    github.releases.pop()
    owner.link_url(github.url)  # which keeps the forge, and syncs
    assert "Version v1" not in names(agent, "releases")


@pytest.mark.parametrize("status", [403, 429])
def test_throttling_is_obeyed_and_the_walk_resumes(owner, agent, github, status):
    for number in range(1, 6):
        github.close_pull(number, f"Change {number}")
    reset = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": int(time.time()) + 600}
    github.refusals[3] = (status, reset if status == 403 else {"Retry-After": 600})
    owner.sync()
    assert "slow down" in owner.page("settings/")
    with later(minutes=9):
        owner.sync()
    assert len(github.api_calls) == 3
    with later(minutes=11):
        owner.sync()
    assert github.api_calls[4].endswith("pulls?page=2")
    assert len(names(agent, "pull_requests")) == 5


def test_no_forge_makes_hark_wait_for_more_than_an_hour(owner, agent, github):
    github.close_pull(1, "Change")
    github.refusals[1] = (429, {"Retry-After": 10**20})
    owner.sync()
    assert "slow down" in owner.page("settings/")
    with later(minutes=61):
        owner.sync()
    assert len(names(agent, "pull_requests")) == 1


def test_releases_past_the_end_of_the_list_are_neither_an_error_nor_withdrawn(owner, agent, github):
    github.release("v1")
    owner.sync()
    for tag in ("v2", "v3"):
        github.release(tag)
    github.close_pull(1, "Change")
    github.api_calls.clear()
    github.refusals[3] = (422, {})
    owner.sync()
    assert github.api_calls[2].endswith("releases?page=2")
    assert Repository.objects.get().forge_error == ""
    assert (names(agent, "pull_requests"), len(names(agent, "releases"))) == (["Change"], 3)


def test_a_failed_first_sync_shows_its_error_in_place_of_the_invitation(owner, agent, forge):
    owner.link_url(forge.url.replace("shop", "none"))
    rule = agent.write("decision", "No prints", checks=[{"forbid": "print"}])
    run_jobs()
    error = escape(Repository.objects.get().sync_error)
    assert error
    for page in ("", "activity/?only=commits", "start/", f"records/{rule['ref']}/"):
        assert f"could not be read. {error}" in owner.page(page), page
    assert error in owner.page("review/")


def test_a_new_token_ends_the_wait(owner, github):
    github.refusals[1] = (429, {"Retry-After": 600})
    owner.sync()
    assert "slow down" in owner.page("settings/")
    owner.link_url(github.url)
    assert "slow down" not in owner.page("settings/")


def test_the_token_does_not_follow_a_link_to_another_host(owner, github, tmp_path):
    for number in range(1, 4):
        github.close_pull(number, f"Change {number}")
    with running_forge(tmp_path / "other") as other:
        github.links_to = other.site
        owner.sync()
    assert other.api_calls == []
    assert "another host" in owner.page("settings/")


def test_a_webhook_needs_its_signature_and_counts_once(github):
    assert deliver("one", secret="wrong").status_code == 403
    assert not Job.objects.exists()
    assert [deliver("one").json()["queued"] for _ in range(2)] == [True, False]
    assert Job.objects.count() == 1


def test_events_out_of_order_leave_what_the_api_says(agent, github):
    github.release("v1.0")
    published = {"action": "published", "release": github.releases.pop()}
    for delivery, payload in [("two", {**published, "action": "deleted"}), ("one", published)]:
        deliver(delivery, payload)
        run_jobs()
    assert names(agent, "releases") == []


def test_a_push_longer_than_its_payload_is_read_whole(github, checkout):
    shas = [checkout.commit(f"Change {number}") for number in range(25)]
    checkout.git("push", "origin", "main")
    deliver("one", {"after": shas[-1], "commits": [{"id": sha} for sha in shas[:20]]})
    run_jobs()
    assert Commit.objects.filter(sha__in=shas, merged=True).count() == 25
