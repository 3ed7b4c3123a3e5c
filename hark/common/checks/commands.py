"""The `forbid_command` check: test each command that a script would run, however it is wrapped."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile
from typing import NamedTuple

from hark.common.checks.engine import Finding, Rule
from hark.common.checks.shell import Command, commands_in

MAX_NESTING = 8


class Options(NamedTuple):
    with_a_value: str = ""
    operands: int = 0  # between the options and the command


# Programs that run the command which follows their own options
_WRAPPERS = {
    **dict.fromkeys(["builtin", "chronic", "command", "nohup", "setsid", "unbuffer"], Options()),
    **dict.fromkeys(["{", "do", "then"], Options()),  # as the grammar reads them after `time`
    "caffeinate": Options("-t -w"),
    "doas": Options("-C -u"),
    "env": Options("-C -u --chdir --unset"),
    "exec": Options("-a"),
    "flock": Options("-E -w --timeout", operands=1),
    "gtimeout": Options("-k -s --kill-after --signal", operands=1),
    "ionice": Options("-c -n"),
    "nice": Options("-n --adjustment"),
    "stdbuf": Options("-e -i -o"),
    "sudo": Options("-C -D -g -h -p -R -T -u -U --chdir --group --user"),
    "time": Options("-f -o"),
    "timeout": Options("-k -s --kill-after --signal", operands=1),
    "watch": Options("-n --interval"),
    "xargs": Options("-a -d -E -I -L -n -P -s"),
}
# Programs that take options before their subcommand, as in `git -C docs push`
_WITH_SUBCOMMANDS = {
    **dict.fromkeys(["cargo", "gh", "terraform"], Options()),
    **dict.fromkeys(["pip", "pip3"], Options("--python --log --proxy --cache-dir")),
    **dict.fromkeys(["poetry", "uv"], Options("-C --directory --project")),
    **dict.fromkeys(["helm", "kubectl"], Options("-n --namespace --context --kubeconfig")),
    "docker": Options("-c -H --config --context --host"),
    "git": Options("-c -C --git-dir --namespace --work-tree"),
    "npm": Options("-C -w --cache --loglevel --prefix --registry --userconfig --workspace"),
    "pnpm": Options("-C -F --dir --filter"),
    "yarn": Options("--cwd"),
}
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin")


def check_command(rules: Iterable[Rule], script: str) -> list[Finding]:
    # Where no pattern's first word occurs, neither RE2 nor the parser need be loaded.
    bare = re.sub(r"""\\\r?\n|["'\\]""", "", script)
    checks = [
        (rule["ref"], check)
        for rule in rules
        for check in rule["checks"]
        if "forbid_command" in check and _first_word(check["forbid_command"]) in bare
    ]
    if not checks:
        return []
    from hark.common.checks.patterns import Sieve, compiled

    sieve = Sieve(check["forbid_command"] for _, check in checks)
    findings: dict[int, Finding] = {}
    for spellings in spellings_of(script):
        suspects = {pattern for text in spellings for pattern in sieve.matching(text)}
        if not suspects:
            continue
        for index, (ref, check) in enumerate(checks):
            pattern = check["forbid_command"]
            if index in findings or pattern not in suspects:
                continue
            unless = check.get("unless")
            is_excused = unless and any(map(compiled(unless).search, spellings))
            if not is_excused and any(map(compiled(pattern).match, spellings)):
                findings[index] = Finding(ref, "", None, check, spellings[0])
    return list(findings.values())


def spellings_of(script: str, depth: int = 0) -> Iterator[list[str]]:
    """Yield each command's spellings: as typed, then without each wrapper, option and quote."""
    piped = ""
    for command in commands_in(script):
        forms = list(_unwrapped(command))
        texts = [" ".join(words) for form in forms for words in (form.written, form.words)]
        scripts = list(_scripts_run_by(forms[-1], piped)) if depth < MAX_NESTING else []
        prints = command.words[:1] in (["echo"], ["printf"])
        piped = " ".join(command.words[1:]) if prints else command.stdin
        yield list(dict.fromkeys(texts))
        for inner in scripts:
            yield from spellings_of(inner, depth + 1)


def _first_word(pattern: str) -> str:
    """Return the letters that every match starts with, or "" if that is not plain to see."""
    start = pattern.removeprefix("^").removeprefix(r"\b")
    word = "".join(takewhile(str.isalnum, start))
    if "|" in start and not _has_bars_only_in_groups(start):  # so it offers another start
        return ""
    return word[:-1] if start[len(word) :].startswith(("?", "*", "{")) else word


def _has_bars_only_in_groups(pattern: str) -> bool:
    if any(sign in pattern for sign in ("\\(", "\\)", "\\Q", "[")):  # a bracket may be no group's
        return False
    depths = accumulate(part.count("(") - part.count(")") for part in pattern.split("|")[:-1])
    return all(depth > 0 for depth in depths)


def _unwrapped(command: Command) -> Iterator[Command]:
    for _ in range(MAX_NESTING * 2):
        yield command
        words = command.words
        folder, name = os.path.split(words[0]) if words else ("", "")
        assignments = len(list(takewhile(_is_assignment, words)))
        if assignments:
            command = command.without(0, assignments)
        elif folder in _SYSTEM_FOLDERS:
            command = Command([name, *command.written[1:]], [name, *words[1:]], command.stdin)
        elif name in _WRAPPERS and not (name == "command" and {"-v", "-V"} & set(words[1:2])):
            command = command.without(0, _after_options(words, _WRAPPERS[name]))
        elif name in _WITH_SUBCOMMANDS and words[1:] and words[1].startswith(("-", "+")):
            command = command.without(1, _after_options(words, _WITH_SUBCOMMANDS[name]))
        else:
            return


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _after_options(words: list[str], options: Options) -> int:
    index = 1
    while index < len(words) and words[index].startswith(("-", "+")):
        index += 2 if words[index] in options.with_a_value.split() else 1
    return index + options.operands


def _scripts_run_by(command: Command, piped: str) -> Iterator[str]:
    """Yield the scripts that a command runs. `piped` is the output of the command before it."""
    words = command.words
    name, *arguments = words or [""]
    if name == "eval":
        yield " ".join(arguments)
    elif name == "trap":
        yield from arguments[:1]
    elif words[:3] == ["git", "submodule", "foreach"]:
        yield " ".join(word for word in words[3:] if word not in ("--recursive", "--quiet", "-q"))
    elif name in ("su", "-c") and "-c" in words[:-1]:  # `flock FILE -c` leaves the second
        yield words[words.index("-c") + 1]
    elif name in _SHELLS:
        with_a_value = " ".join(word for word in arguments if re.fullmatch(r"[-+][a-z]*[oO]", word))
        start = _after_options(words, Options(with_a_value))
        flags = "".join(word for word in words[1:start] if not word.startswith("--"))
        operands = [word for word in words[start:] if not re.match(r"\d?[<>]", word)]
        if "c" in flags:
            yield from operands[:1]
        elif not operands or "s" in flags:
            yield command.stdin or piped
    elif name == "find":
        runs = re.split(r" -(?:exec|ok)(?:dir)? ", " ".join(command.written))[1:]
        yield from (re.split(r" (?:\\;|';'|\+)", run, maxsplit=1)[0] for run in runs)
