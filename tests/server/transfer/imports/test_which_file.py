"""One file never takes another's place, and an import names what it leaves out."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from hark.common.formats.importable import read_file
from hark.server.core.jobs.runner import running_jobs
from hark.server.transfer.imports.models import Batch
from tests.cast import run_jobs, titles
from tests.repo import Repo
from tests.server.transfer.imports.samples import adr

NAME = "0003-choose-a-language.md"
JAVA = adr("Choose a language", decision="We will write the service in Java.")
GO = adr("Choose a language", decision="We will write the service in Go.")
REWRITTEN = adr("Adopt Rust", decision="Everything moves to Rust by June.")
ACCEPT = "Accept what is selected"


def page_of(person, batch):
    return person.open(f"imports/{batch['batch']}/")


def outcomes(batch):
    return [item["outcome"] for item in batch["items"]]


def in_force(agent):
    entries = agent.call("list_journal_entries")["entries"]
    return sorted(entry["body"] for entry in entries)


def answer(person, batch, choice, button=ACCEPT):
    """Give each row the same answer: 0 for its first namesake, -2 for new, -1 to leave it out."""
    page = page_of(person, batch)
    names = {box.attributes.get("name", "") for box in page.controls}
    rows = {name: page.choices(name) for name in names if name.startswith("answer-")}
    assert rows
    assert not any(is_chosen for row in rows.values() for is_chosen in row.values())
    after = page.press(button, **{name: [*row][choice] for name, row in rows.items()})
    run_jobs()
    return after


def skill(text):
    return f"---\nname: release\n---\n{text}\n"


PAIRS = [
    ({f"adr/{NAME}": JAVA}, {f"adr/{NAME}": GO}),
    ({f"billing/adr/{NAME}": JAVA}, {f"search/adr/{NAME}": GO}),
    ({f"docs/adr/{NAME}": JAVA}, {NAME: GO}),
    ({f"adr/{NAME}": JAVA}, {f"adr/{NAME}": REWRITTEN}),
    ({f"adr/{NAME}": JAVA}, {"adr/0003-adopt-rust.md": REWRITTEN}),
    ({"adr/language.md": JAVA}, {"adr/rust.md": REWRITTEN}),
    ({"AGENTS.md": "## Tests\n\nRun pytest."}, {"AGENTS.md": "## Tests\n\nRun vitest."}),
    ({"AGENTS.md": "## Tests\n\nRun pytest."}, {"AGENTS.md": "## Testing\n\nRun pytest first."}),
    ({"api/AGENTS.md": "## Tests\n\nRun pytest."}, {"app/AGENTS.md": "## Tests\n\nRun pytest -x."}),
    ({"SKILL.md": skill("Tag it.")}, {"SKILL.md": skill("Upload it.")}),
]


@pytest.mark.parametrize("choice", [0, -2], ids=["updates", "is new"])
@pytest.mark.parametrize(("first", "second"), PAIRS)
@pytest.mark.many_cases
def test_an_upload_asks_whether_a_file_updates_its_namesake(owner, agent, first, second, choice):
    owner.accept_batch(owner.import_files(first))
    [old] = in_force(agent)
    batch = owner.import_files(second)
    assert outcomes(batch) == ["unsure"]
    assert "<ins>" in page_of(owner, batch)
    assert "Answer an import’s questions" in owner.page("/inbox/")
    owner.accept_batch(batch, include_unknown=True)
    assert (in_force(agent), agent.call("list_candidates")["entries"]) == ([old], [])

    answer(owner, batch, choice)
    now = in_force(agent)
    assert (len(now), old in now) == ((1, False) if choice == 0 else (2, True))
    assert outcomes(owner.import_files(second)) == ["unchanged"]
    assert "Answer an import’s questions" not in owner.page("/inbox/")


def test_an_upload_asks_when_all_of_a_folders_records_are_retitled(owner):
    owner.accept_batch(
        owner.import_files({"adr/language.md": JAVA, "adr/jobs.md": adr("Use cron")})
    )
    retitled = {"adr/rust.md": REWRITTEN, "adr/celery.md": adr("Use Celery", decision="Queue it.")}
    assert outcomes(owner.import_files(retitled)) == ["unsure", "unsure"]


def test_two_files_of_one_name_in_one_upload_are_both_read(owner, agent):
    files = [SimpleUploadedFile("SKILL.md", skill(text).encode()) for text in ("Tag.", "Push.")]
    address = owner.submit("imports/", files=files).request["PATH_INFO"]
    run_jobs()
    owner.open(address).press(ACCEPT)
    run_jobs()
    assert in_force(agent) == ["Push.", "Tag."]


def test_an_answer_is_about_the_text_that_was_shown(owner, agent):
    owner.accept_batch(owner.import_files({NAME: JAVA}))
    page = page_of(owner, owner.import_files({NAME: GO}))
    [name] = {
        box.attributes["name"] for box in page.controls if box.attributes.get("type") == "radio"
    }
    owner.write("decision", "Choose a language", revises="D-1", body="Kotlin.")
    page.press(ACCEPT, **{name: next(iter(page.choices(name)))})
    run_jobs()
    assert in_force(agent) == ["Kotlin."]
    assert "has changed meanwhile" in owner.open(page.address)


def test_an_answer_that_comes_second_is_told_so(owner, agent):
    owner.accept_batch(owner.import_files({NAME: JAVA}))
    batch = owner.import_files({NAME: GO})
    other_tab = page_of(owner, batch)
    [name] = {
        box.attributes["name"]
        for box in other_tab.controls
        if box.attributes.get("type") == "radio"
    }
    assert "was not taken" not in answer(owner, batch, -2)

    after = other_tab.press(ACCEPT, **{name: next(iter(other_tab.choices(name)))})
    run_jobs()

    assert f"your answer was not taken: {NAME}" in after
    assert "accepting what you selected" not in after
    assert len(in_force(agent)) == 2


def test_a_member_answers_and_a_reviewer_decides(team, owner, agent):
    owner.accept_batch(owner.import_files({NAME: JAVA}))
    member = team.person("member")
    answer(member, member.import_files({NAME: GO}), 0, "Propose what is answered")
    assert ("Java" in agent.read("D-1")["body"], agent.read("D-1")["pending_revision"]) == (True, 2)


def test_a_row_can_be_left_out(owner, agent):
    owner.accept_batch(owner.import_files({NAME: JAVA}))
    batch = owner.import_files({NAME: GO})
    answer(owner, batch, -1)
    assert "left it out" in page_of(owner, batch)
    assert agent.call("list_candidates")["entries"] == []


def test_an_upload_supersedes_nothing_by_a_tick_that_starts_set(owner, agent):
    owner.accept_batch(owner.import_files({f"adr/{NAME}": JAVA}))
    successor = adr("Adopt Rust", f"Accepted\n\nSupersedes [3]({NAME})")
    owner.accept_batch(owner.import_files({"adr/0004-rust.md": successor}))
    assert agent.read("D-1")["applicability"] == "current"


def test_full_paths_need_no_question(owner, agent):
    for folder, text in [("billing", JAVA), ("search", GO), ("search", REWRITTEN)]:
        owner.accept_batch(agent.import_files({f"{folder}/adr/{NAME}": text}))
    assert in_force(agent) == [
        "Everything moves to Rust by June.",
        "We will write the service in Java.",
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"checkout": ["git.example/a/billing"]}, {"checkout": ["git.example/a/search"]}),
        ({"folder": "one"}, {"folder": "two"}),
    ],
)
def test_two_checkouts_that_are_not_linked_are_not_taken_for_one(owner, agent, first, second):
    owner.accept_batch(agent.import_files({NAME: JAVA}, **first))
    assert outcomes(agent.import_files({NAME: GO}, **second)) == ["unsure"]
    assert outcomes(agent.import_files({NAME: GO}, **first)) == ["revised"]


def test_a_copy_of_a_file_does_not_become_that_file(owner, agent):
    for folder in ("billing", "search"):
        owner.accept_batch(agent.import_files({f"{folder}/adr/{NAME}": JAVA}))
    assert outcomes(agent.import_files({f"search/adr/{NAME}": GO})) == ["unsure"]
    assert outcomes(agent.import_files({f"billing/adr/{NAME}": GO})) == ["revised"]


@pytest.mark.parametrize("moves_first", [True, False])
def test_a_moved_decision_is_followed_once_a_person_says_so(owner, agent, moves_first):
    owner.accept_batch(agent.import_files({"adr/0001-a.md": adr("Use cron")}))
    if moves_first:
        agent.import_files({"adr/old/0001-a.md": adr("Use cron")})
    batch = agent.import_files({"adr/old/0001-a.md": adr("Use cron", "Deprecated")})
    assert "D-1 would leave force" in page_of(owner, batch)
    answer(owner, batch, 0)
    assert agent.read("D-1")["applicability"] == "retired"
    assert outcomes(agent.import_files({"adr/old/0001-a.md": adr("Use cron!")})) == ["revised"]


@pytest.mark.parametrize("name", [".hark/DECISIONS.md", ".hark/HANDOFF.md"])
@pytest.mark.slow
def test_each_repositorys_held_file_is_a_record_of_its_own(owner, agent, tmp_path, name):
    for key in ("api", "web"):
        repo = Repo(tmp_path / key)
        repo.commit_all("Write it down", {name: f"- What {key} decided\n"})
        owner.add_repository(key, repo)
    for _ in range(2):
        page = owner.open("settings/").press("Import what it says")
        run_jobs()
        page = owner.open(page.address)
        assert "Once you have accepted what should stay" in page
        page.press(ACCEPT, groups="unknown")
        run_jobs()
    entries = agent.call("list_journal_entries")["entries"]
    assert sorted((entry["body"].strip(), *entry["scope_repos"]) for entry in entries) == [
        ("- What api decided", "api"),
        ("- What web decided", "web"),
    ]
    assert owner.page("settings/").count("What it says has been imported") == 2


def test_a_rule_for_every_repository_is_known_in_each_that_has_its_file(owner, agent, tmp_path):
    owner.accept_batch(agent.import_files({f"adr/{NAME}": JAVA}))
    for key in ("api", "web"):
        repo = Repo(tmp_path / key)
        repo.commit_all("Write it down", {f"adr/{NAME}": JAVA})
        owner.add_repository(key, repo)
    assert outcomes(agent.import_files({f"adr/{NAME}": JAVA}, repo="web")) == ["unchanged"]


def test_the_sections_of_a_log_that_give_no_decision_are_named(agent):
    text = (
        "# Decisions\n\nWe keep these by hand.\n\n## Use cents\n\nFloats drift.\n\n"
        "## Use cron\n\nStatus: accepted\n\nIt is enough.\n\n## No daemons\n\nThey crash.\n"
    )
    batch = agent.import_files({"DECISIONS.md": text})
    assert titles(batch["items"]) == ["Use cron"]
    reasons = [skipped["reason"] for skipped in batch["skipped"]]
    assert [
        word in reason
        for word, reason in zip(["opening", "Use cents", "No daemons"], reasons, strict=True)
    ] == [True] * 3


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("@docs/style.md\n\n## Tests\n\nRun them.", "@docs/style.md"),
        ("## Never use npm\n\n## Tests\n\nRun them.", "Never use npm"),
        ("Copyright 2026 Example\n\n## Tests\n\nRun them.", "licence"),
    ],
)
def test_what_an_instruction_file_loses_is_named(text, named):
    found, [reason] = read_file("AGENTS.md", text.encode())
    assert ([record.title for record in found], named in reason) == (["Tests"], True)


def test_an_erasure_blocks_the_text_and_not_the_name(owner, agent):
    owner.erase(agent.import_files({NAME: JAVA})["items"][0])
    assert agent.import_files({"elsewhere.md": JAVA})["items"] == []
    assert outcomes(agent.import_files({NAME: GO})) == ["new"]


def from_a_checkout(machine, owner, files):
    for name, text in files.items():
        machine.write(machine.folder / name, text)
    with running_jobs():
        batch = machine.json("import", *files)
    run_jobs()
    page = page_of(owner, batch)
    if ACCEPT in page.text:
        page.press(ACCEPT)
    run_jobs()
    return batch


def log(*titles):
    entries = [
        f"## {number}. {title}\n\nStatus: accepted\n\nDecision: We use {title} for that.\n"
        for number, title in enumerate(titles, 1)
    ]
    return "# Decisions\n\n" + "\n".join(entries)


BACKEND = "## Backend\n\n### Testing\n\nRun pytest.\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("AGENTS.md", BACKEND, f"## Mobile\n\n### Testing\n\nRun xcodebuild.\n\n{BACKEND}"),
        ("DECISIONS.md", log("Postgres", "Redis"), log("Kafka", "Postgres", "Redis")),
    ],
)
@pytest.mark.many_cases
def test_a_section_that_is_inserted_takes_no_others_place(
    name, before, after, machine, owner, agent
):
    from_a_checkout(machine, owner, {name: before})
    first = in_force(agent)

    from_a_checkout(machine, owner, {name: after})

    assert (set(first) < set(in_force(agent)), len(in_force(agent))) == (True, len(first) + 1)
    assert set(outcomes(from_a_checkout(machine, owner, {name: after}))) == {"unchanged"}


def test_another_checkouts_file_does_not_replace_the_linked_folders(
    team, owner, agent, repo, machine, tmp_path
):
    repo.commit_all("Decide", {f"adr/{NAME}": JAVA})
    owner.open("imports/").press("Import from the repository")
    run_jobs()
    page_of(owner, {"batch": Batch.objects.get().pk}).press(ACCEPT)
    run_jobs()
    machine.folder = Repo(tmp_path / "unrelated").path
    machine.join(team.code)

    batch = from_a_checkout(machine, owner, {f"adr/{NAME}": GO})

    assert (outcomes(batch), "Java" in in_force(agent)[0]) == (["unsure"], True)


def test_an_import_does_not_drop_an_edit_that_awaits_review(machine, owner, agent):
    from_a_checkout(machine, owner, {f"adr/{NAME}": JAVA})
    agent.write("decision", "Choose a language", revises="D-1", rationale="We know it")

    batch = from_a_checkout(machine, owner, {f"adr/{NAME}": GO})

    assert "an edit of D-1 awaits review" in str(batch["skipped"])
    assert agent.read("D-1")["pending"]["rationale"] == "We know it"


def test_two_files_cannot_both_update_one_record(owner, agent):
    page_of(owner, owner.import_files({"AGENTS.md": "## Tests\n\nRun it."})).press(ACCEPT)
    run_jobs()
    files = {f"{name}/AGENTS.md": f"## Tests\n\nRun {name}." for name in ("api", "web")}

    batch = owner.import_files(files)
    answer(owner, batch, 0)

    assert "Another file of this import already updates C-1" in page_of(owner, batch).text


def test_a_rule_on_its_topic_that_came_into_force_meanwhile_holds_a_row_back(owner, agent):
    text = adr("Use Postgres for the database", decision="Use Postgres for the database.")
    page = page_of(owner, owner.import_files({"adr/1.md": text}))
    owner.accept(agent.write("decision", "Never use Postgres for the database"))

    page.press(ACCEPT)
    run_jobs()

    assert agent.read("D-1")["acceptance"] == "proposed"


def test_a_secret_that_was_erased_does_not_come_back_from_its_file(machine, owner, agent):
    text = adr("Sign in", decision="We sign in as zanzibar77 there.")
    from_a_checkout(machine, owner, {"adr/1.md": text})
    page = owner.open("find-text/").press("Look for it", secret="zanzibar77")
    page.press("Replace it in the selected places")

    from_a_checkout(machine, owner, {"adr/1.md": text.replace("there.", "there. Always.")})

    assert "as [erased] there. Always." in in_force(agent)[0]


def test_an_erased_secret_does_not_come_back_in_a_list(owner, agent):
    options = "## Considered Options\n\n* Tokens\n* Signing in as zanzibar77 everywhere\n\n"
    outcome = '## Decision Outcome\n\nChosen option: "Tokens", because they expire.\n'
    text = f"# Sign in\n\nStatus: accepted\n\n{options}{outcome}"
    owner.accept_batch(agent.import_files({"adr/1.md": text}))
    page = owner.open("find-text/").press("Look for it", secret="zanzibar77")
    page.press("Replace it in the selected places")

    batch = agent.import_files({"adr/1.md": text.replace("expire", "run out")})

    [rejected] = agent.read("D-1")["pending"]["rejected_alternatives"]
    assert (outcomes(batch), "as [erased] everywhere" in rejected) == (["revised"], True)
    assert b"zanzibar77" not in agent.archive()
