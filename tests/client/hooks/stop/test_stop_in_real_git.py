"""The stop finds what the agent wrote, wherever git has taken it, and nothing else."""

import random
import re
import shutil
from copy import copy

import pytest

from tests.repo import Repo

LONG = "".join(f"line{number} = 1\n" for number in range(12))


def broken(talk):
    return re.findall(r"Broken at (.*?)(?:, by|: )", talk.stop())


def at(repo, path):
    """The same repository, as another of its worktrees or clones."""
    other = copy(repo)
    other.path = path
    return other


@pytest.fixture
def rules(owner, machine, checkout):
    checks = [{"forbid": r"\bprint\("}, {"protect": True, "paths": ["db/"]}]
    owner.write("decision", "Never print", checks=checks)
    checkout.commit_all("Begin", {"a.py": LONG, "db/1.sql": LONG})


@pytest.fixture
def talk(rules, machine):
    talk = machine.conversation()
    talk.start()
    return talk


@pytest.mark.many_cases
@pytest.mark.parametrize("way", ["by its folder", "by a command", "unannounced"])
def test_a_shell_edit_in_a_worktree_that_was_entered_later(way, rules, machine, checkout, tmp_path):
    worktree = at(checkout, tmp_path / "a worktree")
    checkout.git("worktree", "add", "-b", "side", worktree.path)
    worktree.write({"users.py": "print(1)\n"})
    talk = machine.conversation()
    talk.start()

    if way == "by a command":
        talk.run("cd '../a worktree' && echo 'print(2)' > own.py")
        worktree.write({"later.py": "x = 1\n"})
        assert broken(talk) == [f"own.py:1 in {worktree.path}"]
        return
    machine.folder = worktree.path
    if way == "by its folder":
        talk.run("echo 'print(2)' > own.py")
    else:
        worktree.write({"own.py": "print(2)\n"})
    assert broken(talk) == ["own.py:1"]


def test_a_worktree_that_one_command_makes_commits_in_and_removes(talk):
    talk.run(
        "git worktree add ../side && cd ../side && echo 'print(1)' > n.py && git add . "
        "&& git commit -m Own && cd - && git worktree remove ../side"
    )

    assert broken(talk) == ["n.py:1 on the branch side"]


def test_what_others_do_in_a_worktree_that_it_only_looked_into(talk, checkout, tmp_path):
    worktree = at(checkout, tmp_path / "theirs")
    checkout.git("worktree", "add", worktree.path)
    talk.run("cat ../theirs/a.py")

    worktree.write({"theirs.py": "print(1)\n"})

    assert broken(talk) == []


def test_a_stop_outside_the_project_still_checks_it_and_keeps_its_message_out(
    talk, machine, checkout, tmp_path, server
):
    checkout.write({"n.py": "print(1)\n"})
    machine.folder = tmp_path

    assert broken(talk) == ["n.py:1"]
    talk.end("Said elsewhere")
    assert b"n.py" in b"".join(server.sent)
    assert b"elsewhere" not in b"".join(server.sent)
    assert list(machine.state.glob("baselines/*")) == []


@pytest.mark.parametrize("is_there_at_the_start", [True, False])
def test_a_submodule(is_there_at_the_start, rules, machine, checkout, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit_all("Theirs", {"old.py": "print(0)\n"})
    talk = machine.conversation()
    add = ["-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib"]
    steps = [lambda: checkout.git(*add), talk.start]
    for step in steps if is_there_at_the_start else reversed(steps):
        step()

    inner = at(library, checkout.path / "lib")
    inner.commit_all("Own", {"one.py": "print(1)\n"})
    inner.write({"two.py": "print(2)\n"})

    assert broken(talk) == ["lib/one.py:1", "lib/two.py:1"]


@pytest.mark.parametrize("is_finished", [True, False])
@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
@pytest.mark.many_cases
def test_what_the_agent_writes_while_resolving_a_conflict(
    operation, is_finished, rules, machine, checkout
):
    checkout.git("switch", "--create", "other")
    checkout.commit_all("Theirs", {"a.py": "print('theirs')\n", "db/1.sql": f"{LONG}theirs\n"})
    checkout.git("switch", "main")
    checkout.commit_all("Ours", {"a.py": "print('users')\n", "db/1.sql": f"users\n{LONG}"})
    talk = machine.conversation()
    talk.start()
    checkout.git(operation, "other", check=False)
    assert broken(talk) == []

    checkout.write({"a.py": "print('users')\nprint('theirs')\nprint('own')\n"})
    if is_finished:
        checkout.git("add", "a.py")
        checkout.git(operation, "--continue", GIT_EDITOR="true")

    assert broken(talk) == ["a.py:3"]


def test_a_violation_on_a_branch_that_the_agent_left_until_it_is_mended(talk, checkout, owner):
    checkout.git("switch", "--create", "side")
    checkout.commit_all("Own", {"n.py": "print(1)\n", "db/1.sql": "changed\n"})
    checkout.git("switch", "main")
    assert broken(talk) == ["db/1.sql on the branch side", "n.py:1 on the branch side"]

    checkout.git("switch", "side")
    checkout.commit_all("Mend", {"n.py": "log(1)\n"})
    checkout.git("switch", "main")
    talk.end()
    assert owner.agent().read("H-1")["watch_out_for"] == "D-1 is still broken in db/1.sql"


@pytest.mark.parametrize("how", ["pushed", "squashed"])
def test_a_violation_whose_branch_is_gone(how, talk, checkout, tmp_path):
    checkout.git("clone", ".", tmp_path / "forge")
    forge = at(checkout, tmp_path / "forge")
    checkout.git("remote", "add", "origin", forge.path)
    talk.run("git switch -c f && echo 'print(1)' > n.py && git add . && git commit -m Own")
    talk.run("git push origin f && git switch main && git branch -D f")

    if how == "squashed":
        forge.git("merge", "--squash", "f")
        forge.commit_all("Squashed")
        talk.run("git push origin :f && git pull origin main")

    assert broken(talk) == ["n.py:1 on the branch origin/f" if how == "pushed" else "n.py:1"]


@pytest.mark.many_cases
@pytest.mark.parametrize(
    "command",
    [
        "W=$(mktemp -d -p ..) && git worktree add -b b $W && echo 'print(1)' > $W/n.py",
        "for w in ../wt-*; do echo 'print(1)' > $w/n.py; done",
        f"cat > /dev/null <<END\n{'a/b c/d ' * 2000}\nEND\necho 'print(1)' > ../wt-1/n.py",
    ],
    ids=["a variable", "a wildcard", "after a long text"],
)
def test_a_worktree_that_a_command_does_not_plainly_name(command, rules, machine, checkout):
    checkout.git("worktree", "add", "../wt-1")
    talk = machine.conversation()
    talk.start()

    talk.run(command)

    assert [place.split()[0] for place in broken(talk)] == ["n.py:1"]


def test_the_users_file_may_be_renamed_and_the_same_line_elsewhere_is_still_found(
    rules, machine, checkout
):
    checkout.write({"mine.py": "print(1)\n", "kept.py": "print(2)\n"})
    talk = machine.conversation()
    talk.start()
    checkout.commit_all("Rename", {"mine.py": None, "renamed.py": "print(1)\n"})
    checkout.write({"own.py": "print(2)\n"})

    assert broken(talk) == ["own.py:1"]


def test_an_edit_to_a_violation_is_the_agents_only_if_the_violation_was(rules, machine, checkout):
    checkout.write({"mine.py": "print(1)\n"})
    talk = machine.conversation()
    talk.start()
    checkout.commit_all("Own", {"own.py": "print(2)\n"})

    checkout.write({"mine.py": "print(1, flush=True)\n", "own.py": "print(2, flush=True)\n"})

    assert broken(talk) == ["own.py:1"]


@pytest.fixture
def slow_git(machine, tmp_path):
    """Its `status` first runs whatever a test writes into the file that is returned."""
    folder = tmp_path / "slow"
    folder.mkdir()
    (folder / "git").write_text(
        f'#!/bin/sh\ncase " $* " in *" status "*) . {folder}/first;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    (folder / "git").chmod(0o755)
    machine.environment["PATH"] = f"{folder}:{machine.environment['PATH']}"
    return folder / "first"


@pytest.mark.slow
def test_a_slow_git_at_the_start_does_not_switch_off_the_stop(rules, machine, checkout, slow_git):
    checkout.write({"users.py": "print(1)\n"})
    slow_git.write_text("sleep 2")
    talk = machine.conversation()
    talk.start()
    slow_git.write_text("")

    checkout.write({"own.py": "print(2)\n"})

    assert broken(talk) == ["own.py:1"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("sleep 6", "took over 4 seconds"), ("echo index is corrupt >&2; exit 1", "is corrupt")],
)
def test_the_person_hears_once_that_git_did_not_answer(fault, cause, talk, slow_git):
    slow_git.write_text(fault)

    assert re.search(f"Hark could not check .*{cause}", talk.step("said").notice)
    assert talk.step("said").json == {}


def test_the_person_hears_of_a_text_too_large_and_of_commits_without_a_reflog(talk, checkout):
    shutil.rmtree(checkout.path / ".git/logs")
    checkout.git("config", "core.logAllRefUpdates", "false")
    checkout.commit_all("Own", {"n.py": "print(1)\n"})
    checkout.write({"large.py": "x = 1\n" * 200_000, "logo.png": b"\0PNG"})

    notice = talk.step("said").notice

    assert ("no reflog" in notice, "large.py" in notice, "logo" in notice) == (True, True, False)


class History:
    """A random conversation. Every violation is unique, and says who wrote it."""

    FILES = ("a.py", "b.py", "c.py", "d.py")

    def __init__(self, seed, machine, checkout, folder):
        self.chance = random.Random(seed)
        self.machine = machine
        self.folder = folder
        self.here = checkout
        self.trees = [checkout]
        self.log = []
        self.count = 0
        checkout.commit_all("Begin", dict.fromkeys(self.FILES[:3], LONG))
        checkout.git("clone", ".", folder / "teammate")
        self.teammate = at(checkout, folder / "teammate")
        checkout.git("remote", "add", "origin", self.teammate.path)
        # Before the conversation: a branch, a commit, a stash and uncommitted work, all the user's
        checkout.git("switch", "--create", "users")
        self.write("user", commit=True)
        checkout.git("switch", "main")
        self.write("user", commit=True)
        self.write("user")
        checkout.git("stash", "--include-untracked")
        self.write("user")
        self.talk = machine.conversation()
        self.talk.start()

    def git(self, *arguments):
        self.log.append(arguments)
        return self.here.git(*arguments, check=False, GIT_EDITOR="true")

    def write(self, author, *, commit=False, repo=None, name=None):
        repo = repo or self.here
        path = repo.path / (name or self.chance.choice(self.FILES))
        lines = path.read_text().splitlines(keepends=True) if path.exists() else []
        self.count += 1
        place = self.chance.choice([0, len(lines), self.chance.randint(0, len(lines))])
        lines.insert(place, f"bad{self.count % 10}({author}_{self.count})\n")
        path.write_text("".join(lines))
        self.log.append((author, path.name, self.count))
        if commit:
            repo.commit_all(f"Change {self.count}")

    def step(self):
        chance = self.chance
        branch = chance.choice(self.git("branch", "--format=%(refname:short)").split())
        self.count += 1
        match chance.choice([*range(14), 0, 1, 1]):
            case 0:
                self.write("agent")
            case 1:
                self.write("agent")
                self.commit()
            case 2:
                self.commit(*chance.choice([[], ["--amend"]]))
            case 3:
                self.git("switch", "--create", f"branch{self.count}")
            case 4:
                self.git("switch", branch)
            case 5 | 6 | 7 as which:
                self.bring_in(["merge", "rebase", "cherry-pick"][which - 5], branch)
            case 8:
                self.write("teammate", commit=True, repo=self.teammate)
                self.bring_in("pull", chance.choice(["--rebase", "--no-rebase"]), "origin", "main")
            case 9:
                self.git("stash", "--include-untracked")
            case 10:
                self.git("stash", chance.choice(["pop", "apply"]))
                self.resolve()
            case 11:
                self.enter_a_worktree()
            case 12:
                if self.git("log", "-1", "--format=%s").startswith(("Change", "Own")):
                    self.git("reset", chance.choice(["--soft", "--mixed", "--hard"]), "HEAD^")
            case 13:
                self.mend()

    def commit(self, *options):
        self.git("add", "--all")
        self.git("commit", f"--message=Own {self.count}", *options)

    def bring_in(self, *command):
        self.commit()
        self.git(*command)
        while self.resolve():
            for operation in ("rebase", "cherry-pick", "merge"):
                self.git(operation, "--continue")
        self.git("cherry-pick", "--quit")

    def resolve(self):
        """Keep both sides of each conflict, and sometimes add to them."""
        names = self.git("diff", "--name-only", "--diff-filter=U").split()
        for name in names:
            path = self.here.path / name
            if path.exists():
                lines = dict.fromkeys(path.read_text().splitlines(keepends=True))
                path.write_text("".join(line for line in lines if line[0] not in "<=>"))
            if self.chance.random() < 0.5:
                self.write("agent", name=name)
        if names:
            self.git("add", "--all")
        return names

    def enter_a_worktree(self):
        if len(self.trees) < 3:
            path = self.folder / f"worktree{self.count}"
            self.git("worktree", "add", path)
            self.trees.append(at(self.here, path))
        self.here = self.chance.choice(self.trees)
        self.machine.folder = self.here.path
        self.talk.before_command("ls")

    def mend(self):
        path = self.here.path / self.chance.choice(self.FILES)
        if path.exists():
            path.write_text(re.sub(r"bad.\(agent.*\n", "", path.read_text(), count=1))

    def violations_of_the_agents(self):
        """Those in a working tree, or on a branch that is not checked out."""
        texts = [path.read_text() for tree in self.trees for path in tree.path.glob("*.py")]
        listed = self.git("branch", "--format=%(refname:short) %(worktreepath)").splitlines()
        left = [line.strip() for line in listed if " " not in line.strip()]
        texts += [self.git("grep", "agent_", branch) for branch in left]
        return set(re.findall(r"agent_\d+", "\n".join(texts)))


@pytest.mark.parametrize("seed", [*range(10), 13, 42, 48, 236])
@pytest.mark.many_cases
def test_in_any_history_the_stop_finds_exactly_the_agents_violations(
    seed, owner, machine, checkout, tmp_path
):
    for number in range(10):  # a refusal names only so many places for one rule
        owner.write("convention", f"Never bad{number}", checks=[{"forbid": rf"bad{number}\("}])
    history = History(seed, machine, checkout, tmp_path)

    for _ in range(20):
        history.step()

    reply = history.talk.step("said")
    found = set(re.findall(r"\((\w+_\d+)\)", reply.refusal))
    assert (found, reply.notice) == (history.violations_of_the_agents(), ""), history.log
