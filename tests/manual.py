"""Read the manual's examples, and run them as a reader would."""

import re
import subprocess
from pathlib import Path

from tests.machine import BIN
from tests.repo import git_environment

DOCS = Path(__file__).parents[1] / "docs"
USUAL_ADDRESS = "http://127.0.0.1:4275"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (DOCS / page).read_text())


def commands(page):
    """Return each `$` command of a page, with the output that the page shows for it."""
    text = "".join(blocks(page, "console"))
    return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text)


def shows(example, output, url):
    """Return whether the output is the example, in which `…` stands for any text."""
    parts = re.split(r"…\n?", example.replace(USUAL_ADDRESS, url))
    return re.fullmatch(".*".join(map(re.escape, parts)), output, re.DOTALL) is not None


class Terminal:
    def __init__(self, machine, url):
        self.machine = machine
        self.url = url

    def start(self, command):
        path = f"{BIN}:{self.machine.environment['PATH']}"
        variables = self.machine.environment | {"PATH": path, "HARK_URL": self.url}
        return subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=self.machine.folder,
            env=git_environment(**variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def follow(self, command, example):
        output, _ = self.start(command).communicate(timeout=60)
        assert shows(example, output, self.url), f"$ {command}\n{output}"
