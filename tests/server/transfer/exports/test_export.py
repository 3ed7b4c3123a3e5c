import re

import pytest

from hark.common.text.exported import unstamped
from hark.server.core.ledger.models import Event
from hark.server.repos.sync import sync
from tests.cast import exported, later, run_jobs

FILES = [".hark/DECISIONS.md", ".hark/HANDOFF.md", "AGENTS.md"]


def state(repo):
    """Each file's bytes and inode: a file that is written is a new inode."""
    run_jobs()
    return {name: (repo.read(name), (repo.path / name).stat().st_ino) for name in FILES}


def test_the_files_tell_what_is_in_force_and_nothing_is_committed(owner, agent, repo):
    owner.write("decision", "Use cents", rationale="Floats drift.", scope_paths=["money/**"])
    owner.write("decision", "Old way")
    owner.accept(agent.call("supersede_decision", id="D-2", title="New way", rationale="Faster."))
    owner.write("convention", "Run the tests")
    owner.write("blocker", "No sandbox")
    owner.accept(agent.hand_off("Added previews", whats_next="Validate"))
    agent.hand_off("Unreviewed words")
    run_jobs()

    decisions, handoff, agents = map(repo.read, FILES)
    for expected in ["### D-1 Use cents", "> Floats drift.", "`money/**`", "by Test Owner on 2"]:
        assert expected in decisions
    assert "- D-2 Old way (superseded by D-3)" in decisions
    assert "[Decided] B-1 No sandbox" in handoff
    assert "Added previews" in handoff
    assert "Unreviewed words" not in handoff
    assert "Run the tests" in agents
    assert repo.git("rev-list", "--count", "HEAD") == "1"


def test_each_file_ends_with_its_ledger_event_and_checksum(owner, repo):
    owner.write("decision", "Use cents")
    run_jobs()
    document = repo.read(FILES[0])
    event = Event.objects.latest("position")
    stamp = f"<!-- hark:ledger position={event.position} hash={event.hash} checksum=.{{16}} -->"
    assert re.fullmatch(stamp, document.splitlines()[-1])
    assert unstamped(document)[1]
    assert not unstamped(document.replace("cents", "floats"))[1]


def test_only_the_files_that_change_are_touched(owner, repo):
    before = state(repo)
    owner.write("blocker", "No sandbox")
    after = state(repo)
    assert [name for name in FILES if before[name] != after[name]] == [".hark/HANDOFF.md"]


def test_the_same_record_gives_the_same_bytes(owner, repo):
    owner.write("convention", "Run the tests")
    run_jobs()
    owner.write("decision", "Use cents")
    before = exported(repo)
    for name in FILES:
        (repo.path / name).unlink()
    with later(days=3):
        owner.link(repo)
    assert exported(repo) == before


def test_committing_the_export_does_not_change_it(owner, agent, repo):
    owner.write("decision", "Use cents")
    before = state(repo)
    repo.git("add", "--all")
    repo.git("commit", "--message=Commit the export")
    owner.sync()
    owner.link(repo)
    assert state(repo) == before
    assert not agent.brief().says("Commit the export")


def test_new_commits_alone_trigger_no_export(owner, repo):
    before = state(repo)
    repo.commit("Add previews")
    owner.sync()
    assert state(repo) == before


def test_nothing_is_written_unless_export_is_on(owner, checkout):
    owner.link(checkout, export=False)
    owner.write("decision", "Use cents")
    run_jobs()
    assert checkout.git("status", "--short") == ""


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_nothing_is_written_until_a_merge_or_rebase_is_over(owner, repo, operation):
    repo.git("switch", "--create", "other")
    repo.commit("One way")
    repo.git("switch", "main")
    repo.commit("Another way")
    repo.git(operation, "other", check=False)
    owner.write("decision", "Use cents")
    assert "Use cents" not in exported(repo)
    assert f"a {operation} is in progress" in owner.page()

    repo.git(operation, "--abort")
    with later(seconds=5):
        assert "Use cents" in exported(repo)
    assert "in progress" not in owner.page()


def test_the_rest_of_agents_md_survives_with_its_mode(owner, checkout):
    theirs = b"# Rules\r\n<!-- OTHER:START -->\r\nCaf\xe9\r\n<!-- OTHER:END -->\r\nNo newline"
    file = checkout.path / "AGENTS.md"
    file.write_bytes(theirs)
    file.chmod(0o664)
    owner.link(checkout)
    owner.write("convention", "Run the tests")
    run_jobs()
    block, _, rest = file.read_bytes().partition(b"<!-- hark:end -->\r\n\r\n")
    assert (rest, file.stat().st_mode & 0o777) == (theirs, 0o664)
    assert b"Run the tests\r\n" in block


def test_the_block_keeps_to_its_size_with_pinned_rules_first(owner, repo):
    for number in range(30):
        owner.write("convention", f"Convention {number} " + "<long> " * 20)
    owner.write("decision", "Keep the provider")
    owner.submit("records/D-1/pin/", revision=1)
    run_jobs()
    block = repo.read("AGENTS.md")
    assert len(block) <= 2500
    assert re.findall(r"\] (\S+)", block)[:2] == ["D-1", "C-1"]
    assert "More rules are in" in block


def test_the_block_takes_decisions_without_paths_and_points_to_the_rest(owner, repo):
    owner.write("decision", "Use cents")
    owner.write("non_goal", "A ledger of our own")
    assert "More rules are in" not in exported(repo)

    owner.write("decision", "Retry twice", scope_paths=["pay/**"])
    run_jobs()
    block = repo.read("AGENTS.md")
    assert re.findall(r"(?m)^- \[Decided\] (\S+) ", block) == ["NG-1", "D-1"]
    assert "More rules are in `.hark/DECISIONS.md`." in block


def test_a_fence_left_open_above_the_block_yields_no_second_block(owner, repo):
    above = "# Ours\n\n```sh\nmake\n\n"
    repo.write({"AGENTS.md": above + repo.read("AGENTS.md")})
    owner.write("convention", "Run the tests")
    assert exported(repo).count("<!-- hark:begin -->") == 1
    assert repo.read("AGENTS.md").startswith(above)
    assert "Run the tests" in repo.read("AGENTS.md")


def test_damaged_markers_stop_that_file_alone_until_they_are_mended(owner, repo):
    (repo.path / "AGENTS.md").write_text("<!-- hark:begin -->\nMine\n")
    owner.write("convention", "Run the tests")
    run_jobs()
    assert repo.read("AGENTS.md") == "<!-- hark:begin -->\nMine\n"
    assert "Run the tests" in repo.read(".hark/DECISIONS.md")
    assert "markers are damaged" in owner.page("settings/")

    (repo.path / "AGENTS.md").write_text("Mine\n")
    with later(minutes=1):
        run_jobs()
    assert "Run the tests" in repo.read("AGENTS.md")


@pytest.mark.many_cases
@pytest.mark.parametrize(
    ("link", "target", "reason"),
    [
        ("AGENTS.md", "../outside/notes.md", "out of the repository"),
        (".hark", "../outside", "out of the repository"),
        ("AGENTS.md", ".git/config", "must not write"),
        ("AGENTS.md", "app.py", "must not write"),
    ],
)
def test_a_link_to_elsewhere_is_not_followed(owner, checkout, tmp_path, link, target, reason):
    def contents():
        files = [*(tmp_path / "outside").iterdir(), *map(checkout.path.joinpath, kept)]
        return [file.read_bytes() for file in files]

    kept = [".git/config", "app.py"]
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/notes.md").write_text("Private")
    (checkout.path / link).symlink_to(target)
    before = contents()
    owner.link(checkout)
    assert contents() == before
    assert reason in owner.page("settings/")


@pytest.mark.parametrize(("link", "real"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_the_link_between_agents_md_and_claude_md_works(owner, agent, checkout, link, real):
    (checkout.path / real).write_text("Mine\n")
    (checkout.path / link).symlink_to(real)
    checkout.git("add", "--all")
    checkout.git("commit", "--message=Add instructions")
    owner.link(checkout)
    assert (checkout.path / link).is_symlink()
    assert checkout.read(link).endswith("<!-- hark:end -->\n\nMine\n")

    checkout.git("commit", "--all", "--message=Commit the export")
    assert not agent.call("get_repo_activity").says("Commit the export")


def test_an_unlink_during_the_sync_stops_the_export(owner, repo, monkeypatch):
    def unlink_and_sync(repository):
        owner.submit("settings/unlink/")
        sync(repository)

    monkeypatch.chdir(repo.path)  # where an empty location would lead
    monkeypatch.setattr("hark.server.transfer.exports.tasks.sync", unlink_and_sync)
    owner.write("decision", "Store cents")
    assert "Store cents" not in exported(repo)
