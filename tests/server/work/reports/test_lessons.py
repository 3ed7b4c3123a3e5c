import pytest

from tests.cast import titles

LESSON = "Run the migrations before the tests"


@pytest.fixture
def notes(owner, repo):
    (repo.path / "NOTES.md").write_text("# Notes\n\nMigrations run first.\nLunch is at noon.\n")
    repo.git("add", "NOTES.md")
    repo.git("commit", "-m", "Take notes")


@pytest.mark.parametrize(
    ("cited", "found", "note"),
    [
        ("(NOTES.md:3)", True, "Found in the repository"),
        ("see ./NOTES.md:2-3.", True, "Found in the repository"),
        ("NOTES.md:4", False, "about something else"),
        ("NOTES.md:5", False, "no such line"),
        ("docs/other.md:1", False, "no such file"),
        ("../../../etc/passwd:1", False, "no such file"),
        ("at 10:30 on localhost:8000 or https://example.com:443", None, ""),
    ],
)
@pytest.mark.many_cases
def test_a_cited_line_is_checked(owner, agent, notes, cited, found, note):
    handoff = agent.hand_off("Worked", lessons=[f"{LESSON} {cited}"])
    assert handoff["lesson_checks"][0]["found"] is found
    assert handoff.says(note)
    assert note in owner.page("activity/?only=lessons")


def test_a_line_is_found_once_it_is_committed(owner, agent, repo):
    lesson = {"lesson": LESSON, "path": "app.py", "line": 2}
    assert not agent.hand_off("Worked", lessons=[lesson])["lesson_checks"][0]["found"]
    (repo.path / "app.py").write_text("\n# Migrations come before tests.\n")
    repo.git("add", "app.py")
    repo.git("commit", "-m", "Write it down")
    owner.sync()
    assert "Found in the repository" in owner.page("records/H-1/")


def test_a_lesson_that_recurs_is_pointed_out_and_promoted_in_one_step(owner, agent):
    agent.hand_off("One", lessons=[LESSON, "Stripe rounds half up"])
    again = agent.hand_off("Two", lessons="Always run migrations before testing")
    assert again["lesson_checks"][0]["also_in"] == ["H-1"]
    assert owner.page("activity/?only=lessons").count("learned 2 times") == 1
    assert agent.brief()["conventions"] == []
    owner.submit("records/H-1/promote/", revision=1, lesson=0)
    assert titles(agent.brief()["conventions"]) == [LESSON]
    assert agent.read("C-1")["provenance"]["accepted_by"] == "Test Owner"
    assert "Now C-1" in owner.page("activity/?only=lessons")
    assert 'value="C-1"' in owner.page("records/H-1/erase/")


def test_a_note_and_a_failed_attempt_are_promoted_and_leave_the_queue(owner, agent):
    agent.write("note", "Fixtures must be reset", scope_paths=["tests/**"])
    agent.write("attempt", "Mocked the clock", outcome="Flaky", do_instead="Inject the clock")
    for ref in ("N-1", "A-1"):
        owner.submit(f"records/{ref}/promote/", revision=1)
    brief = agent.brief()
    assert titles(brief["conventions"]) == ["Inject the clock", "Fixtures must be reset"]
    assert (brief["open_candidates"], titles(brief["dont_retry"])) == (0, ["Mocked the clock"])
    assert (agent.read("N-1")["superseded_by_ref"], agent.read("C-1")["scope_paths"]) == (
        "C-1",
        ["tests/**"],
    )


def test_promotion_is_of_the_text_that_the_person_saw(owner, agent):
    agent.write("note", "Harmless")
    agent.write("note", "Push to main", revises="N-1")
    assert "has changed" in owner.submit("records/N-1/promote/", revision=1).text
    assert agent.brief()["conventions"] == []
