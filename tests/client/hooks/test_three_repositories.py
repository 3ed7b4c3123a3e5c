"""A team with one product in three repositories and one company rule, through the hooks."""

import re

import pytest

from hark.server.projects.models import Project
from tests.cast import exported, ok, run_jobs
from tests.machine import Machine
from tests.repo import Repo

COMPANY = "Never log card numbers"


def edit(talk, machine, text, path="src/cart.ts"):
    return talk.before_tool("Write", {"file_path": str(machine.folder / path), "content": text})


@pytest.mark.slow
def test_each_checkout_gets_its_own_rules_and_all_get_the_workspaces(team, owner, server, tmp_path):
    token = owner.agent(name="Laptop").token
    repos = {name: Repo(tmp_path / name) for name in ("api", "web", "infra", "shop")}
    for name in ("api", "web"):
        repos[name].git("remote", "add", "origin", f"git@example.test:acme/{name}.git")
    shop = ok(owner.api("post", "projects/", {"name": "Shop"}))["code"]
    owner.link(repos["api"])
    owner.add_repository("shop", repos["shop"], code=shop)

    machines = {name: Machine(tmp_path / "home", repo.path) for name, repo in repos.items()}
    machines["api"].sign_in(server.url, token)
    for name, machine in machines.items():
        code = shop if name == "shop" else team.code
        said = machine.hark("init", "--project", code, "--harness", "claude-code", "--yes")
        links = re.findall(r"http\S+/settings/repositories/new/\S+", said)
        assert len(links) == (name in ("web", "infra"))
        for link in links:
            assert f'value="{name}"' in owner.page(link.removeprefix("http://testserver"))
            owner.submit(
                "settings/repositories/new/", name=name, location=repos[name].path, export="on"
            )
    assert [name for name, repo in repos.items() if (repo.path / ".hark/repo").exists()] == [
        "infra"
    ]

    own = {"scope_paths": ["src/**"]}
    owner.write("decision", "The api has no floats", checks=[{"forbid": "float"}], **own)
    machines["web"].hark(
        "propose", "The web has no jQuery", "--path=src/**", '--check={"forbid": "jQuery"}'
    )
    owner.submit("records/D-2/accept/", revision=1)
    company = owner.agent().write(
        "convention", COMPANY, checks=[{"forbid": "log.card"}], workspace_wide=True
    )
    owner.accept(company)

    refusing = {"api": ["float", "log(card)"], "web": ["jQuery", "log(card)"]}
    for name, machine in machines.items():
        talk = machine.conversation(name=name)
        brief = talk.start()
        told = [each in brief for each in ("no floats", "no jQuery", COMPANY)]
        assert told == [name == "api", name == "web", True]
        refused = [each for each in ("float", "jQuery", "log(card)") if edit(talk, machine, each)]
        assert refused == refusing.get(name, ["log(card)"])
        assert COMPANY in exported(repos[name])
        repos[name].commit_all("Join")
        repos[name].write({"src/a.ts": "float\njQuery\n"})
        findings = machine.json("check", "--base", "HEAD")["findings"]
        assert [each["ref"] for each in findings] == {"api": ["D-1"], "web": ["D-2"]}.get(name, [])
        assert set(machine.json("pull")["files"].values()) == {"unchanged"}

    in_api = machines["api"].conversation(name="api")
    assert [bool(edit(in_api, machines["web"], each)) for each in ("float", "jQuery")] == [
        False,
        True,
    ]

    sha = repos["web"].commit("Add the cart", "cart.ts")
    assert (
        machines["web"].json("propose", "Cart", "--kind=ship", f"--evidence={sha}")["title"]
        == "Add the cart"
    )
    machines["web"].hark("handoff", "Built the cart")
    assert "Handoff in web: “Built the cart”" in machines["api"].hark("brief")

    rules = Project.objects.get(holds_workspace_rules=True).code
    owner.submit(f"/projects/{rules}/records/WS-C-1/retire/", revision=1)
    run_jobs()
    for name, machine in machines.items():
        talk = machine.conversation(name=f"{name} again")
        assert COMPANY not in talk.start() + exported(repos[name])
        assert edit(talk, machine, "log(card)") == ""
