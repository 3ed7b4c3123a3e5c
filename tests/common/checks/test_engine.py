"""The engine's promises, on any text."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.checks import comments, forbidden_lines
from hark.common.checks.changes import Change
from hark.common.checks.commands import check_command, spellings_of
from hark.common.checks.definition import validated, weakened_checks, with_paths
from hark.common.checks.engine import check_change

PRINT = {"forbid": r"\bprint\("}


def rules(*checks):
    return [{"ref": "D-1", "checks": with_paths(validated(list(checks)), [])}]


def report(check, before, after):
    def side(files, path):
        content = files.get(path)
        return content.encode() if isinstance(content, str) else content

    changes = [Change.of(path, side(before, path), side(after, path)) for path in before | after]
    return check_change(rules(check), changes)


def found(check, before, after):
    return [(each.path, each.line) for each in report(check, before, after).findings]


STATEMENTS = ["print(a)", "print(b); print(c)", "x = 1", "# print(d)", "y = '#'; print(y)", ""]
LINES = st.lists(st.sampled_from(STATEMENTS), max_size=12)
FILES = ["a.py", "b.py", "c/d.py"]


@given(LINES, st.randoms(), st.sampled_from(["\n", "\r\n"]))
def test_moving_and_indenting_lines_adds_no_finding(lines, rng, newline):
    def spread():
        files = {}
        for line in rng.sample(lines, len(lines)):
            name = rng.choice(FILES)
            files[name] = files.get(name, "") + rng.choice(["", "  ", "\t"]) + line + newline
        return files

    assert found(PRINT, spread(), spread()) == []


@given(LINES, st.integers(0, 12))
def test_one_added_offence_is_one_finding_at_its_line(lines, place):
    after = [*lines[:place], "print(new)", *lines[place:]]
    expected = [("a.py", after.index("print(new)") + 1)]
    assert found(PRINT, {"a.py": "\n".join(lines)}, {"a.py": "\n".join(after)}) == expected


SCRIPT = st.lists(
    st.sampled_from(["print(1)", "/*", "*/", "`", "// x", "a()", "x; print(2)"]), max_size=8
)


@given(SCRIPT, SCRIPT, SCRIPT, SCRIPT)
def test_skipping_files_that_cannot_matter_changes_no_result(a, b, new_a, new_b):
    before = {"a.js": "\n".join([*a, *b]), "b.js": "\n".join(b)}
    after = {"a.js": "\n".join([*a, *new_a]), "b.js": "\n".join([*new_b, *b])}
    quick = found(PRINT, before, after)
    with pytest.MonkeyPatch.context() as patch:
        everything = ({PRINT["forbid"]}, set())
        patch.setattr(forbidden_lines, "suspect", lambda *_: everything)
        assert found(PRINT, before, after) == quick


@given(
    st.sampled_from(["(a+)+$", "(a|aa)+$", "(a*)*b", "(.*a){20}$", r"^(\w+\s?)*$"]),
    st.integers(200, 1990),
)
def test_a_pattern_that_backtracking_would_never_finish_ends(pattern, length):
    text = f"{'a' * length}!\n" * 5
    assert found({"forbid": pattern}, {}, {"a.txt": text}) == []
    assert found({"require": pattern + "!!"}, {}, {"a.txt": text}) == [("a.txt", None)]
    assert check_command(rules({"forbid_command": pattern}), text) == []


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.py", 'def f():\n    """Do not\n    print(1)."""\n', []),
        ("a.py", 'run(\n    """\n    print(1)\n    """\n)\n', [3]),
        ("a.rs", "/// print(1)\n#[print(2)]\n", [2]),
        ("a.h", "// print(1)\n#define A print(2)\n", [2]),
        ("A.SQL", "-- print(1)\nprint(2)\n", [2]),
        ("Dockerfile.dev", "# print(1)\nRUN print(2)\n", [2]),
        ("a.tsx", "const a = <p>{/* print(1) */}</p>;\nprint(2);\n", [2]),
        ("a.md", "<!-- print(1) -->\n# print(2)\n", [1, 2]),
        ("a.unknown", "# print(1)\n", [1]),
        ("a.py", "x = 1\x0c\u2028\nprint(1)\n", [2]),
    ],
)
def test_what_counts_as_a_comment(path, text, lines):
    assert found(PRINT, {}, {path: text}) == [(path, line) for line in lines]


MARKS = ["#", "//", "/*", "*/", "/", "*", "<!--", '"""', "'''", '"', "'", "`", "\\", "r", "f", "{"]


@given(
    st.sampled_from(sorted(comments._MARKS)),
    st.lists(st.sampled_from([*MARKS, "\n", "\n  ", " ", "a", "match "]), max_size=20).map("".join),
)
def test_doing_without_the_lexer_changes_no_result(suffix, text):
    def in_comments():
        return [comments.in_comments(f"a{suffix}", text, [offset]) for offset in range(len(text))]

    quick = in_comments()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(comments, "_MARKS", {})
        assert in_comments() == quick


def test_a_line_far_from_any_comment_needs_no_lexer(monkeypatch):
    monkeypatch.delattr(comments, "_scan")
    files = {"a.py": '"""Text."""\n# a\nprint(1)\n# b\n', "a.ts": "/* a */\nprint(1) // b\n"}
    assert found(PRINT, {}, files) == [("a.py", 3), ("a.ts", 2)]


def test_taking_a_line_out_of_a_comment_counts():
    assert found(PRINT, {"a.js": "/*\nprint(1)\n// */\n"}, {"a.js": "print(1)\n// */\n"}) == [
        ("a.js", 1)
    ]


def test_anchors_of_the_whole_text_hold_at_each_line_for_forbid():
    assert found({"forbid": r"\Ab\z"}, {}, {"a": "a\nb\nc\n"}) == [("a", 2)]


def test_files_that_cannot_be_searched_are_named(monkeypatch):
    files = {"big.py": "print(1)\n" * 120_000, "binary.py": b"\0print(1)", "slow.py": "'#';print()"}
    ticks = iter(range(0, 10**6, 100))
    monkeypatch.setattr(comments, "time", type(time)("time"))
    comments.time.monotonic = lambda: next(ticks)
    assert report(PRINT, {}, files) == ([], sorted(files))
    assert found({"protect": True}, files, dict.fromkeys(files, b"\0")) == [
        (path, None) for path in sorted(files)
    ]


def test_harks_own_text_is_outside_every_check():
    block = "<!-- hark:begin -->\nprint(1)\n<!-- hark:end -->\n"
    files = {".hark/DECISIONS.md": "print(1)", "AGENTS.md": f"{block}Ours\nprint(2)\n"}
    assert found(PRINT, {}, files) == [("AGENTS.md", 5)]
    assert found({"protect": True}, {"AGENTS.md": "Ours\nprint(2)\n"}, files) == []
    assert found({"forbid_new": True}, {}, {"AGENTS.md": block}) == []


def test_require_spares_a_blank_file_and_a_moved_one():
    after = {"blank.py": " \n", "moved.py": "x\n", "new.py": "y\n"}
    assert found({"require": "Licence"}, {"old.py": "x\n"}, after) == [("new.py", None)]


def test_together_is_reported_once_and_a_line_ending_is_no_companion():
    check = {"together": ["docs/"], "paths": ["api/"]}
    after = {"api/b": "1", "api/a": "1", "docs/x": "d\r\n"}
    assert found(check, {"docs/x": "d\n"}, after) == [("api/a", None)]


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("pip install x", True),
        ("cd a && FOO='a b' BAR= sudo pip install x | tee log", True),
        ("(cd a; pip install x)", True),
        ("echo $(pip install x)", True),
        ("ls # it's\npip \\\ninstall x", True),
        ("cat <<-'END' > a\n\tpip install x\n\tEND\nls", False),
        ("cat <<A <<B\nA\npip install x\nB\npip install y", True),
        ("echo $((1<<2))\npip install x", True),
        ("git commit -m \"$(cat <<'EOF'\nIt's \"x; pip install\nEOF\n)\"", False),
        ("echo 'a; pip install x' \"b && pip install y\" c\\; pip install z", False),
        ("if [ ! -d .venv ]; then pip install x; fi", True),
        ("for d in a b; do pip install $d; done", True),
        ("while ! pip install x; do sleep 1; done", True),
        ("case $1 in a) pip install x;; esac", True),
        ("f() { pip install x; }; f", True),
        ("timeout -k 5 120 pip install x", True),
        ("env -u HOME CI=1 nice -n 5 pip install x", True),
        ("sudo -u app -H /usr/bin/pip install x", True),
        ("time pip install x > log 2>&1 &", True),
        ("bash -euo pipefail -c 'cd a && pip install x'", True),
        ('sh -lc "eval \\"pip install x\\""', True),
        ("bash <<'END'\npip install x\nEND", True),
        ("cat <<END\n$(pip install x)\nEND", True),
        ('echo "`pip install x`"', True),
        ("cat a | xargs -n 1 pip install", True),
        ("find . -name a -exec pip install {} \\;", True),
        ("pip --proxy a -q install x", True),
        ("\\pip 'install' x", True),
        ("pip install x; ls --dry-run", True),
        ("bash -c 'pip install x; ls --dry-run'", True),
        ("cat <<EOF > a.txt; pip install x\nbody\nEOF", True),
        ("ls # ends in \\\npip install x", True),
        ("2>/dev/null pip install x", True),
        ("time { pip install x; }", True),
        ("time for d in a; do pip install x; done", True),
        ("bash -xeo pipefail -c 'pip install x'", True),
        ("echo 'pip install x' | bash", True),
        ("cat <<EOF | bash\npip install x\nEOF", True),
        ("su app -c 'pip install x'", True),
        ("flock lock -c 'pip install x'", True),
        ("trap 'pip install x' EXIT", True),
        ("git submodule foreach pip install x", True),
        ("bash x.sh <<EOF\npip install x\nEOF", False),
        ("command -v pip install", False),
        ("bash script.sh 'pip install x'", False),
        ("timeout 5 echo pip install", False),
        (".venv/bin/pip install x", False),
        ("uv pip install x", False),
        ("pip install --dry-run x", False),
    ],
)
def test_a_command_is_judged_by_the_start_of_each_part(command, is_refused):
    check = {"forbid_command": r"pip\s+install", "unless": "--dry-run", "paths": ["nowhere/"]}
    assert bool(check_command(rules(check), command)) == is_refused


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("git push", "git -C x -c a=b --no-pager push"),
        ("(npm|yarn) install$", "cd a && CI=1 yarn install"),
        ("(?i)drop", "DROP"),
        ("make|just", "just a"),
        ("make (a|b)|just", "just a"),
        ("pipx? install", "pip install a"),
        ("^sudo ", "ls | sudo tee a"),
        (r"echo .*> \.env", "true && echo 'A=1' > .env"),
        (r"export AWS_", "export AWS_PROFILE=live; ls"),
    ],
)
def test_a_pattern_may_name_any_spelling_of_a_command(pattern, command):
    assert check_command(rules({"forbid_command": pattern}), command)


HARMLESS = [
    "cat a | grep b | head -1",
    "ls > out 2>&1",
    "cd a && make || true",
    "a | b | c | d > e  # pip install x",
    "X=1",
    "export Y=$(date)",
    "echo 'pip install x' | tail -3",
    "cat > a <<'END'\npip install x\nEND",
    "cat <<END | tee a\npip install x\nEND",
    "for f in *; do\n  echo $f | a | b\ndone",
    "[ -d a ] || mkdir a",
    "",
]
FORBIDDEN = ["pip install x", "pip install x 2>&1 | tail -3", "A=1 pip install x > log &"]


@given(
    st.lists(st.sampled_from(HARMLESS), max_size=4),
    st.sampled_from([*FORBIDDEN, ""]),
    st.lists(st.sampled_from(HARMLESS), max_size=3),
)
def test_a_line_is_judged_the_same_whatever_lines_are_around_it(before, line, after):
    script = "\n".join([*before, line, *after])

    assert bool(check_command(rules({"forbid_command": "pip install"}), script)) == bool(line)


@given(st.text("ab =;&|()'\"\\#<$\n", max_size=40))
def test_any_command_splits_into_parts_that_it_holds(command):
    for spellings in spellings_of(command):
        assert set("".join(spellings)) <= {*command, " ", ";"}


@pytest.mark.parametrize(
    ("new", "verbs"),
    [
        ({"paths": ["src/**"]}, []),
        ({"paths": ["src/a/"], "message": "Log it", "in": "anywhere"}, []),
        ({"paths": ["src/a/b/"]}, ["Loosens"]),
        ({"except_paths": ["x"]}, ["Loosens"]),
        ({"unless": "x"}, ["Loosens"]),
        ({"edit_only": True}, ["Loosens"]),
        ({"forbid": "other"}, ["Rewrites"]),
        ({"forbid": None, "protect": True}, ["Drops"]),
    ],
)
def test_a_weaker_check_is_told_from_one_as_strict(new, verbs):
    old = PRINT | {"paths": ["src/a/"]}
    assert [verb for verb, _ in weakened_checks([old], validated([old | new]))] == verbs


def test_a_script_without_an_extension_has_comments_too():
    text = "#!/usr/bin/env bash\n# no mapfile\nmapfile lines\n"
    offsets = [text.index("mapfile"), text.rindex("mapfile")]
    assert comments.in_comments("bin/deploy", text, offsets) == {offsets[0]}
