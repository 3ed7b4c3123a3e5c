import pytest

from hark.common.text.remotes import remote_name


def propose(agent, **arguments):
    outline = {"name": "Shop", "repo": "git@git.example.com:Acme/shop.git"}
    return agent.call("propose_venture_from_project", **outline | arguments)


def test_what_an_agent_infers_is_a_draft_with_candidates(agent):
    draft = propose(
        agent,
        summary="A shop",
        conventions="Run make test",
        decisions=["Use SQLite, because it is small", {"title": "No queue", "rationale": "simple"}],
    )
    assert draft.says("one constraint that the code cannot show")
    assert draft["review_url"].endswith("/confirm/")
    candidates = agent.call("list_candidates", venture=draft["code"])["entries"]
    assert [(each["title"], each.get("rationale")) for each in candidates] == [
        *(("No queue", "simple"), ("Use SQLite", "it is small")),
        *(("Run make test", None), ("A shop", None)),
    ]
    brief = agent.brief(venture=draft["code"])
    assert (brief["identity"].endswith("(a draft)"), brief["recent_decisions"]) == (True, [])


def test_the_same_repository_gives_the_same_project(team, agent, repo):
    first = propose(agent)
    again = propose(team.person("member").agent(), repo="https://git.example.com/acme/shop/")
    assert again["code"] == first["code"]
    assert propose(agent, repo=str(repo.path))["code"] == team.code
    assert propose(team.outsider().agent())["code"] != first["code"]


def test_a_person_confirms_it_and_only_then_is_the_repository_linked(team, owner, agent, checkout):
    code = propose(agent, local_path=str(checkout.path))["code"]
    assert agent.call("get_repo_activity", venture=code)["commits"] == []
    page = f"/projects/{code}/confirm/"
    assert str(checkout.path) in owner.page(page)
    assert str(checkout.path) not in team.person("reviewer").page(page)
    owner.submit(page, name="The shop", location=str(checkout.path))
    project = agent.call("get_venture", id_or_code=code)
    assert (project["name"], project["draft"]) == ("The shop", False)
    assert agent.call("get_repo_activity", venture=code)["commits"]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://user:p@ss@Git.Example.com:8443/a/b.git?token=1", "git.example.com/a/b"),
        ("ssh://git@git.example.com:22/a/b", "git.example.com/a/b"),
        ("git.example.com/a/b", "git.example.com/a/b"),
        ("/srv/git/b", ""),
        ("../b", ""),
    ],
)
def test_a_remote_has_one_name_and_no_credentials(url, name):
    assert remote_name(url) == name


def test_a_project_that_is_linked_by_url_is_found_by_it(team, owner, agent, forge):
    owner.link_url(forge.url)
    assert propose(agent, repo="git@127.0.0.1:acme/shop.git")["code"] == team.code
