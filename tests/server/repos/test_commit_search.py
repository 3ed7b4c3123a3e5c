import pytest

from hark.server.core.jobs import outbox
from hark.server.core.jobs.names import Task
from hark.server.repos.models import CommitsWithTerm
from tests.cast import run_jobs


@pytest.fixture
def history(owner, repo):
    repo.commit_all("Cache the invoices in Redis", {"billing/cache.py": "1"})
    repo.commit_all('Revert "Cache the invoices in Redis"', {"billing/cache.py": "2"})
    repo.commit_all("Stop the task modal spinning after a save", {"web/Modal.tsx": "1"})
    repo.commit_all("Réparer les 100% de remise", {"web/été/remise.ts": "1"})
    for number in range(7):
        repo.commit_all(f"Fix the task list, part {number}", {"web/List.tsx": str(number)})
    owner.link(repo, export=False)


def found(agent, **arguments):
    return [each["subject"][:9] for each in agent.call("get_repo_activity", **arguments)["commits"]]


def test_commits_are_found_by_words_and_paths(history, agent):
    assert found(agent, query="the modals spin") == ["Stop the "]
    assert found(agent, query="task modal", limit=2) == ["Stop the ", "Fix the t"]
    assert found(agent, query="réparer") == found(agent, paths=["web/été"]) == ["Réparer l"]
    assert found(agent, paths=["bill*/*.{py,go}"]) == ['Revert "C', "Cache the"]
    assert found(agent, paths=["web/Modal.tsx"], query="task") == ["Stop the "]
    assert found(agent, paths=["billing"], query="modal") == found(agent, query="%") == []


def test_commits_that_an_earlier_release_indexed_are_indexed_again(owner, agent, checkout):
    checkout.commit("भुगतान")
    owner.link(checkout, export=False)
    CommitsWithTerm.objects.filter(term="भुगतान").update(term="गत")
    outbox.enqueue(Task.RENEW_INDEX, 0)
    run_jobs()
    assert (found(agent, query="भुगतान"), found(agent, query="गत")) == (["भुगतान"], [])


@pytest.mark.parametrize(
    "asked", [{"task": "Fix task modal spinning"}, {"task": "Tidy up", "paths": ["web/Modal.tsx"]}]
)
def test_a_brief_leads_with_the_commit_that_bears_on_the_task(history, agent, asked):
    assert "modal" not in agent.brief().text
    observed = agent.brief(**asked)["observed"]
    assert observed[0]["subject"] == "Stop the task modal spinning after a save"
    assert observed[1]["subject"] == "Fix the task list, part 6"


def test_a_revert_is_told_in_place_of_what_it_took_back(history, agent):
    subjects = [each["subject"] for each in agent.brief(task="Put invoices in Redis")["observed"]]
    assert [each for each in subjects if "Redis" in each] == [
        'Revert "Cache the invoices in Redis"'
    ]
