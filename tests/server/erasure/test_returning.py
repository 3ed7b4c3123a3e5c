"""Git and the forge keep what was erased, and Hark does not take it in again."""

import json

import pytest

from hark.common.text.exported import DECISIONS, HANDOFF
from hark.common.text.secrets import ERASED
from hark.server.projects.models import Project
from tests.cast import exported, ok, run_jobs
from tests.server.erasure.test_secrets import replace
from tests.server.erasure.traces import MARKER, traces
from tests.server.transfer.imports.samples import adr
from tests.server.transfer.imports.test_following import import_the_repository

PATH = "docs/adr/0001-sign-in.md"
TEXT = adr("Sign in", decision=f"We sign in as {MARKER} there.")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PATH, f"---\npaths: [src/**, {MARKER}/**]\n---\n{adr('Keys', decision='Ask first.')}"),
        (".claude/rules/a.md", f"---\npaths: [src/**, {MARKER}/**]\n---\n## Keys\n\nAsk first."),
    ],
    ids=["decision", "convention"],
)
def test_a_path_that_was_removed_does_not_come_back_with_its_file(owner, agent, path, text):
    owner.accept_batch(agent.import_files({path: text}))
    replace(owner)

    [item] = agent.import_files({path: text.replace("first", "twice")})["items"]

    assert agent.read(item["ref"])["pending"]["scope_paths"] == ["src/**"]
    assert traces() == []
    [item] = agent.import_files({path: text.replace("src", "lib")})["items"]
    assert MARKER not in agent.read(item["ref"]).json or "bring it back" in item["warnings"][0]


def test_an_erasure_takes_no_path_from_a_rule_that_a_person_gave_it(owner, agent):
    def import_again(word):
        text = f"---\npaths: [src/**]\n---\n## Keys\n\nAsk {MARKER} {word}."
        return agent.import_files({".claude/rules/a.md": text})

    owner.accept_batch(import_again("first"))
    owner.write("convention", "Keys", revises="C-1", scope_paths=["lib/**"])
    owner.accept_batch(import_again("twice"))
    replace(owner)

    import_again("again")

    assert agent.read("C-1")["pending"]["scope_paths"] == ["lib/**"]


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("secret", "old", "new"),
    [
        (MARKER, "{} signs in.", "{} signs in. Always."),
        (MARKER, "We sign in as {}.", "The account (`{}`) is shared."),
        (f"Ms {MARKER}", "Ask {} for the key.", "Ask {} for the key. Always."),
    ],
)
def test_a_secret_is_known_again_wherever_it_stands(owner, agent, secret, old, new):
    owner.accept_batch(agent.import_files({PATH: adr("Sign in", decision=old.format(secret))}))
    replace(owner, secret)

    agent.import_files({PATH: adr("Sign in", decision=new.format(secret))})

    assert agent.read("D-1")["pending"]["body"] == new.format(ERASED)
    assert traces() == []


def test_what_a_file_says_in_the_place_of_a_secret_is_kept(owner, agent):
    owner.accept_batch(agent.import_files({PATH: TEXT}))
    replace(owner)
    agent.import_files({PATH: TEXT.replace(MARKER, "$ACCOUNT")})
    assert agent.read("D-1")["pending"]["body"] == "We sign in as $ACCOUNT there."


def test_a_followed_file_that_is_renamed_keeps_its_secret_erased(owner, agent, checkout):
    checkout.commit_all("Decide", {PATH: TEXT})
    owner.link(checkout, export=False)
    import_the_repository(owner)
    replace(owner)

    checkout.commit_all("Rename", {PATH: None, "docs/adr/0001-accounts.md": TEXT})
    owner.sync()

    assert agent.read("D-1")["pending"]["source"] == "docs/adr/0001-accounts.md"
    assert traces() == []


def test_a_heading_does_not_bring_it_back_to_the_list_of_an_import(owner, agent):
    files = {"AGENTS.md": f"## About {MARKER}\n\nAsk first."}
    owner.accept_batch(agent.import_files(files))
    replace(owner)
    assert agent.import_files(files)["items"][0]["outcome"] == "unchanged"
    assert traces() == []


def test_a_file_is_known_as_it_is_although_its_secret_was_taken_out(owner, agent):
    changed = {PATH: TEXT.replace("there.", "there. Always.")}
    owner.accept_batch(agent.import_files({PATH: TEXT}))
    replace(owner)
    owner.erase(agent.import_files(changed)["items"][0])

    assert agent.import_files(changed)["items"] == []
    assert traces() == []


def test_a_restored_project_keeps_it_out_too(team, owner, agent):
    owner.accept_batch(agent.import_files({PATH: TEXT}))
    replace(owner)
    owner.restore(agent.archive())
    team.code = Project.objects.exclude(code=team.code).get().code

    agent.import_files({PATH: TEXT.replace("there.", "there. Always.")})

    assert agent.read("D-1")["pending"]["body"] == f"We sign in as {ERASED} there. Always."


def test_an_edit_of_an_earlier_export_does_not_bring_a_secret_back(owner, agent, repo):
    owner.write("decision", "Sign in", rationale=f"We share {MARKER} for now.")
    owner.write("decision", "Keys", scope_paths=["src/**", f"{MARKER}/**"])
    agent.hand_off(f"Signed in as {MARKER}")
    exported(repo)
    repo.commit_all("Export")
    rules, handoff = repo.read(DECISIONS), repo.read(HANDOFF)
    replace(owner)

    rules = rules.replace("now", "good").replace("src/", "lib/")
    repo.commit_all("Edit", {DECISIONS: rules, HANDOFF: handoff.replace(MARKER, "somebody")})
    owner.sync()

    assert agent.read("D-1")["pending"]["rationale"] == f"We share {ERASED} for good."
    assert agent.read("D-2")["pending"]["scope_paths"] == ["lib/**"]
    assert traces() == []


@pytest.mark.parametrize("was_exported_since", [False, True])
def test_an_edit_of_an_earlier_export_does_not_bring_a_rule_back(owner, repo, was_exported_since):
    rule = owner.write("decision", "Sign in", rationale=f"We share {MARKER} for now.")
    other = owner.write("decision", "Store cents")
    exported(repo)
    repo.commit_all("Export")
    rules = repo.read(DECISIONS)
    owner.erase(rule)
    if was_exported_since:
        repo.commit_all("Export again")

    repo.commit_all("Edit by hand", {DECISIONS: rules.replace("now", "good").replace("cents", "p")})
    owner.sync()

    assert owner.read(other)["pending"]["title"] == "Store p"
    assert traces() == []


def test_what_somebody_writes_over_a_mark_in_the_present_export_is_proposed(owner, agent, repo):
    owner.write("decision", "Sign in", rationale=f"We share {MARKER} for now.")
    exported(repo)
    repo.commit_all("Export")
    replace(owner)
    run_jobs()

    rules = repo.read(DECISIONS).replace("\\[erased\\]", ERASED).replace(ERASED, "the vault")
    repo.commit_all("Edit", {DECISIONS: rules})
    owner.sync()

    assert agent.read("D-1")["pending"]["rationale"] == "We share the vault for now."


def test_an_edit_that_is_not_committed_keeps_no_secret_in_a_linked_folder(owner, repo):
    owner.write("decision", "Sign in", rationale=f"We share {MARKER} for now.")
    exported(repo)
    repo.write({name: f"Mine\n\n{repo.read(name)}" for name in (DECISIONS, HANDOFF)})
    replace(owner)

    assert MARKER not in exported(repo)
    assert not list(repo.path.glob(".hark/*.replaced"))
    assert "Mine" in repo.read(HANDOFF)


def test_the_forge_does_not_put_it_back_in_a_title(owner, agent, forge):
    forge.release("v1")
    forge.releases[0]["name"] = f"For {MARKER}"
    ok(owner.link_url(forge.url, forge="github"))
    replace(owner)

    forge.release("v2")
    owner.sync()

    assert len(agent.call("get_repo_activity")["releases"]) == 2
    assert traces() == []


def test_a_changed_json_record_does_not_bring_it_back(owner, agent):
    rule = {"id": "a", "kind": "decision", "status": "active", "body": f'Ask "{MARKER}" first.'}
    line = json.dumps(rule | {"checks": [{"forbid": MARKER}, {"forbid": "eval"}]})
    owner.accept(agent.read(agent.import_files({"a.jsonl": line})["items"][0]["ref"]))
    replace(owner)

    [item] = agent.import_files({"a.jsonl": line.replace("first", "twice")})["items"]

    pending = agent.read(item["ref"])["pending"]
    assert (pending["title"], pending["checks"]) == (f'Ask "{ERASED}" twice.', [{"forbid": "eval"}])
    assert traces() == []


def test_a_trial_that_is_run_again_does_not_quote_it_again(owner, agent, checkout):
    checkout.commit_all("Sign in", {"a.py": f"login('{MARKER}')\n"})
    owner.link(checkout, export=False)
    agent.write("decision", "Use tokens", checks=[{"forbid": "login"}])
    run_jobs()
    replace(owner)

    checkout.commit_all("Move it", {"a.py": f"import os\nlogin('{MARKER}')\nlogin('another')\n"})
    owner.sync()

    page = owner.page("records/D-1/")
    assert (ERASED in page, "another" in page, traces()) == (True, True, [])
