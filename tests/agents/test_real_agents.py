"""The real Claude Code, Codex, Gemini CLI and OpenCode, after a real `hark init`."""

import re
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from hark.client.state import file_name
from tests.agents.drivers import DRIVERS, ClaudeCode, OpenCode
from tests.agents.model import Use, scripted_model
from tests.journeys.harness import OWNER, Instance, eventually, free_port
from tests.machine import Machine

pytestmark = pytest.mark.agents

RECORDS = "/api/v1/projects/V-001/records/"
PAIRS = list(zip(DRIVERS, [*DRIVERS[1:], DRIVERS[0]], strict=True))


@pytest.fixture
def world(tmp_path, checkout):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run `make test-agents`."
    hark = Instance(tmp_path, **OWNER)
    machine = Machine(tmp_path / "home", checkout.path)
    with hark.serving(), hark.signed_in() as owner, scripted_model() as model:
        owner.post("/api/v1/projects/", json={"name": "Billing"})
        rule = {"title": "Retry a charge twice", "rationale": "Banks throttle"}
        owner.post(RECORDS, json={"kind": "decision", "scope_paths": ["pay/**"], **rule})
        token = owner.post("/api/v1/tokens/", json={"name": "Laptop", "scopes": ["write"]}).json()
        machine.write(checkout.path / "Makefile", "test:\n\tfalse\n")
        for driver in DRIVERS:
            driver.configure(machine, model.url)
        machine.hark("login", hark.url, "--with-token", stdin=token["token"])
        machine.hark("init", "--project=V-001", "--yes", *(f"--harness={d.name}" for d in DRIVERS))

        def run(driver, *script, prompt="Carry on"):
            model.script[:] = script
            model.heard[:] = []
            result = subprocess.run(
                driver.command(prompt),
                cwd=checkout.path,
                env=machine.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
            )
            assert (result.returncode, model.script) == (0, []), result.stdout + result.stderr
            eventually(
                lambda: (
                    ">At work<" not in owner.get("/projects/V-001/activity/?only=sessions").text
                ),
                20,
            )
            return list(model.heard)

        def handoffs():
            listed = owner.get(RECORDS, params={"kind": "handoff", "status": "all"})
            return listed.json()["results"]

        yield SimpleNamespace(
            run=run,
            handoffs=handoffs,
            owner=owner,
            machine=machine,
            model=model,
            url=hark.url,
            data=hark.data,
        )
        machine.stop_sync_processes()


def write_more_than_a_brief_tells(world):
    for number in range(10):
        rule = {"title": f"Font rule{number}", "directive": "Use the one font. " * 16}
        world.owner.post(RECORDS, json={"kind": "decision", **rule})


@pytest.mark.parametrize(("first", "second"), PAIRS, ids=[first.name for first, _ in PAIRS])
def test_work_passes_from_one_harness_to_the_next(world, checkout, first, second):
    write_more_than_a_brief_tells(world)
    file = checkout.path / "pay/retry.py"

    def try_again():
        assert not file.exists(), "The guard let the first edit through."
        return first.write(file)

    heard = world.run(
        first, first.write(file), try_again, first.shell("make test"), "Added the retry loop."
    )
    assert "[Decided] D-1 Retry a charge twice" in heard[0]
    assert "If your edit complies" not in heard[0]
    assert "If your edit complies" in heard[1]
    assert file.exists()
    [handoff] = world.handoffs()
    assert handoff["body"] == "Added the retry loop.\nEdited pay/retry.py\nRan make test: failed"
    assert handoff["provenance"]["client"] == first.title

    world.owner.post(RECORDS, json={"kind": "decision", "title": "Retry once", "revises": "D-1"})
    end = second.hark("end_session", venture="V-001", what_i_did="Wrote the notes myself")
    heard_next = world.run(second, second.write(checkout.path / "notes.txt"), end, "Done.")
    assert "Added the retry loop." in heard_next[0]
    assert [each["title"] for each in world.handoffs()] == [
        *("Wrote the notes myself", "Added the retry loop.")
    ]

    for request in (heard_next[0], world.run(first, "Hello.")[0]):
        assert "[Decided] D-1 Retry once" in request
        assert "Retry a charge twice" not in request


@pytest.mark.parametrize("driver", DRIVERS, ids=[driver.name for driver in DRIVERS])
def test_a_prompt_recalls_a_rule_that_the_brief_had_no_room_for(world, driver):
    write_more_than_a_brief_tells(world)
    assert "Banks throttle" not in world.run(driver, "Hello.")[0]
    assert "Banks throttle" in world.run(driver, "Hello.", prompt="Retry each failed charge")[0]


@pytest.mark.parametrize("driver", DRIVERS, ids=[driver.name for driver in DRIVERS])
@pytest.mark.parametrize("way", ["reading", "asking"])
def test_a_rule_that_has_been_told_stops_no_edit(world, checkout, driver, way):
    write_more_than_a_brief_tells(world)
    world.machine.write(checkout.path / "pay/old.py", "retries = 2\n")
    learn = driver.read(checkout.path / "pay/old.py")
    if way == "asking":
        learn = driver.hark("check_change", venture="V-001", paths=["pay/new.py"])
    heard = world.run(driver, learn, driver.write(checkout.path / "pay/new.py"), "Done.")
    assert ["Banks throttle" in request for request in heard[:2]] == [False, True]
    assert (checkout.path / "pay/new.py").exists()


def test_claude_code_loads_a_rule_file_with_hooks_or_without(world, checkout, tmp_path):
    def times_heard(path):
        heard = world.run(claude, claude.read(checkout.path / path), "Done.")
        assert "Banks throttle" not in heard[0]
        return heard[-1].count("Banks throttle")

    claude = ClaudeCode()
    write_more_than_a_brief_tells(world)
    rule = {"kind": "decision", "title": "Render it here", "scope_paths": ["app/[id]/*.{ts,js}"]}
    world.owner.post(RECORDS, json=rule | {"rationale": "Banks throttle pages"})
    link = {"location": str(checkout.path), "export": False, "rule_files": ["claude"]}
    world.owner.put("/api/v1/projects/V-001/repo/", json=link).raise_for_status()
    world.machine.hark("pull")
    paths = ["pay/old.py", "app/[id]/page.js", "app/i/page.js"]
    checkout.write(dict.fromkeys(paths, "text\n"))
    assert times_heard("pay/old.py") == 1

    current = checkout.read(".claude/rules/hark/D-1.md")
    checkout.write({".claude/rules/hark/D-1.md": current.replace("Banks throttle", "Edited")})
    assert times_heard("pay/old.py") == 1  # now from the hook
    checkout.write({".claude/rules/hark/D-1.md": current})

    # A cloud agent has a fresh home, and nothing of Hark's but the rule files.
    checkout.git("add", ".claude/rules", "pay", "app")
    checkout.git("clean", "--force", "-d", "-x")
    world.machine.environment = Machine(tmp_path / "cloud", checkout.path).environment
    claude.configure(world.machine, world.model.url)
    assert list(map(times_heard, paths)) == [1, 1, 0]
    assert not any(word in world.model.heard[-1] for word in ("mcp__hark", "session_id: "))


@pytest.mark.parametrize("driver", DRIVERS, ids=[driver.name for driver in DRIVERS])
def test_checks_stop_an_edit_a_command_and_the_stop(world, checkout, driver):
    checks = [{"forbid": r"\bprint\(", "paths": ["src/"]}, {"forbid_command": "touch"}]
    rule = {"kind": "decision", "title": "Stay quiet", "directive": "Use the logger."}
    world.owner.post(RECORDS, json=rule | {"checks": checks}).raise_for_status()
    heard = world.run(
        driver,
        driver.write(checkout.path / "src/loud.py", "print(1)"),
        driver.write(checkout.path / "src/quiet.py", "log(1)"),
        driver.shell("touch src/touched"),
        driver.shell("echo 'print(2)' > src/shell.py"),
        "Done.",
        *(["I will leave it."] if driver.waits_at_the_stop else []),
    )
    assert sorted(each.name for each in checkout.path.glob("src/*")) == ["quiet.py", "shell.py"]
    assert "Broken at src/loud.py:1" in heard[1]
    assert "Hark refused this command" in heard[3]
    assert ("Broken at src/shell.py:1" in heard[-1]) == driver.waits_at_the_stop
    assert world.handoffs()[0]["watch_out_for"] == "D-2 is still broken in src/shell.py"


def test_an_opencode_that_stays_open_is_sent_back(world, checkout):
    """Its terminal interface keeps such a server running."""
    driver = OpenCode()
    world.owner.post(
        RECORDS, json={"kind": "decision", "title": "Stay quiet", "checks": [{"forbid": "print"}]}
    )
    world.model.script[:] = [driver.shell("echo print > shell.py"), "Done.", "I will leave it."]
    program, *prompt = driver.command("Carry on")
    port = free_port()
    options = {"cwd": checkout.path, "env": world.machine.environment, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(
        [program, "serve", f"--port={port}"], stdout=subprocess.PIPE, **options
    ) as server:
        try:
            assert any(b"listening" in line for line in server.stdout)
            subprocess.run(
                [program, *prompt, f"--attach=http://127.0.0.1:{port}"], timeout=60, **options
            )
            eventually(lambda: not world.model.script, 20)
        finally:
            server.kill()
    assert "Broken at shell.py:1" in world.model.heard[-1]


@pytest.mark.parametrize("beside_init", [False, True])
def test_the_plugin_briefs_once(world, checkout, beside_init):
    claude = ClaudeCode()
    machine = world.machine
    if not beside_init:
        for name in (".claude/settings.json", ".claude.json"):
            (Path(machine.environment["HOME"]) / name).unlink()
    machine.environment["HARK_URL"] = world.url
    machine.environment["PATH"] += f":{Path(sys.executable).parent}"
    root = Path(__file__).parents[2]
    for words in (["validate", root], ["marketplace", "add", root], ["install", "hark@hark"]):
        command = [claude.command("")[0], "plugin", *words]
        subprocess.run(command, env=machine.environment, cwd=checkout.path, check=True, timeout=60)
    heard = world.run(claude, claude.write(checkout.path / "notes.txt"), "Wrote the notes.")
    assert heard[0].count("[Decided] D-1 Retry a charge twice") == 1
    assert "hark:project-record" in heard[0]
    assert [each["title"] for each in world.handoffs()] == ["Wrote the notes."]
    listing = [claude.command("")[0], "mcp", "list"]
    servers = subprocess.check_output(listing, env=machine.environment, text=True, timeout=60)
    assert servers.count(f"{world.url}/mcp") == 1, servers


def test_claude_code_runs_the_prompt_that_the_pages_name(world):
    assert "at most ten" in world.run(ClaudeCode(), "Nothing found.", prompt="/mcp__hark__mine")[0]


def test_claude_code_still_loads_the_agents_md_of_a_folder(world, checkout):
    checkout.write({"AGENTS.md": "zqtop", "lib/AGENTS.md": "zqnested", "lib/a.py": "pass"})
    read = Use("Read", {"file_path": str(checkout.path / "lib/a.py")})
    heard = world.run(ClaudeCode(), read, "Done.")
    assert ("zqtop" in heard[0], "zqnested" in heard[-1]) == (True, True)


def test_opencode_still_loads_claude_md_after_an_export(world, checkout):
    checkout.write({"CLAUDE.md": "zqours"})
    world.machine.hark("pull")
    assert "hark:begin" in checkout.read("AGENTS.md")
    assert "zqours" in world.run(OpenCode(), "Hello.")[0]


QUIET = {"kind": "decision", "title": "Stay quiet", "checks": [{"forbid": r"\bprint\("}]}


@pytest.mark.parametrize("driver", DRIVERS[:3], ids=[driver.name for driver in DRIVERS[:3]])
def test_the_stop_checks_a_worktree_that_the_agent_made(world, driver):
    world.owner.post(RECORDS, json=QUIET)

    heard = world.run(
        driver,
        driver.shell("git worktree add ../side"),
        driver.shell("cd ../side && echo 'print(1)' > shell.py"),
        "Done.",
        "I will leave it.",
    )

    assert re.search(r"Broken at shell\.py:1 in \S+/side", heard[-1])


@pytest.mark.parametrize("driver", DRIVERS[:2], ids=[driver.name for driver in DRIVERS[:2]])
def test_a_subagent_starts_with_the_rules(world, driver):
    def own_requests():
        return [each for each in world.model.heard if "zqerrand" in each and "zqparent" not in each]

    def once_it_has_run():
        eventually(own_requests)
        return "Done."

    world.run(driver, driver.subagent("zqerrand"), once_it_has_run, prompt="zqparent")

    assert "[Decided] D-1 Retry a charge twice" in own_requests()[0]


def test_claude_codes_model_hears_the_rule_when_the_person_is_asked(world, checkout):
    claude = ClaudeCode()
    world.owner.post(RECORDS, json=QUIET)
    world.machine.configure(guard="ask")

    heard = world.run(claude, claude.write(checkout.path / "a.py", "print(1)"), "Done.")

    assert "Hark has asked the user" in heard[1]


@pytest.mark.parametrize(("first", "second"), PAIRS, ids=[first.name for first, _ in PAIRS])
def test_a_rule_said_to_one_harness_is_told_to_another(world, checkout, first, second):
    world.machine.write(checkout.path / "notes.txt", "zqattached\n")
    said = "team rule: use pnpm here, because npm rewrites the lockfile\n\nNow zqtask in @notes.txt"

    heard = world.run(first, "Noted.", prompt=said)

    assert "add_journal_entry revises=C-1" in heard[0]
    listed = world.owner.get(RECORDS, params={"kind": "convention", "status": "all"})
    [rule] = listed.json()["results"]
    assert (rule["title"], rule["rationale"]) == ("use pnpm here", "npm rewrites the lockfile")
    assert "[Decided] C-1" not in world.run(second, "Hello.")[0]
    assert f"<bdi>{first.title}</bdi> reports" in world.owner.get(rule["url"]).text

    world.owner.post(f"{rule['url']}accept/", data={"revision": 1})

    assert "[Decided] C-1 Convention: use pnpm here" in world.run(second, "Hello.")[0]
    stored = [*world.data.rglob("*"), *world.machine.state.rglob("*")]
    stored = b"".join(file.read_bytes() for file in stored if file.is_file())
    assert not re.search(b"zqtask|zqattached", stored)


@pytest.mark.parametrize("driver", DRIVERS, ids=[driver.name for driver in DRIVERS])
def test_what_an_agent_proposes_is_tied_to_its_conversation(world, driver):
    propose = driver.hark("add_journal_entry", venture="V-001", kind="convention", title="Use pnpm")

    world.run(driver, propose, "Done.")

    [answer] = world.machine.state.glob("projects/*/*/conversations/*/proposals/*.json")
    assert "/records/C-1/" in answer.read_text()
    assert (answer.parents[1] / file_name("noticed C-1")).exists()
    assert world.handoffs()[0]["body"] == "Done.\nProposed C-1 (convention)"
